// Package online trains a CRF one sequence at a time, by MIRA or by stochastic
// gradient descent. Each step depends on the one before, so a run is one task on
// one thread, and holds the whole corpus.
package online

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"keymill/internal/crf"
)

// The values of Options.Algorithm, in any letter case.
const (
	MIRA = "MIRA"
	SGD  = "SGD"
)

// Known reports whether this package trains by the algorithm.
func Known(algorithm string) bool {
	return strings.EqualFold(algorithm, MIRA) || strings.EqualFold(algorithm, SGD)
}

// Options describes a training run. Zero values are crf_learn's defaults.
type Options struct {
	Algorithm string
	// The first Features columns are the model's input, and column Label is its output.
	Features, Label int
	// Cost is C. Under SGD the penalty is |w|²/2C; under MIRA it bounds the sum of
	// the steps that one sequence may take.
	Cost float64
	// MinCount drops the attributes that occur less often.
	MinCount int
	// Eta stops SGD once its objective changes by a smaller share three times running.
	Eta           float64
	MaxIterations int
	// Shrinking is how many times running a sequence must be right before MIRA sets it aside.
	Shrinking int
	// MaxBytes, if not 0, refuses a model that needs more memory.
	MaxBytes int64
	// From gives the first weights, matched by the names of attributes and labels.
	From *crf.Model

	// Start, if not nil, is called before the first pass, and Progress after each.
	Start    func(sequences, weights int)
	Progress func(Iteration)
}

// Iteration describes one pass over the corpus.
type Iteration struct {
	// Number counts from 0.
	Number int
	// The errors are shares of the corpus, each sequence tagged just before its step.
	TokenError, SequenceError float64
	// Active is the number of weights under SGD, and of sequences not set aside under MIRA.
	Active int
	// Objective is the pass's loss plus the penalty under SGD, and |w|² under MIRA.
	Objective float64
	// Difference is SGD's relative change in Objective.
	Difference float64
	// Capped counts MIRA's sequences that have used up Cost, and Violation is the
	// largest margin that one of the others missed.
	Capped    int
	Violation float64
	// Model returns the model so far. It may be called only during Progress.
	Model func() (*crf.Model, error)

	mira bool
}

// String returns the line that crf_learn prints.
func (it Iteration) String() string {
	line := fmt.Sprintf("iter=%d terr=%.5f serr=%.5f act=%d", it.Number, it.TokenError, it.SequenceError, it.Active)
	if it.mira {
		return fmt.Sprintf("%s uact=%d obj=%.5f kkt=%.5f", line, it.Capped, it.Objective, it.Violation)
	}
	return fmt.Sprintf("%s obj=%.5f diff=%.5f", line, it.Objective, it.Difference)
}

// algorithm makes one pass over the corpus, and says whether that should be the last.
type algorithm interface {
	pass(ctx context.Context) (it Iteration, converged bool, err error)
}

// Train fits a model to column files. The same input gives the same model.
func Train(ctx context.Context, files [][]byte, template *crf.Template, o Options) (*crf.Model, error) {
	if !Known(o.Algorithm) {
		return nil, fmt.Errorf("%q is not an online algorithm: choose %s or %s", o.Algorithm, MIRA, SGD)
	}
	o.Cost, o.Eta = cmp.Or(o.Cost, 1), cmp.Or(o.Eta, 1e-4)
	o.MaxIterations, o.Shrinking = cmp.Or(o.MaxIterations, 100_000), cmp.Or(o.Shrinking, 20)
	c, err := readCorpus(ctx, files, template, o)
	if err != nil {
		return nil, err
	}
	l := newLearner(c, o.From)
	if o.Start != nil {
		o.Start(len(c.sequences), c.size)
	}
	var a algorithm = newSGD(l, o)
	if strings.EqualFold(o.Algorithm, MIRA) {
		a = newMIRA(l, o)
	}
	snapshot := func() (*crf.Model, error) {
		return crf.NewModel(template, c.labels, o.Features, c.attributes, slices.Clone(l.weights[:c.size]))
	}
	for number := range o.MaxIterations {
		it, converged, err := a.pass(ctx)
		if err != nil {
			return nil, err
		}
		if it.Number, it.Model = number, snapshot; o.Progress != nil {
			o.Progress(it)
		}
		if converged {
			break
		}
	}
	return crf.NewModel(template, c.labels, o.Features, c.attributes, l.weights[:c.size])
}
