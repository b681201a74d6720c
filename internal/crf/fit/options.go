// Package fit trains a CRF to CRF++'s objective: the negative log-likelihood
// plus |w|²/2C, or plus |w|₁/C.
//
// A Trainer steps through the weights and asks an Objective for gradients, which
// may come from this process or from workers. Local does everything in process.
package fit

import (
	"cmp"
	"fmt"
	"math"
	"runtime"

	"keymill/internal/crf"
)

// The algorithms, by CRF++'s names.
const (
	L2 = "CRF-L2"
	L1 = "CRF-L1"
)

// Options are crf_learn's. A zero value means its default.
type Options struct {
	// The first Features columns are the model's input, and column Label is its
	// output. Only Local reads them.
	Features, Label int
	// MinCount (-f, 1) drops the attributes that occur less often. Only Local reads it.
	MinCount int
	// Cost (-c, 1) is C: the higher, the closer the fit.
	Cost float64
	// Eta (-e, 0.0001) ends training when the objective's relative change has
	// been below it three times running.
	Eta float64
	// Algorithm (-a) is L2 or L1.
	Algorithm string
	// MaxIterations (-m, 10000) counts the evaluation of the start, as CRF++ does.
	MaxIterations int
	// Threads (-p, all cores) does not change the model.
	Threads int
	// MaxMemory is the bytes that training may need. Zero means no limit.
	MaxMemory int64
	// From gives the starting weights, by attribute and label name.
	From *crf.Model
	// Progress is called after each iteration.
	Progress func(Iteration)
}

// Iteration is what crf_learn prints in one line.
type Iteration struct {
	// Target is the model's place among the label columns.
	Target int
	// Number counts from 0, which is the start.
	Number int
	// TokenError and SequenceError are the shares of the training data that are
	// wrong when each token takes its likeliest label.
	TokenError, SequenceError float64
	// Active is the number of weights that L1 has not set to zero. Under L2 it is all.
	Active    int
	Objective float64
	// Diff is the objective's relative change, and 1 at the start.
	Diff float64
}

func (i Iteration) String() string {
	return fmt.Sprintf("iter=%d terr=%.5f serr=%.5f act=%d obj=%.5f diff=%.5f",
		i.Number, i.TokenError, i.SequenceError, i.Active, i.Objective, i.Diff)
}

// Check reports a value that is out of range.
func (o Options) Check() error {
	switch o = o.withDefaults(); {
	case !(o.Cost >= 1e-12 && o.Cost <= 1e12):
		return fmt.Errorf("the cost (-c) is %g, and must be from 1e-12 to 1e12", o.Cost)
	case !(o.Eta > 0 && o.Eta < math.Inf(1)):
		return fmt.Errorf("eta (-e) is %g, and must be above 0", o.Eta)
	case o.Algorithm != L2 && o.Algorithm != L1:
		return fmt.Errorf("the algorithm (-a) is %q, and must be %s or %s", o.Algorithm, L2, L1)
	case min(o.MinCount, o.MaxIterations, o.Threads) < 0:
		return fmt.Errorf("the cutoff (-f %d), iterations (%d) and threads (%d) must not be negative", o.MinCount, o.MaxIterations, o.Threads)
	}
	return nil
}

func (o Options) withDefaults() Options {
	o.Cost, o.Eta, o.Algorithm = cmp.Or(o.Cost, 1), cmp.Or(o.Eta, 1e-4), cmp.Or(o.Algorithm, L2)
	o.MinCount, o.MaxIterations = cmp.Or(o.MinCount, 1), cmp.Or(o.MaxIterations, 10000)
	o.Threads = min(cmp.Or(o.Threads, runtime.GOMAXPROCS(0)), 1024)
	return o
}
