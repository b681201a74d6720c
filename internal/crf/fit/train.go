package fit

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"keymill/internal/crf"
	"keymill/internal/crf/index"
	"keymill/internal/crf/loss"
	"keymill/internal/crf/optimize"
)

// Objective evaluates all the training data at the weights, and adds the result
// to sums, which are zero.
type Objective func(ctx context.Context, weights []float32, sums *loss.Sums) error

// Data is the compiled shards of an index.
type Data struct {
	Shards int
	// Load returns a shard. It may be called three times for each, on several threads.
	Load func(shard int) ([]byte, error)
	// Open, if not nil, returns an Objective over the shards, and a function that
	// releases it. Otherwise L-BFGS loads the shards into this process. The head start
	// loads the first of them here in either case.
	Open func(*loss.Layout) (Objective, func(), error)
}

// Trainer is a training in progress, as the callbacks of Options see it.
type Trainer struct {
	*problem
	method
	// iterations is the number that are complete. After the last, done is set.
	iterations int64
	done       bool
}

// problem is what every algorithm works from.
type problem struct {
	Options
	index *index.Index
	// target is the model's place among the index's label columns.
	target int
	labels []string
}

// method is a training algorithm.
type method interface {
	// step runs iteration number, and says whether it should be the last.
	step(ctx context.Context, number int) (it Iteration, last bool, err error)
	// Model returns the model after the latest iteration.
	Model() (*crf.Model, error)
	// state lists all that later iterations depend on, as pointers and slices that
	// encoding/binary can read and write.
	state() []any
}

// Iteration describes one step of L-BFGS, or one pass of an online algorithm.
type Iteration struct {
	// Number counts from 0, which under L-BFGS is the start. For items it counts
	// from 1, and each iteration is a step.
	Number int
	// TokenError and SequenceError are the shares of the training data that are
	// wrong. L-BFGS gives each token its likeliest label, and an online algorithm
	// tags each sequence just before its step.
	TokenError, SequenceError float64
	// Active is the number of weights, less those that L1 has set to zero. Under
	// MIRA it is the number of sequences that are not set aside.
	Active int
	// Objective is the loss plus the penalty, |w|² under MIRA, and the
	// loss alone under the margin algorithms.
	Objective float64
	// Diff is the objective's relative change, and 1 at the start.
	Diff float64
	// Capped counts MIRA's sequences that have used up Cost, and Violation is the
	// largest margin that one of the others missed.
	Capped    int
	Violation float64
	// Only the algorithms for items set the lengths of the weights and of the gradient,
	// the number of points that L-BFGS tried, and its step size or the last rate of SGD.
	Norm, GradientNorm float64
	Trials             int
	Rate               float64

	algorithm string
}

// String returns the line that crf_learn prints.
func (it Iteration) String() string {
	line := fmt.Sprintf("iter=%d terr=%.5f serr=%.5f act=%d", it.Number, it.TokenError, it.SequenceError, it.Active)
	switch it.algorithm {
	case MIRA:
		return fmt.Sprintf("%s uact=%d obj=%.5f kkt=%.5f", line, it.Capped, it.Objective, it.Violation)
	case AveragedPerceptron, PassiveAggressive, AROW:
		return fmt.Sprintf("%s obj=%.5f", line, it.Objective)
	}
	return fmt.Sprintf("%s obj=%.5f diff=%.5f", line, it.Objective, it.Diff)
}

// Train fits the model of one of an index's label columns. The same index, data
// and Settings give the same model.
func Train(ctx context.Context, x *index.Index, target int, data Data, o Options) (*crf.Model, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	p := &problem{o.withDefaults(), x, target, x.LabelNames[target]}
	if o.ForItems() != (x.Items != nil) {
		return nil, fmt.Errorf("the algorithm %s does not train this kind of data", p.Algorithm)
	}
	if len(p.labels) == 1 { // only items get this far
		return p.itemModel(func(int, int) float32 { return 0 })
	}
	if err := p.checkMemory(); err != nil {
		return nil, err
	}
	t := &Trainer{problem: p}
	var err error
	if o.Online() {
		t.method, err = newOnline(p, data)
	} else {
		var release func()
		if t.method, release, err = newLBFGS(p, data); err == nil {
			defer release()
		}
	}
	if err == nil {
		err = t.run(ctx)
	}
	if err != nil {
		return nil, err
	}
	if l, ok := t.method.(*lbfgs); ok { // so that the model takes the optimiser's memory, and no more
		l.minimizer.Finish()
		runtime.GC()
	}
	return t.Model()
}

func (t *Trainer) run(ctx context.Context) error {
	if t.Start != nil {
		if err := t.Start(t); err != nil {
			return err
		}
	}
	for !t.done && int(t.iterations) < t.MaxIterations {
		it, last, err := t.step(ctx, int(t.iterations))
		if errors.Is(err, optimize.ErrStuck) {
			return nil
		} else if err != nil {
			return err
		}
		it.Number, it.algorithm = int(t.iterations), t.Algorithm
		if t.ForItems() {
			it.Number++
		}
		t.iterations, t.done = t.iterations+1, last
		if t.Progress != nil {
			if err := t.Progress(t, it); err != nil {
				return err
			}
		}
	}
	return nil
}

// Iterations returns how many are complete.
func (t *Trainer) Iterations() int { return int(t.iterations) }

// Size returns the number of sequences, and of the model's weights.
func (t *Trainer) Size() (sequences, weights int) {
	if t.ForItems() {
		return t.index.Sequences, t.index.Items.Features
	}
	return t.index.Sequences, t.index.Size.Weights(len(t.labels))
}

// settling is CRF++'s stopping rule. It counts the iterations in a row that
// changed the objective by a share of less than eta.
type settling int64

func (s *settling) settled(diff, eta float64) bool {
	if *s++; diff >= eta {
		*s = 0
	}
	return *s == 3
}

// eachStartWeight visits the weights of From whose attribute and labels the index
// has too. place is the weight's place in the attribute's row.
func (p *problem) eachStartWeight(visit func(attribute, place int, weight float32)) {
	if p.From == nil {
		return
	}
	n, ours := len(p.From.Labels), make([]int, len(p.From.Labels))
	for i, label := range p.From.Labels {
		ours[i] = slices.Index(p.labels, label)
	}
	for a, name := range p.From.Attributes {
		attribute := p.index.Find([]byte(name))
		if attribute < 0 {
			continue
		}
		for i, weight := range p.From.Row(a) {
			previous, label := 0, ours[i%n]
			if name[0] == 'B' {
				previous = ours[i/n]
			}
			if previous >= 0 && label >= 0 {
				visit(attribute, previous*len(p.labels)+label, weight)
			}
		}
	}
}
