package crf

import (
	"context"
	"fmt"
	"math"
	"runtime/debug"

	"keymill/internal/crf/fit"
	"keymill/internal/crf/index"
)

// Algorithm is a way to train. Start with LBFGS. The others take a step for each
// sequence, so they use one thread and hold all the sequences in memory.
type Algorithm string

// The algorithms, by python-crfsuite's names.
const (
	// LBFGS minimises the negative log-likelihood plus C1·|w|₁ plus C2·|w|².
	LBFGS Algorithm = "lbfgs"
	// L2SGD minimises the same without C1, by stochastic gradient descent.
	L2SGD Algorithm = "l2sgd"
	// AveragedPerceptron, PassiveAggressive and AROW learn from their mistakes alone.
	// They are quick, but their models' probabilities mean little.
	AveragedPerceptron Algorithm = "ap"
	PassiveAggressive  Algorithm = "pa"
	AROW               Algorithm = "arow"
)

// Options are the parameters of training. Start from [DefaultOptions], since a zero
// value means zero. An algorithm ignores the parameters of the others.
type Options struct {
	Algorithm Algorithm

	// A feature is a pair of an attribute and a label, or of two neighbouring labels,
	// that has a weight. By default these are the pairs that the data has.
	// AllPossibleStates and AllPossibleTransitions add the others. MinFreq drops a
	// feature whose values add up to less, so even at 0 it drops a negative sum.
	MinFreq                                   float64
	AllPossibleStates, AllPossibleTransitions bool

	// C1 (LBFGS) and C2 (LBFGS and L2SGD) weigh the penalties. C1 sets many weights
	// to zero, which makes the model small.
	C1, C2 float64
	// MaxIterations bounds the steps of LBFGS, and the passes of the others. As in
	// CRFsuite, LBFGS takes 0 for no limit.
	MaxIterations int
	// Epsilon ends LBFGS once |gradient| ≤ Epsilon·max(1, |w|). It ends the three
	// algorithms that learn from mistakes once a sequence's mean loss is below it.
	Epsilon float64
	// LBFGS and L2SGD end once the loss has fallen by a share of less than Delta
	// over Period iterations.
	Period int
	Delta  float64

	// NumMemories is how many past steps LBFGS keeps. More than 32 count as 32.
	NumMemories int
	// LineSearch is "MoreThuente", "Backtracking" or "StrongBacktracking". It is taken
	// for compatibility: all three give one backtracking search, which tries at most
	// MaxLineSearch points.
	LineSearch    string
	MaxLineSearch int

	// L2SGD chooses its first learning rate on CalibrationSamples sequences. From
	// CalibrationEta, it goes up and then down by a factor of CalibrationRate, until
	// CalibrationCandidates rates each way have helped or CalibrationMaxTrials were tried.
	CalibrationEta, CalibrationRate                                 float64
	CalibrationSamples, CalibrationCandidates, CalibrationMaxTrials int

	// PAType is PassiveAggressive's variant: 0 has no slack, 1 caps each step at C, and
	// 2 softens it by C. ErrorSensitive asks for a wider margin after more wrong labels,
	// and Averaging returns the mean of the weights over all steps.
	PAType                    int
	C                         float64
	ErrorSensitive, Averaging bool

	// Variance is the first variance of each of AROW's weights. The larger Gamma is,
	// the smaller the steps.
	Variance, Gamma float64

	// Threads is how many threads LBFGS uses, and 0 means all cores.
	Threads int
	// From, if not nil, gives the first weights. Features are matched by name.
	From *Model
	// Holdout, if not nil, is scored for Progress after each iteration.
	Holdout *Dataset
	// Progress, if not nil, is called after each iteration. Its error ends the training,
	// and Train returns it together with the model of that iteration.
	Progress func(Iteration) error
}

// DefaultOptions returns CRFsuite's defaults for an algorithm.
func DefaultOptions(algorithm Algorithm) Options {
	return Options{}.with(fit.ItemDefaults(string(algorithm)))
}

// Set sets one of the algorithm's parameters by its name in CRFsuite, such as "c1" or "feature.minfreq".
func (o *Options) Set(name, value string) error {
	s := o.settings()
	if err := s.Set(name + "=" + value); err != nil {
		return err
	}
	*o = o.with(s)
	return nil
}

// with returns o with the parameters of s.
func (o Options) with(s fit.Settings) Options {
	i := &s.Items
	return Options{
		Threads: o.Threads, From: o.From, Holdout: o.Holdout, Progress: o.Progress,
		MinFreq: i.MinFreq, AllPossibleStates: i.AllStates, AllPossibleTransitions: i.AllTransitions,
		Algorithm: Algorithm(s.Algorithm), C1: i.C1, C2: i.C2, MaxIterations: s.MaxIterations, Epsilon: i.Epsilon, Period: i.Period, Delta: i.Delta,
		NumMemories: i.NumMemories, LineSearch: i.LineSearch, MaxLineSearch: i.MaxLineSearch,
		CalibrationEta: i.CalibrationEta, CalibrationRate: i.CalibrationRate, CalibrationSamples: i.CalibrationSamples,
		CalibrationCandidates: i.CalibrationCandidates, CalibrationMaxTrials: i.CalibrationMaxTrials,
		PAType: i.PAType, C: i.C, ErrorSensitive: i.ErrorSensitive, Averaging: i.Averaging, Variance: i.Variance, Gamma: i.Gamma,
	}
}

