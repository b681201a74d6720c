package fit

import (
	"context"
	"fmt"
	"math"

	"keymill/internal/crf/loss"
	"keymill/internal/crf/optimize"
	"keymill/internal/support/huge"
)

// lbfgs minimises the penalised negative log-likelihood of all the data.
type lbfgs struct {
	*problem
	layout    *loss.Layout
	function  function
	minimizer *optimize.Minimizer
	settling
}

func newLBFGS(p *problem, data Data) (t *lbfgs, release func(), err error) {
	layout, err := loss.NewLayout(p.index.Shape, len(p.labels))
	if err != nil {
		return nil, nil, err
	}
	t = &lbfgs{problem: p, layout: layout, function: function{tokens: p.index.Tokens, sums: loss.NewSums(layout)}}
	if t.function.objective, release, err = t.open(data); err != nil {
		return nil, nil, err
	}
	t.minimizer = optimize.New(optimize.Problem{
		Function: &t.function, L1: p.Algorithm == L1, Penalty: t.penalties(), Scale: huge.Make[float32](layout.Size), Threads: p.Threads,
	}, huge.Make[float32](layout.Size))
	return t, release, nil
}

func (t *lbfgs) open(data Data) (Objective, func(), error) {
	if data.Open != nil {
		return data.Open(t.layout)
	}
	g, err := loss.LoadGroup(loss.Source{Shards: data.Shards, Load: data.Load, Target: t.target, Threads: t.Threads})
	objective := func(ctx context.Context, weights []float32, sums *loss.Sums) error {
		return g.Add(ctx, weights, sums, t.Threads)
	}
	return objective, func() { _ = g.Close() }, err // all that Close can fail to free is a temporary file
}

func (t *lbfgs) state() []any { return append(t.minimizer.State(), &t.settling) }

func (t *lbfgs) step(ctx context.Context, number int) (Iteration, bool, error) {
	before, advance := t.minimizer.Value(), t.minimizer.Step
	if number == 0 {
		advance = t.start
	}
	if err := advance(ctx); err != nil {
		return Iteration{}, false, err
	}
	t.function.unread = false
	totals := &t.function.sums.Totals
	it := Iteration{
		Active: t.active(), Objective: t.minimizer.Value(), Diff: 1,
		TokenError:    float64(totals.WrongTokens) / float64(totals.Tokens),
		SequenceError: float64(totals.WrongSequences) / float64(totals.Sequences),
	}
	if number > 0 {
		it.Diff = math.Abs(before-it.Objective) / before
	}
	return it, t.settled(it.Diff, t.Eta), nil
}

func (t *lbfgs) start(ctx context.Context) error {
	if err := t.precondition(ctx); err != nil {
		return err
	}
	t.copyStartWeights()
	return t.minimizer.Start(ctx)
}

// function is the Objective as the optimiser sees it.
type function struct {
	objective Objective
	tokens    int
	sums      *loss.Sums
	// unread is set until the gradient is drained. That of a rejected step never is.
	unread bool
}

func (f *function) Value(ctx context.Context, weights []float32) (float64, error) {
	if f.unread {
		f.sums.Reset()
	}
	f.sums.Totals, f.unread = loss.Totals{}, true
	if err := f.objective(ctx, weights, f.sums); err != nil {
		return 0, err
	}
	if f.sums.Tokens != f.tokens {
		return 0, fmt.Errorf("the gradient covers %d tokens, but the training data has %d", f.sums.Tokens, f.tokens)
	}
	return f.sums.Loss(), nil
}

func (f *function) Gradient(dst []float32, from int) { f.sums.Drain(dst, from) }
