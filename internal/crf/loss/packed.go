package loss

import (
	"context"
	"errors"
	"math"

	"keymill/internal/crf/huge"
	"keymill/internal/support/wire"
)

// Workers that exchange weights and sums among themselves use a packed form:
// a Group's weights in the order of the whole vector, with no padding.

var totalsFormat = wire.Format{Name: "keymill gradient totals", Version: 1}

// Positions returns where each packed weight lies in the whole vector, in rising order.
func (g *Group) Positions() ([]uint32, error) {
	whole, err := NewLayout(g.whole, g.Layout.Labels)
	if err != nil {
		return nil, err
	}
	positions := make([]uint32, 0, g.Layout.Size)
	for row := range g.used.rows {
		offset, width := whole.Place(row)
		for i := range width {
			positions = append(positions, uint32(offset+i))
		}
	}
	return positions, nil
}

// runs yields the start and length of each stretch of weights without padding.
func (l *Layout) runs(yield func(start, length int) bool) {
	for i, s := range l.sections {
		count, length := l.Rows[i], s.width
		if s.width == s.stride {
			count, length = 1, l.Rows[i]*s.width
		}
		for row := range count {
			if !yield(s.start+row*s.stride, length) {
				return
			}
		}
	}
}

// EvaluatePacked evaluates the Group at packed weights. It returns the totals,
// for Sums.AddTotals, and the packed gradient: its 64-bit sums, and then the rest.
func (g *Group) EvaluatePacked(ctx context.Context, packed []float32, threads int) (totals []byte, wide []int64, narrow []int32, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.sums == nil {
		g.weights, g.sums = huge.Make[float32](g.Layout.Size), NewSums(g.Layout)
	}
	narrow = make([]int32, 0, len(packed))
	for start, length := range g.Layout.runs {
		if length > len(packed) {
			return nil, nil, nil, errors.New("the weights are not packed for these shards")
		}
		packed = packed[copy(g.weights[start:start+length], packed):]
	}
	if err := g.add(ctx, g.weights, g.sums, threads); err != nil {
		g.sums.Reset()
		return nil, nil, nil, err
	}
	t, total := g.sums.Totals, g.sums.mergeAll()
	for start, length := range g.Layout.runs {
		if start < len(total.wide) {
			wide = append(wide, total.wide[start:][:length]...)
		} else {
			narrow = append(narrow, total.narrow[start:][:length]...)
		}
	}
	g.sums.Totals = Totals{}
	clear(total.wide)
	clear(total.narrow)
	return wire.AppendInts(totalsFormat.Start(0), t.Tokens, t.Sequences, t.WrongTokens, t.WrongSequences, t.loss), wide, narrow, nil
}

// Gradient returns the memory to add sums to: the 64-bit sums of the whole
// vector's first weights, and the 32-bit sums of the rest.
func (s *Sums) Gradient() (wide []int64, narrow []int32) {
	return s.parts[0].wide, s.parts[0].narrow[s.layout.wide:]
}

// AddTotals adds the totals that EvaluatePacked returned.
func (s *Sums) AddTotals(data []byte) error {
	r := totalsFormat.Open(data)
	totals := Totals{r.Int(1 << 48), r.Int(1 << 48), r.Int(1 << 48), r.Int(1 << 48), r.Int(math.MaxInt)}
	if err := r.Close(); err != nil {
		return err
	}
	s.add(totals)
	return nil
}
