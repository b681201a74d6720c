package index

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"keymill/internal/crf"
)

// column holds one column of a shard, with each distinct cell numbered.
type column struct {
	cells   []uint32
	words   []string
	numbers map[string]uint32
}

func (c *column) add(word string) {
	number, ok := c.numbers[word]
	if !ok {
		number = uint32(len(c.words))
		c.numbers[word], c.words = number, append(c.words, word)
	}
	c.cells = append(c.cells, number)
}

// columnShard is a parsed shard. Each sequence has the boundary cells around it that
// the template can reach, so a rule reads cells without testing for the ends.
type columnShard struct {
	start    string
	width    int
	wapiti   bool
	features []*column // one for each of the template's views
	labels   []*column // these have no boundary cells
	lengths  []uint32
	// all is every token, and later is those that bigram rules apply to.
	all, later []site
}

// site is a token's number in the shard and its place in a feature column.
type site struct{ token, cell int32 }

func readColumnShard(spec Spec, name string, data []byte) (*columnShard, error) {
	if err := spec.check(); err != nil {
		return nil, err
	}
	s := &columnShard{start: name + ":1", wapiti: spec.Template.IsWapiti()}
	for range spec.Template.Views {
		s.features = append(s.features, &column{numbers: map[string]uint32{}})
	}
	for range spec.Labels {
		s.labels = append(s.labels, &column{numbers: map[string]uint32{}})
	}
	before, after := 0, 0
	for _, rule := range spec.Template.Rules {
		for _, cell := range rule.Cells {
			before, after = max(before, -cell.Row), max(after, cell.Row)
		}
	}
	cells := 0
	return s, crf.NewReader(name, bytes.NewReader(data)).Each(func(sequence *crf.Sequence) error {
		if s.width == 0 {
			s.start, s.width = fmt.Sprintf("%s:%d", name, sequence.Line), len(sequence.Columns)
			if last := slices.Max(spec.Labels); last >= s.width {
				return fmt.Errorf("the label is in column %d, counted from 0, but the row has only %d", last, s.width)
			}
		}
		s.addSites(sequence.Len(), cells+before)
		if cells += before + sequence.Len() + after; cells >= 1<<tokenBits {
			return errors.New("too many tokens for one shard")
		}
		for i, view := range spec.Template.Views {
			for row := -before; row < sequence.Len()+after; row++ {
				s.features[i].add(view.At(sequence.Columns[view.Column], row))
			}
		}
		for target, c := range s.labels {
			for _, label := range sequence.Columns[spec.Labels[target]] {
				c.add(label)
			}
		}
		return nil
	})
}

func (s *columnShard) addSites(length, cell int) {
	s.lengths = append(s.lengths, uint32(length))
	first := len(s.all)
	for t := range length {
		s.all = append(s.all, site{int32(first + t), int32(cell + t)})
	}
	s.later = append(s.later, s.all[first+1:]...)
}

// expansion is one rule applied to a whole columnShard. It tells attributes apart by
// their cells' numbers, so a name is spelled once a shard and not once a token.
type expansion struct {
	columnShard *columnShard
	rule        *crf.Rule
	sites       []site
	// attributes[i] numbers the attribute at sites[i], and firsts[a] is the site
	// where attribute a first occurs.
	attributes []uint32
	firsts     []site

	slots   []uint32
	pairs   []uint64
	spelled names
}

func (e *expansion) apply(rule *crf.Rule) {
	e.rule, e.sites = rule, e.columnShard.all
	// Wapiti also lists what a bigram rule gives at a first token, though no weight applies there.
	if rule.Bigram && (!e.columnShard.wapiti || len(rule.Cells) == 0) {
		e.sites = e.columnShard.later
	}
	e.attributes = zeroed(e.attributes, len(e.sites))
	e.firsts = append(e.firsts[:0], e.sites[:min(1, len(e.sites))]...)
	for _, cell := range rule.Cells {
		e.refine(e.columnShard.features[cell.View.Number], int32(cell.Row))
	}
}

// refine takes one more of the rule's cells into account: it gives a new number to each
// distinct pair of an old number and that cell.
func (e *expansion) refine(c *column, row int32) {
	words := uint64(len(c.words))
	possible := uint64(len(e.firsts)) * words
	order := bits.Len64(min(possible, 2*uint64(len(e.sites))))
	// Where every possible pair has a slot, the pair itself is the hash.
	multiplier, shift := uint64(1), 0
	if possible > 1<<order {
		multiplier, shift = 0x9e3779b97f4a7c15, 64-order
	}
	e.slots = zeroed(e.slots, 1<<order)
	slots, pairs, firsts := e.slots, e.pairs[:0], e.firsts[:0]
	attributes, mask := e.attributes[:len(e.sites)], uint64(len(slots)-1)
	for i, at := range e.sites {
		pair := uint64(attributes[i])*words + uint64(c.cells[at.cell+row])
		slot := pair * multiplier >> (shift & 63)
		for slots[slot] != 0 && pairs[slots[slot]-1] != pair {
			slot = (slot + 1) & mask
		}
		if slots[slot] == 0 {
			pairs, firsts = append(pairs, pair), append(firsts, at)
			slots[slot] = uint32(len(pairs))
		}
		attributes[i] = slots[slot] - 1
	}
	e.pairs, e.firsts = pairs, firsts
}

// spell returns the attributes at some sites. The next call overwrites them.
func (e *expansion) spell(sites []site) *names {
	text, ends := e.spelled.text[:0], e.spelled.ends[:0]
	for _, at := range sites {
		text = append(text, e.rule.Text[0]...)
		for i, cell := range e.rule.Cells {
			c := e.columnShard.features[cell.View.Number]
			text = append(text, c.words[c.cells[int(at.cell)+cell.Row]]...)
			if after := e.rule.Text[i+1]; after != "" {
				text = append(text, after...)
			}
		}
		ends = append(ends, uint64(len(text)))
	}
	e.spelled = names{text, ends}
	return &e.spelled
}

// zeroed returns n zeros, in the memory of s if they fit.
func zeroed[T any](s []T, n int) []T { return append(s[:0], make([]T, n)...) }
