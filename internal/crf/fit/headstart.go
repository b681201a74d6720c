package fit

import (
	"context"
	"runtime"

	"keymill/internal/crf/huge"
	"keymill/internal/crf/kernel"
	"keymill/internal/crf/loss"
)

// The head start is a few passes of stochastic gradient descent, which together make
// iteration 1. docs/design/trainer.md says why far fewer iterations follow.
const (
	headStartPasses = 10
	// headStartRate is the first rate times the number of rules. The rate falls evenly to zero.
	headStartRate = 2.5
	// The passes run on one thread of this process, so they take only the first tokens of a large
	// corpus. headStartUses bounds their memory, and headStartWork, in multiplications, their time.
	headStartUses, headStartWork = 1 << 23, 1 << 29
	// With more labels, that work would cover too few tokens to help.
	headStartLabels = 256
	// The penalty touches every weight, so it is put off until its steps add up to this much.
	penaltyPortion = 0.1
)

func (t *lbfgs) takesHeadStart() bool {
	return t.From == nil && !t.layout.Varying && len(t.labels) <= headStartLabels
}

// descendEarly begins the passes, so that they run while the workers load their shards.
func (t *lbfgs) descendEarly(ctx context.Context) {
	t.early = huge.Make[float32](t.layout.Size)
	t.passing.Go(func() error { return t.descendByBatches(ctx, t.early) })
}

// headStart moves the minimiser from zero to where the passes end. If that is no lower,
// it takes an ordinary step instead.
func (t *lbfgs) headStart(ctx context.Context) error {
	m, atZero := t.minimizer, t.minimizer.Value()
	if t.early == nil {
		t.passing.Go(func() error { return t.descendByBatches(ctx, m.X()) })
	}
	if err := t.passing.Wait(); err != nil {
		return err
	}
	copy(m.X(), t.early)
	t.early = nil
	// The iterations allocate too little to start a collection, so the batches' memory
	// would otherwise still be taken when the model is made.
	runtime.GC()
	if err := m.Start(ctx); err != nil || m.Value() < atZero {
		return err
	}
	clear(m.X())
	if err := m.Start(ctx); err != nil {
		return err
	}
	return m.Step(ctx)
}

func (t *lbfgs) descendByBatches(ctx context.Context, x []float32) error {
	rules, labels := len(t.index.Template.Rules), len(t.labels)
	source := loss.Source{Shards: t.data.Shards, Load: t.data.Load, Target: t.target}
	tokens := min(headStartUses/rules, headStartWork/(labels*(rules+labels)))
	first := min(headStartRate/float64(rules), t.Cost)
	if labels == 2 { // a step moves their one weight twice as far
		first /= 2
	}
	stepper, err := loss.NewStepper(source, t.layout, tokens, x, t.rowFactors(float32(first)))
	if err != nil {
		return err
	}
	n := stepper.Batches()
	batches, pending := newShuffler(n), 0.0
	for pass := range headStartPasses {
		batches.shuffle(pass)
		for i, batch := range batches.order {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			left := (headStartPasses-pass)*n - i
			rate := first * float64(left) / float64(headStartPasses*n)
			stepper.Step(batch, batches.order[(i+1)%n], float32(rate))
			if pending += rate / (t.Cost * float64(n)); pending > penaltyPortion || left == 1 {
				t.applyPenalty(x, pending)
				pending = 0
			}
		}
	}
	return nil
}

// rowFactors returns how many times the rate each row moves by: once for each of its shares,
// but less if a batch uses it so often that its weights would swing to and fro.
func (t *lbfgs) rowFactors(rate float32) func(row int) float32 {
	// These bound the first rate times a row's uses in a batch. The uses of the
	// transitions' row are spread over more weights.
	const unigramBound, bigramBound = 4, 24
	x := t.index
	batches := float32(max(x.Sequences, x.Tokens/loss.PieceLength, kernel.Lanes)) / kernel.Lanes
	return func(row int) float32 {
		bound := float32(unigramBound)
		if x.IsBigram(uint32(row)) {
			bound = bigramBound
		}
		return min(t.rowShares(row), bound*batches/(rate*x.Counts[row]))
	}
}

func (t *lbfgs) rowShares(row int) float32 {
	_, width := t.layout.Place(row)
	return float32(t.shares(row, width))
}

// applyPenalty takes a step on the penalty alone. amount is the rate divided by Cost.
func (t *lbfgs) applyPenalty(x []float32, amount float64) {
	rho1, rho2 := t.rho()
	d := float32(1 + float64(amount*t.Cost*rho2))
	if kernel.Divide(kernel.Vecs(x), &kernel.Vec{d, d, d, d, d, d, d, d}); rho1 == 0 {
		return
	}
	amount *= t.Cost * rho1
	for row := range t.index.Copies {
		offset, width := t.layout.Place(row)
		most := float32(float32(amount) * t.rowShares(row))
		for i, w := range x[offset:][:width] {
			x[offset+i] = w - max(-most, min(w, most))
		}
	}
}
