package index

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"keymill/internal/crf"
	"keymill/internal/support/wire"
)

// FirstSet is the first number in Shard.Gold that stands for a set of labels.
const FirstSet = crf.MaxLabels

const maxSets = math.MaxUint16 + 1 - FirstSet

// labelsOf returns the labels that a cell names, and whether the cell is a set.
func labelsOf(cell string, literal bool) (labels []string, partial bool) {
	if labels, partial = crf.AllowedLabels(cell); partial && !literal {
		return labels, true
	}
	return []string{cell}, false
}

// gold numbers a column's cells as Shard.Gold does, given all the labels in byte order.
func (c *column) gold(labels []string, literal bool) (gold []uint16, sets [][]uint16, err error) {
	n := newLabelNumbers()
	for _, label := range labels {
		n.number(label, true)
	}
	if err := n.checkRoom(c.words, literal); err != nil {
		return nil, nil, err
	}
	numbers, gold := make([]uint16, len(c.words)), make([]uint16, len(c.cells))
	for i, word := range c.words {
		if numbers[i] = n.number(word, literal).number; len(n.Labels) > len(labels) {
			return nil, nil, fmt.Errorf("the label %.40q is not in the index", n.Labels[len(labels)])
		}
	}
	for token, cell := range c.cells {
		gold[token] = numbers[cell]
	}
	return gold, n.allowed(), nil
}

func (s *Shard) appendLabels(data []byte) []byte {
	data = wire.AppendInts(data, len(s.Gold))
	for target, gold := range s.Gold {
		data = wire.AppendInts(wire.AppendArray(wire.AppendInts(data, s.Labels[target]), gold), len(s.Sets[target]))
		for _, set := range s.Sets[target] {
			data = wire.AppendArray(data, set)
		}
	}
	return data
}

func (s *Shard) readLabels(r *wire.Reader) {
	for range r.Count() {
		labels, gold := r.Int(crf.MaxLabels), wire.Array[uint16](r)
		var sets [][]uint16
		for range r.Count() {
			// A set is copied, since it stays in use when the shard's bytes are gone.
			set := slices.Clone(wire.Array[uint16](r))
			if sets = append(sets, set); !r.Require(len(set) > 0 && allBelow(set, labels)) {
				return
			}
		}
		unknown := func(n uint16) bool { return int(n) >= labels && (n < FirstSet || int(n) >= FirstSet+len(sets)) }
		if !r.Require(labels >= 2 && len(gold) == len(s.Unigrams) && !slices.ContainsFunc(gold, unknown) && allBelow(s.SingleLabels, labels)) {
			return
		}
		s.Labels, s.Gold, s.Sets = append(s.Labels, labels), append(s.Gold, gold), append(s.Sets, sets)
	}
}

// labelNumbers numbers labels, and sets of labels, in the order of their first appearance.
type labelNumbers struct {
	Labels, sets []string
	known        map[string]labelNumber
}

// labelNumber stands for a label or a set of labels.
type labelNumber struct {
	// number is as in Shard.Gold. members is empty for crf.AnyLabel.
	number  uint16
	members []uint16
}

func newLabelNumbers() labelNumbers { return labelNumbers{known: map[string]labelNumber{}} }

func (n *labelNumbers) number(name string, literal bool) labelNumber {
	l, ok := n.known[name]
	if ok {
		return l
	}
	name = strings.Clone(name)
	if members, partial := labelsOf(name, literal); partial {
		for _, member := range members {
			l.members = append(l.members, n.number(member, true).number)
		}
		l.number, n.sets = uint16(FirstSet+len(n.sets)), append(n.sets, name)
	} else {
		l.number, n.Labels = uint16(len(n.Labels)), append(n.Labels, name)
		l.members = []uint16{l.number}
	}
	n.known[name] = l
	return l
}

// checkRoom fails if numbering the cells would give too many labels or sets.
func (n *labelNumbers) checkRoom(cells []string, literal bool) error {
	labels, sets := map[string]bool{}, map[string]bool{}
	for _, cell := range cells {
		if _, known := n.known[cell]; known {
			continue
		}
		names, partial := labelsOf(cell, literal)
		if partial {
			sets[cell] = true
		}
		for _, name := range names {
			if _, known := n.known[name]; !known {
				labels[name] = true
			}
		}
	}
	switch {
	case len(n.Labels)+len(labels) > crf.MaxLabels:
		return fmt.Errorf("there are more than %d different labels", crf.MaxLabels)
	case len(n.sets)+len(sets) > maxSets:
		return fmt.Errorf("there are more than %d different sets of allowed labels", maxSets)
	}
	return nil
}

// name undoes number.
func (n *labelNumbers) name(number uint16) string {
	if number >= FirstSet {
		return n.sets[number-FirstSet]
	}
	return n.Labels[number]
}

// allowed returns the sets as Shard.Sets has them, where crf.AnyLabel allows every label.
func (n *labelNumbers) allowed() (sets [][]uint16) {
	for _, name := range n.sets {
		set := n.known[name].members
		for label := 0; name == crf.AnyLabel && label < len(n.Labels); label++ {
			set = append(set, uint16(label))
		}
		sets = append(sets, set)
	}
	return sets
}
