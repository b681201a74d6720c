package fit

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"keymill/internal/crf/index"
)

// The algorithms for items, by python-crfsuite's names.
const (
	LBFGS              = "lbfgs"
	L2SGD              = "l2sgd"
	AveragedPerceptron = "ap"
	PassiveAggressive  = "pa"
	AROW               = "arow"
)

// ItemSettings are CRFsuite's parameters. The public package crf documents each.
// A zero value means zero: start from ItemDefaults.
type ItemSettings struct {
	index.Selection
	C1, C2, Epsilon, Delta             float64
	NumMemories, Period, MaxLineSearch int
	LineSearch                         string

	CalibrationEta, CalibrationRate                                 float64
	CalibrationSamples, CalibrationCandidates, CalibrationMaxTrials int

	PAType                    int
	C                         float64
	ErrorSensitive, Averaging bool

	Variance, Gamma float64
}

// ItemDefaults returns CRFsuite's defaults for an algorithm, which may have its long name and any letter case.
func ItemDefaults(algorithm string) Settings {
	algorithm = strings.NewReplacer("averaged-perceptron", AveragedPerceptron, "passive-aggressive", PassiveAggressive).Replace(strings.ToLower(algorithm))
	s := Settings{Algorithm: algorithm, MaxIterations: 100, Items: ItemSettings{
		C2: 1, NumMemories: 6, Period: 10, LineSearch: "MoreThuente", MaxLineSearch: 20,
		CalibrationEta: 0.1, CalibrationRate: 2, CalibrationSamples: 1000, CalibrationCandidates: 10, CalibrationMaxTrials: 20,
		PAType: 1, C: 1, ErrorSensitive: true, Averaging: true, Variance: 1, Gamma: 1,
	}}
	switch algorithm {
	case LBFGS:
		s.MaxIterations, s.Items.Epsilon, s.Items.Delta = math.MaxInt32, 1e-5, 1e-5
	case L2SGD:
		s.MaxIterations, s.Items.Delta = 1000, 1e-6
	}
	return s
}

// ForItems reports whether the algorithm is one of CRFsuite's.
func (s Settings) ForItems() bool {
	return slices.Contains([]string{LBFGS, L2SGD, AveragedPerceptron, PassiveAggressive, AROW}, s.Algorithm)
}

// Parameter is one of CRFsuite's parameters.
type Parameter struct {
	// Name is CRFsuite's.
	Name string
	// Value points to a float64, int, bool or string.
	Value any
	// A number must be from least to most.
	least, most float64
}

// Parameters lists those that the algorithm reads.
func (s *Settings) Parameters() []Parameter {
	const tiny, large, many = 1e-12, 1e12, math.MaxInt32
	i := &s.Items
	c2, epsilon := Parameter{"c2", &i.C2, 0, large}, Parameter{"epsilon", &i.Epsilon, 0, large}
	period, delta := Parameter{"period", &i.Period, 0, 1e6}, Parameter{"delta", &i.Delta, 0, large}
	common := []Parameter{
		{"feature.minfreq", &i.MinFreq, math.Inf(-1), math.Inf(1)},
		{Name: "feature.possible_states", Value: &i.AllStates},
		{Name: "feature.possible_transitions", Value: &i.AllTransitions},
		{"max_iterations", &s.MaxIterations, 0, math.MaxInt64},
	}
	return append(common, map[string][]Parameter{
		LBFGS: {
			{"c1", &i.C1, 0, large}, c2, epsilon, period, delta, {"num_memories", &i.NumMemories, 1, many},
			{Name: "linesearch", Value: &i.LineSearch}, {"max_linesearch", &i.MaxLineSearch, 1, many},
		},
		L2SGD: {
			c2, period, delta, {"calibration.eta", &i.CalibrationEta, tiny, large}, {"calibration.rate", &i.CalibrationRate, tiny, large},
			{"calibration.samples", &i.CalibrationSamples, 1, many}, {"calibration.candidates", &i.CalibrationCandidates, 1, many},
			{"calibration.max_trials", &i.CalibrationMaxTrials, 1, many},
		},
		AveragedPerceptron: {epsilon},
		PassiveAggressive: {
			{"type", &i.PAType, 0, 2}, {"c", &i.C, 0, large}, epsilon,
			{Name: "error_sensitive", Value: &i.ErrorSensitive}, {Name: "averaging", Value: &i.Averaging},
		},
		AROW: {{"variance", &i.Variance, tiny, large}, {"gamma", &i.Gamma, tiny, large}, epsilon},
	}[s.Algorithm]...)
}

// Set sets one of the algorithm's Parameters from NAME=VALUE.
func (s *Settings) Set(assignment string) (err error) {
	name, text, _ := strings.Cut(assignment, "=")
	var names []string
	for _, p := range s.Parameters() {
		if names = append(names, p.Name); p.Name != name {
			continue
		}
		kind := "a number"
		switch value := p.Value.(type) {
		case *float64:
			*value, err = strconv.ParseFloat(text, 64)
		case *int:
			kind = "a whole number"
			*value, err = strconv.Atoi(text)
		case *bool:
			kind = "0 or 1"
			*value, err = strconv.ParseBool(text)
		case *string:
			*value = text
		}
		if err != nil {
			return fmt.Errorf("%s is %q, and must be %s", name, text, kind)
		}
		return nil
	}
	return fmt.Errorf("%s has no parameter %q, but has %s", s.Algorithm, name, strings.Join(names, ", "))
}

func (s Settings) checkItems() error {
	for _, p := range s.Parameters() {
		number := p.least
		switch value := p.Value.(type) {
		case *float64:
			number = *value
		case *int:
			number = float64(*value)
		case *string:
			if names := []string{"MoreThuente", "Backtracking", "StrongBacktracking"}; !slices.Contains(names, *value) {
				return fmt.Errorf("%s is %q, and must be one of %q", p.Name, *value, names)
			}
		}
		if !(number >= p.least && number <= p.most) {
			return fmt.Errorf("%s is %g, and must be from %g to %g", p.Name, number, p.least, p.most)
		}
	}
	return nil
}

// plateau is CRFsuite's stopping rule. It holds the objectives of the last few iterations.
type plateau []float64

// reached reports whether the objective fell by a share of less than delta over
// as many iterations as the plateau holds.
func (p plateau) reached(number int, objective, delta float64) bool {
	if len(p) == 0 {
		return false
	}
	before := p[number%len(p)]
	p[number%len(p)] = objective
	return number >= len(p) && before-objective < float64(delta*objective)
}
