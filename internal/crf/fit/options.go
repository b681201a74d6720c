// Package fit trains a CRF on the compiled shards of an index. Train is the one
// way in, for every algorithm, whether gradients come from this process or from
// workers.
//
// L-BFGS minimises the negative log-likelihood plus a penalty, over all the data
// at once. The online algorithms take a step for each sequence. Each step depends
// on the one before, so they use one thread and hold the whole corpus.
package fit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"

	"keymill/internal/crf"
)

// The algorithms for templates. The first three have CRF++'s names.
const (
	L2   = "CRF-L2" // L-BFGS with the penalty |w|²/2C
	L1   = "CRF-L1" // OWL-QN with the penalty |w|₁/C
	MIRA = "MIRA"
	L1L2 = "l-bfgs" // Wapiti's: OWL-QN with the penalty Rho1·|w|₁ + Rho2·|w|²/2
	SGD  = "SGD"    // the objective of L2, by stochastic gradient descent
)

// Settings decide which model an index gives. A zero value means crf_learn's default.
type Settings struct {
	// Algorithm is L2 by default.
	Algorithm string
	// Cost (1) is C: the higher, the closer the fit. Under MIRA it bounds the sum
	// of the steps that one sequence may take.
	Cost float64
	// Eta (0.0001) ends training when the objective's relative change has been
	// below it three times in a row.
	Eta float64
	// MaxIterations (100000) counts the evaluation of the start, as CRF++ does.
	MaxIterations int
	// Shrinking (20) is how many times in a row a sequence must be right before
	// MIRA sets it aside.
	Shrinking int
	// Rho1 and Rho2 replace Cost under L1L2.
	Rho1, Rho2 float64
	Stop       WapitiStop
	// Items replaces Cost, Eta and Shrinking under the algorithms for items.
	Items ItemSettings
}

// Online reports whether the algorithm takes a step for each sequence. Such an
// algorithm needs an index whose Spec is Unshared.
func (s Settings) Online() bool {
	return s.Algorithm == MIRA || s.Algorithm == SGD || s.ForItems() && s.Algorithm != LBFGS
}

// Options describe a run of Train.
type Options struct {
	Settings
	// MinCount drops the attributes that occur less often. Only Prepare reads it.
	MinCount int
	// Threads (all cores) does not change the model.
	Threads int
	// MaxMemory is the bytes that training may need. Zero means no limit.
	MaxMemory int64
	// From gives the starting weights, by attribute and label name.
	From *crf.Model
	// TokenError, if not nil, gives the error rate that Stop watches, in place of that on
	// the training data.
	TokenError func(*crf.Model) (float64, error)
	// Start is called before the first iteration, and may resume from a checkpoint.
	// Progress is called after each iteration. Either may be nil, and an error
	// from either ends the training.
	Start    func(*Trainer) error
	Progress func(*Trainer, Iteration) error
}

// Check reports a value that is out of range.
func (s Settings) Check() error {
	switch s = s.withDefaults(); {
	case s.ForItems():
		return s.checkItems()
	case !(min(s.Rho1, s.Rho2) >= 0 && max(s.Rho1, s.Rho2) <= 1e12):
		return errors.New("the penalties must be from 0 to 1e12")
	case !(s.Cost >= 1e-12 && s.Cost <= 1e12):
		return fmt.Errorf("the cost is %g, and must be from 1e-12 to 1e12", s.Cost)
	case !(s.Eta > 0 && s.Eta < math.Inf(1)):
		return fmt.Errorf("eta is %g, and must be above 0", s.Eta)
	case s.Algorithm != L2 && s.Algorithm != L1 && s.Algorithm != L1L2 && !s.Online():
		return fmt.Errorf("the algorithm is %q, and must be %s, %s, %s or %s", s.Algorithm, L2, L1, MIRA, SGD)
	case !(s.Stop.Epsilon >= 0) || min(s.Stop.Window, s.Stop.ObjectiveWindow) < 0 || max(s.Stop.Window, s.Stop.ObjectiveWindow) > 1e6:
		return errors.New("the stopping rule's epsilon must not be negative, and its windows must be from 0 to 1000000")
	case s.MaxIterations < 0:
		return fmt.Errorf("the number of iterations is %d, and must not be negative", s.MaxIterations)
	}
	return nil
}

func (s Settings) withDefaults() Settings {
	if s.Algorithm == LBFGS && s.MaxIterations == 0 { // as in CRFsuite
		s.MaxIterations = math.MaxInt32
	}
	if s.ForItems() {
		return s
	}
	if s.Algorithm == L1L2 { // Cost still guides the preconditioner and the head start
		s.Cost = 1 / min(max(0.05, s.Rho1, s.Rho2), 1e12)
	}
	s.Cost, s.Eta, s.Algorithm = cmp.Or(s.Cost, 1), cmp.Or(s.Eta, 1e-4), cmp.Or(s.Algorithm, L2)
	s.MaxIterations, s.Shrinking = cmp.Or(s.MaxIterations, 100_000), cmp.Or(s.Shrinking, 20)
	return s
}

// rho returns a template's penalty as Rho1 and Rho2.
func (s Settings) rho() (rho1, rho2 float64) {
	switch s.Algorithm {
	case L1:
		return 1 / s.Cost, 0
	case L1L2:
		return s.Rho1, s.Rho2
	}
	return 0, 1 / s.Cost
}

func (o Options) withDefaults() Options {
	o.Settings, o.MinCount = o.Settings.withDefaults(), max(o.MinCount, 1)
	o.Threads = min(cmp.Or(max(o.Threads, 0), runtime.GOMAXPROCS(0)), 1024)
	return o
}
