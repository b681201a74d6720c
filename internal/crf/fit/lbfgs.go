package fit

import (
	"context"
	"fmt"
	"math"

	"golang.org/x/sync/errgroup"

	"keymill/internal/crf/huge"
	"keymill/internal/crf/loss"
	"keymill/internal/crf/optimize"
)

// descent is what the two forms of L-BFGS share: the negative log-likelihood of all
// the data, and its minimiser.
type descent struct {
	*problem
	layout    *loss.Layout
	function  *function
	minimizer *optimize.Minimizer
}

// newLBFGS also returns a function that releases the data.
func newLBFGS(p *problem, data Data) (m method, release func(), err error) {
	layout, err := loss.NewLayout(p.index.Shape, len(p.labels))
	if err != nil {
		return nil, nil, err
	}
	d := descent{problem: p, layout: layout, function: &function{tokens: p.index.Tokens, sums: loss.NewSums(layout)}}
	if d.function.objective, release, err = d.open(data); err != nil {
		return nil, nil, err
	}
	if p.ForItems() {
		return newItemLBFGS(d), release, nil
	}
	t := &lbfgs{descent: d, data: data, windows: newWindows(p.Stop)}
	l1, l2 := t.penalties()
	t.newMinimizer(l1, l2, 0, 0)
	return t, release, nil
}

func (d *descent) open(data Data) (Objective, func(), error) {
	if data.Open != nil {
		return data.Open(d.layout)
	}
	source := loss.Source{Shards: data.Shards, Load: data.Load, Target: d.target, Threads: d.Threads}
	if d.MaxMemory > 0 {
		source.Budget = loss.NewBudget(d.MaxMemory / 2)
	}
	g, err := loss.LoadGroup(source)
	objective := func(ctx context.Context, weights []float32, sums *loss.Sums) error {
		return g.Add(ctx, weights, sums, d.Threads)
	}
	return objective, func() { _ = g.Close() }, err // all that Close can fail to free is a temporary file
}

func (d *descent) newMinimizer(l1, l2 []float32, memory, trials int) {
	d.minimizer = optimize.New(optimize.Problem{
		Function: d.function, L1: l1, L2: l2, Scale: huge.Make[float32](d.layout.Size), Threads: d.Threads, Memory: memory, MaxTrials: trials,
	}, huge.Make[float32](d.layout.Size))
}

// advance starts the minimiser or takes a step, and describes the new point.
func (d *descent) advance(ctx context.Context, move func(context.Context) error) (Iteration, error) {
	before := d.minimizer.Value()
	if err := move(ctx); err != nil {
		return Iteration{}, err
	}
	d.function.dirty = false
	totals := &d.function.sums.Totals
	it := Iteration{
		Objective: d.minimizer.Value(), Diff: 1,
		TokenError:    float64(totals.WrongTokens) / float64(totals.Tokens),
		SequenceError: float64(totals.WrongSequences) / float64(totals.Sequences),
	}
	if before > 0 {
		it.Diff = math.Abs(before-it.Objective) / before
	}
	return it, nil
}

// lbfgs minimises a template's objective. Iteration 0 evaluates the start.
type lbfgs struct {
	descent
	settling
	windows windows
	data    Data
	// early, if not nil, holds the weights of a head start that runs in the background.
	early   []float32
	passing errgroup.Group
}

func (t *lbfgs) state() []any {
	return append(t.minimizer.State(), &t.settling, t.windows.percentages, []float64(t.windows.objectives))
}

func (t *lbfgs) step(ctx context.Context, number int) (Iteration, bool, error) {
	if number == 0 && t.takesHeadStart() && t.data.Open != nil && t.MaxIterations > 1 {
		t.descendEarly(ctx)
	}
	move := t.minimizer.Step
	if number == 0 {
		move = t.start
	} else if number == 1 && t.takesHeadStart() {
		move = t.headStart
	}
	it, err := t.advance(ctx, move)
	it.Active = t.active()
	if err != nil || !t.Stop.Use {
		return it, err == nil && t.settled(it.Diff, t.Eta), err
	}
	watched := it
	if t.TokenError != nil {
		model, err := t.Model()
		if err != nil {
			return it, false, err
		}
		if watched.TokenError, err = t.TokenError(model); err != nil {
			return it, false, err
		}
	}
	return it, number > 0 && t.windows.reached(number-1, watched, t.Stop.Epsilon), nil
}

func (t *lbfgs) start(ctx context.Context) error {
	m := t.minimizer
	if err := m.Start(ctx); err != nil {
		return err
	}
	t.function.dirty = false
	if t.precondition(m.Gradient()); t.takesHeadStart() { // which starts the minimiser again
		return nil
	}
	t.copyStartWeights()
	return m.Start(ctx)
}

// function is the Objective as the optimiser sees it.
type function struct {
	objective Objective
	tokens    int
	sums      *loss.Sums
	// dirty is set while sums hold a gradient. Reading it clears them, but a rejected step's is never read.
	dirty bool
}

func (f *function) Value(ctx context.Context, weights []float32) (float64, error) {
	if f.dirty {
		f.sums.Reset()
	}
	f.sums.Totals, f.dirty = loss.Totals{}, true
	if err := f.objective(ctx, weights, f.sums); err != nil {
		return 0, err
	}
	if f.sums.Tokens != f.tokens {
		return 0, fmt.Errorf("the gradient covers %d tokens, but the training data has %d", f.sums.Tokens, f.tokens)
	}
	return f.sums.Loss(), nil
}

func (f *function) Gradient(dst []float32, from int) { f.sums.Drain(dst, from) }
