// Package loss computes a CRF's negative log-likelihood and its gradient over
// compiled shards.
//
// A Group holds shards. In one process, Group.Add evaluates it straight into
// the Sums. Across processes, a worker sends Group.Rows once, from which the
// coordinator makes a Selection; then each evaluation is Selection.Request,
// Group.Reply and Selection.Add.
//
// Every sum is of integers, rounded token by token or sequence by sequence. So
// the result has the same bits however the shards are grouped and however many
// threads work on them.
package loss

import (
	"fmt"
	"math"

	"keymill/internal/crf/index"
	"keymill/internal/crf/kernel"
	"keymill/internal/doc"
)

// Layout places rows in a vector of weights. The vector starts with a blank
// stretch of zeros, which lanes read when they have no row to add. Then come the
// sections, and then slack, since the kernels touch whole vectors.
//
// With two labels, a unigram row is one weight: the second label's less the first's.
type Layout struct {
	index.Shape
	Labels int
	// Size is the length of the vector.
	Size int

	// wide is where the frequent sections end, whose sums need 64 bits.
	blank, wide int
	sections    [index.Sections]section
}

type section struct{ firstRow, start, width, stride int }

// NewLayout lays out the rows of an index, or those that a Group uses.
func NewLayout(shape index.Shape, labels int) (*Layout, error) {
	l := &Layout{Shape: shape, Labels: labels}
	unigram, bigram := labels, labels*labels
	if labels == 2 {
		unigram = 1
	}
	slack := kernel.Lanes * padded(unigram)
	if shape.Varying {
		slack = max(slack, padded(bigram))
	}
	// Frequent rows are aligned, since they are in constant use. Rare rows are
	// packed, since they are most of what the optimiser streams through memory.
	l.sections = [...]section{
		index.FrequentUnigrams: {width: unigram, stride: padded(unigram)},
		index.FrequentBigrams:  {width: bigram, stride: padded(bigram)},
		index.RareUnigrams:     {width: unigram, stride: unigram},
		index.RareBigrams:      {width: bigram, stride: bigram},
		index.Singles:          {width: 1, stride: 1},
	}
	row, end := 0, slack
	for i, rows := range shape.Rows {
		s := &l.sections[i]
		s.firstRow, s.start = row, end
		row, end = row+rows, kernel.Pad(end+rows*s.stride)
	}
	l.blank, l.wide, l.Size = slack, l.sections[index.RareUnigrams].start, end+slack
	if l.Size > math.MaxUint32 {
		return nil, doc.Advise(fmt.Errorf("%d distinct weights are too many to train, which takes at most %d: raise the cutoff", l.Size, uint32(math.MaxUint32)), doc.SettingCutoff)
	}
	return l, nil
}

// padded returns the width that the kernels use for a row.
func padded(width int) int {
	if width == 1 {
		return 1
	}
	return kernel.Pad(width)
}

// Place returns where a row starts in the vector, and how many weights it has.
func (l *Layout) Place(row int) (offset, width int) {
	i := len(l.sections) - 1
	for row < l.sections[i].firstRow {
		i--
	}
	s := &l.sections[i]
	return s.start + (row-s.firstRow)*s.stride, s.width
}

// denseStart returns where the weights of the dense matrix start.
func (l *Layout) denseStart() int { return l.sections[index.FrequentUnigrams].start }

// fixedRow returns the bigram row that applies between all neighbours, if any.
func (l *Layout) fixedRow() (row int, ok bool) {
	for _, i := range []int{index.FrequentBigrams, index.RareBigrams} {
		if l.Rows[i] > 0 && !l.Varying {
			return l.sections[i].firstRow, true
		}
	}
	return 0, false
}
