package loss

import (
	"context"
	"math"
	"slices"

	"keymill/internal/crf/huge"
	"keymill/internal/crf/index"
	"keymill/internal/support/wire"
)

var (
	rowsFormat    = wire.Format{Name: "keymill row list", Version: 1}
	requestFormat = wire.Format{Name: "keymill weight vector", Version: 1}
	replyFormat   = wire.Format{Name: "keymill gradient", Version: 1}
)

// Rows says which rows the Group uses, with one bit for each row of the index.
func (g *Group) Rows() []byte {
	return wire.AppendArray(wire.AppendInts(rowsFormat.Start(8*len(g.used)), g.whole.Total(), g.Layout.Labels), g.used)
}

// Reply evaluates the Group at the weights of a Selection.Request.
func (g *Group) Reply(ctx context.Context, request []byte, threads int) ([]byte, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	r := requestFormat.Open(request)
	weights := wire.Array[float32](r)
	r.Require(len(weights) == g.Layout.Size)
	if err := r.Close(); err != nil {
		return nil, err
	}
	if g.sums == nil {
		g.weights, g.sums = huge.Make[float32](len(weights)), NewSums(g.Layout)
	}
	copy(g.weights, weights) // which aligns them
	if err := g.add(ctx, g.weights, g.sums, threads); err != nil {
		g.sums.Reset()
		return nil, err
	}
	t, total := g.sums.Totals, g.sums.mergeAll()
	narrow := total.narrow[len(total.wide):]
	reply := replyFormat.Start(8*len(total.wide) + 4*len(narrow) + 64)
	reply = wire.AppendInts(reply, t.Tokens, t.Sequences, t.WrongTokens, t.WrongSequences, t.loss)
	reply = wire.AppendArray(wire.AppendArray(reply, total.wide), narrow)
	g.sums.Totals = Totals{}
	clear(total.wide)
	clear(narrow)
	return reply, nil
}

// Selection is the coordinator's view of a Group: where its rows lie in the
// whole vector. It does not change.
type Selection struct {
	whole, group *Layout
	offsets      [index.Sections][]uint32
}

// NewSelection reads what Group.Rows returned.
func NewSelection(whole *Layout, rows []byte) (*Selection, error) {
	r := rowsFormat.Open(rows)
	total, labels, used := r.Int(math.MaxInt32), r.Int(math.MaxInt32), rowSet(wire.Array[uint64](r))
	if err := r.Close(); err != nil {
		return nil, err
	}
	if total != whole.Total() || labels != whole.Labels {
		return nil, errOtherIndex
	}
	group, err := used.layout(whole)
	if err != nil {
		return nil, err
	}
	offsets := make([]uint32, 0, group.Total())
	for row := range used.rows {
		offset, _ := whole.Place(row)
		offsets = append(offsets, uint32(offset))
	}
	s := &Selection{whole: whole, group: group}
	for i, section := range group.sections {
		s.offsets[i] = slices.Clip(offsets[section.firstRow:][:group.Rows[i]])
	}
	return s, nil
}

// Request picks the Group's weights out of the whole vector. Any number of
// goroutines may make requests at once.
func (s *Selection) Request(weights []float32) []byte {
	request, picked := wire.Extend[float32](requestFormat.Start(4*s.group.Size), s.group.Size)
	for i, section := range s.group.sections {
		dst := picked[section.start:]
		if section.stride == 1 {
			for row, offset := range s.offsets[i] {
				dst[row] = weights[offset]
			}
			continue
		}
		for row, offset := range s.offsets[i] {
			copy(dst[row*section.stride:], weights[offset:][:section.width])
		}
	}
	return request
}

// Add adds a Group's reply to sums, or returns an error and adds nothing. Calls
// on the same Sums must take turns.
func (s *Selection) Add(sums *Sums, reply []byte) error {
	r := replyFormat.Open(reply)
	totals := Totals{r.Int(1 << 48), r.Int(1 << 48), r.Int(1 << 48), r.Int(1 << 48), r.Int(math.MaxInt)}
	wide, narrow := wire.Array[int64](r), wire.Array[int32](r)
	r.Require(len(wide) == s.group.wide && len(wide)+len(narrow) == s.group.Size && *sums.layout == *s.whole)
	if err := r.Close(); err != nil {
		return err
	}
	sums.add(totals)
	for i, section := range s.group.sections {
		if i < index.RareUnigrams {
			addRows(sums.parts[0].wide, wide[section.start:], s.offsets[i], section)
		} else {
			addRows(sums.parts[0].narrow, narrow[section.start-len(wide):], s.offsets[i], section)
		}
	}
	return nil
}

func addRows[T int32 | int64](dst, src []T, offsets []uint32, s section) {
	if s.stride == 1 {
		for row, offset := range offsets {
			dst[offset] += src[row]
		}
		return
	}
	for row, offset := range offsets {
		sums := dst[offset:][:s.width]
		for j, value := range src[row*s.stride:][:len(sums)] {
			sums[j] += value
		}
	}
}
