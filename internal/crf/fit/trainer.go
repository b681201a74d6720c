package fit

import (
	"context"
	"errors"
	"fmt"
	"math"

	"keymill/internal/crf/index"
	"keymill/internal/crf/loss"
	"keymill/internal/crf/optimize"
	"keymill/internal/support/huge"
)

// Objective evaluates all the training data at the weights, and adds the result
// to sums, which are zero. Both follow the Trainer's Layout.
type Objective func(ctx context.Context, weights []float32, sums *loss.Sums) error

// Trainer is the training of one model. It is not safe for concurrent use.
type Trainer struct {
	index     *index.Index
	target    int
	options   Options
	layout    *loss.Layout
	function  function
	minimizer *optimize.Minimizer

	// iterations is how many are complete, and calm is how many of the last
	// changed the objective by less than eta.
	iterations, calm int
}

// calmIterations in a row end the training.
const calmIterations = 3

// New prepares to train the model of one of an index's label columns.
func New(x *index.Index, target int, o Options) (*Trainer, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	if target < 0 || target >= len(x.LabelNames) {
		return nil, fmt.Errorf("the index has no target %d", target)
	}
	o = o.withDefaults()
	if err := checkMemory(x.Size, len(x.LabelNames[target]), Memory(x, target, o.Threads), o.MaxMemory); err != nil {
		return nil, err
	}
	layout, err := loss.NewLayout(x.Shape, len(x.LabelNames[target]))
	if err != nil {
		return nil, err
	}
	t := &Trainer{index: x, target: target, options: o, layout: layout}
	t.function = function{tokens: x.Tokens, sums: loss.NewSums(layout)}
	problem := optimize.Problem{Function: &t.function, L1: o.Algorithm == L1, Penalty: t.penalties(), Scale: huge.Make[float32](layout.Size), Threads: o.Threads}
	t.minimizer = optimize.New(problem, huge.Make[float32](layout.Size))
	return t, nil
}

// Layout says how weights and sums are laid out.
func (t *Trainer) Layout() *loss.Layout { return t.layout }

// Run trains until the objective settles or the iterations run out. After each
// iteration it calls Options.Progress and then after, if they are not nil. They
// may call Model and Checkpoint.
func (t *Trainer) Run(ctx context.Context, objective Objective, after func(Iteration) error) error {
	t.function.objective = objective
	for t.iterations < t.options.MaxIterations && t.calm < calmIterations {
		diff, err := t.iterate(ctx)
		if errors.Is(err, optimize.ErrStuck) {
			t.calm = calmIterations
			return nil
		} else if err != nil {
			return err
		}
		t.iterations++
		if t.calm++; diff >= t.options.Eta {
			t.calm = 0
		}
		iteration := t.report(diff)
		if t.options.Progress != nil {
			t.options.Progress(iteration)
		}
		if after != nil {
			if err := after(iteration); err != nil {
				return err
			}
		}
	}
	return nil
}

// iterate starts or takes a step, and returns the objective's relative change.
func (t *Trainer) iterate(ctx context.Context) (float64, error) {
	before, advance := t.minimizer.Value(), t.minimizer.Step
	if t.iterations == 0 {
		advance = t.start
	}
	if err := advance(ctx); err != nil {
		return 0, err
	}
	t.function.unread = false
	if t.iterations == 0 {
		return 1, nil
	}
	return math.Abs(before-t.minimizer.Value()) / before, nil
}

func (t *Trainer) start(ctx context.Context) error {
	if err := t.precondition(ctx); err != nil {
		return err
	}
	if t.options.From != nil {
		t.copyWeights(t.options.From, t.minimizer.X())
	}
	return t.minimizer.Start(ctx)
}

func (t *Trainer) report(diff float64) Iteration {
	totals := &t.function.sums.Totals
	return Iteration{
		Target: t.target, Number: t.iterations - 1, Active: t.active(), Objective: t.minimizer.Value(), Diff: diff,
		TokenError:    float64(totals.WrongTokens) / float64(totals.Tokens),
		SequenceError: float64(totals.WrongSequences) / float64(totals.Sequences),
	}
}

// function is the Objective as the optimiser sees it.
type function struct {
	objective Objective
	tokens    int
	sums      *loss.Sums
	// unread is set until the gradient is drained, as that of a rejected step never is.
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