func (o *Options) settings() fit.Settings {
	return fit.Settings{Algorithm: string(o.Algorithm), MaxIterations: o.MaxIterations, Items: fit.ItemSettings{
		Selection: index.Selection{MinFreq: o.MinFreq, AllStates: o.AllPossibleStates, AllTransitions: o.AllPossibleTransitions},
		C1:        o.C1, C2: o.C2, Epsilon: o.Epsilon, Period: o.Period, Delta: o.Delta,
		NumMemories: o.NumMemories, LineSearch: o.LineSearch, MaxLineSearch: o.MaxLineSearch,
		CalibrationEta: o.CalibrationEta, CalibrationRate: o.CalibrationRate, CalibrationSamples: o.CalibrationSamples,
		CalibrationCandidates: o.CalibrationCandidates, CalibrationMaxTrials: o.CalibrationMaxTrials,
		PAType: o.PAType, C: o.C, ErrorSensitive: o.ErrorSensitive, Averaging: o.Averaging, Variance: o.Variance, Gamma: o.Gamma,
	}}
}

// Check reports a parameter that is out of range, by its name in CRFsuite. Train calls it.
func (o *Options) Check() error {
	s := o.settings()
	if !s.ForItems() {
		return fmt.Errorf("the algorithm is %q, and must be %s, %s, %s, %s or %s", o.Algorithm, LBFGS, L2SGD, AveragedPerceptron, PassiveAggressive, AROW)
	}
	return s.Check()
}

// Iteration describes a step of LBFGS, or a pass of another algorithm.
type Iteration struct {
	// Number counts from 1.
	Number int
	// Loss is what the algorithm minimises, with its penalties.
	Loss float64
	// Features is the number of weights, and ActiveFeatures of those that are not zero.
	Features, ActiveFeatures int
	// FeatureNorm is the length of the weights.
	FeatureNorm float64
	// ErrorNorm is the length of LBFGS's gradient, and LineSearchTrials the number of
	// points that it tried.
	ErrorNorm        float64
	LineSearchTrials int
	// LineSearchStep is the accepted point's share of LBFGS's full step.
	LineSearchStep float64
	// LearningRate is that of L2SGD's last step.
	LearningRate float64
	// Holdout is the model's score on Options.Holdout, or nil without one.
	Holdout *Score
}

// Train fits a model to the data. The same data and options give the same model, on
// any number of threads and on any processor. It stops soon after ctx is done.
//
// If the program has a memory limit, such as GOMEMLIMIT, Train refuses a model that
// would not fit, and LBFGS keeps the sequences past half of the limit in a temporary file.
func Train(ctx context.Context, data *Dataset, o Options) (*Model, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	options := fit.Options{Settings: o.settings(), Threads: o.Threads}
	if limit := debug.SetMemoryLimit(-1); limit < math.MaxInt64 {
		options.MaxMemory = limit
	}
	if o.From != nil {
		options.From = o.From.model
	}
	var stopped *Model
	if o.Progress != nil {
		options.Progress = func(trainer *fit.Trainer, it fit.Iteration) error {
			err := o.report(trainer, it)
			if err != nil {
				if model, modelErr := trainer.Model(); modelErr == nil {
					stopped = &Model{model}
				}
			}
			return err
		}
	}
	x, err := data.data.Index(options.Items.Selection, options.Online())
	if err != nil {
		return nil, err
	}
	model, err := fit.Train(ctx, x, 0, fit.ItemData(x), options)
	if err != nil {
		return stopped, err
	}
	return &Model{model}, nil
}

func (o *Options) report(trainer *fit.Trainer, from fit.Iteration) error {
	it := Iteration{
		Number: from.Number, Loss: from.Objective, ActiveFeatures: from.Active, FeatureNorm: from.Norm,
		ErrorNorm: from.GradientNorm, LineSearchTrials: from.Trials,
	}
	if o.Algorithm == LBFGS {
		it.LineSearchStep = from.Rate
	} else {
		it.LearningRate = from.Rate
	}
	_, it.Features = trainer.Size()
	if o.Holdout != nil {
		model, err := trainer.Model()
		if err != nil {
			return err
		}
		score, err := (&Model{model}).Evaluate(o.Holdout)
		if err != nil {
			return err
		}
		it.Holdout = &score
	}
	return o.Progress(it)
}
