package loss

import (
	"math"

	"keymill/internal/crf/huge"
	"keymill/internal/crf/kernel"
	"keymill/internal/support/parallel"
)

// lossOne is the fixed-point form of a loss of 1.
const lossOne = 1 << 24

// Totals are the scalar results of an evaluation.
type Totals struct {
	Tokens, Sequences int
	// A token is wrong if its likeliest label is not the gold one, and a
	// sequence is wrong if any of its tokens is.
	WrongTokens, WrongSequences int

	loss int
}

// Loss returns the negative log-likelihood. It is finite: it stops at 2^39.
func (t *Totals) Loss() float64 { return float64(t.loss) / lossOne }

func (t *Totals) add(other Totals) {
	t.Tokens += other.Tokens
	t.Sequences += other.Sequences
	t.WrongTokens += other.WrongTokens
	t.WrongSequences += other.WrongSequences
	t.loss += min(other.loss, math.MaxInt64-t.loss)
}

func (t *Totals) addSequence(tokens, wrong int, loss float64) {
	fixed := math.MaxInt64
	if loss < 1<<38 {
		fixed = int(math.Round(max(loss, 0) * lossOne))
	}
	t.add(Totals{tokens, 1, wrong, min(wrong, 1), fixed})
}

// Sums gathers the results of one evaluation.
type Sums struct {
	Totals
	layout *Layout
	// parts has one element for each thread that has added to the Sums.
	parts []*part
}

// part is a gradient in fixed point. An element below layout.wide is in wide,
// and passes through narrow only on its way there.
type part struct {
	wide   []int64
	narrow []int32
}

// NewSums returns zeros.
func NewSums(l *Layout) *Sums {
	s := &Sums{layout: l}
	s.grow(1)
	return s
}

func (s *Sums) grow(threads int) {
	for len(s.parts) < threads {
		s.parts = append(s.parts, &part{make([]int64, s.layout.wide), huge.Make[int32](s.layout.Size)})
	}
}

func (p *part) add(offset int, value int64) {
	if offset < len(p.wide) {
		p.wide[offset] += value
	} else {
		p.narrow[offset] += int32(value)
	}
}

// Reset makes the Sums zero again. It is not needed if all of the gradient was
// drained: then it is enough to clear the Totals.
func (s *Sums) Reset() {
	s.Totals = Totals{}
	for _, p := range s.parts {
		clear(p.wide)
		clear(p.narrow)
	}
}

// Drain fills dst with the gradient from an offset on, and leaves zeros behind.
// The offset and length are multiples of 8. Threads may drain distinct ranges at once.
func (s *Sums) Drain(dst []float32, from int) {
	total := s.merge(from, from+len(dst))
	kernel.Drain(dst, total.narrow[from:])
	for i := from; i < min(from+len(dst), len(total.wide)); i++ {
		dst[i-from], total.wide[i] = float32(float64(total.wide[i])/kernel.One), 0
	}
}

// merge moves a range of every part into the first.
func (s *Sums) merge(from, to int) *part {
	total := s.parts[0]
	for _, p := range s.parts[1:] {
		kernel.Move(total.narrow[from:to], p.narrow[from:])
		for i := from; i < min(to, len(p.wide)); i++ {
			total.wide[i], p.wide[i] = total.wide[i]+p.wide[i], 0
		}
	}
	return total
}

func (s *Sums) mergeAll() *part {
	const block = 1 << 16
	size := s.layout.Size
	parallel.For(len(s.parts), (size+block-1)/block, func(_, i int) { s.merge(i*block, min((i+1)*block, size)) })
	return s.parts[0]
}
