package main

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"keymill/internal/crf/fit"
	"keymill/internal/pipeline"
)

const algorithms = "CRF-L2, CRF-L1, MIRA or SGD"

// spellAlgorithm returns the trainers' name for a value of -a.
func spellAlgorithm(name string) string {
	if strings.EqualFold(name, "CRF") {
		return fit.L2
	}
	return strings.ToUpper(name)
}

// checkLearner refuses values out of range. Zero values pass: they stand for defaults.
func checkLearner(l pipeline.Learner, minCount int) error {
	if lower := (fit.Settings{Algorithm: strings.ToLower(l.Algorithm)}); lower.ForItems() {
		return usagef("the algorithm (-a) %s is for learn --items: with a template it must be %s", lower.Algorithm, algorithms)
	}
	if minCount < 0 {
		return usagef("the cutoff (-f) is %d, and must not be negative", minCount)
	}
	return usage(l.Check())
}

// refuseZero refuses numeric flags that were given as 0, which would silently
// mean their default.
func refuseZero(flags *pflag.FlagSet, names ...string) error {
	for _, name := range names {
		if f := flags.Lookup(name); f.Changed && f.Value.String() == "0" {
			return usagef("--%s must be above 0", name)
		}
	}
	return nil
}

const itemAlgorithms = "lbfgs, l2sgd, ap, pa or arow"

// itemFlags are the flags of learn that stand for one of CRFsuite's parameters.
var itemFlags = [][2]string{{"c1", "c1"}, {"c2", "c2"}, {"freq", "feature.minfreq"}, {"maxiter", "max_iterations"}}

// itemSettings returns CRFsuite's defaults, changed by the flags and then by each NAME=VALUE.
func itemSettings(flags *pflag.FlagSet, algorithm string, assignments []string) (fit.Settings, error) {
	for _, name := range []string{"cost", "eta", "shrinking-size", "textmodel", "convert"} {
		if flags.Changed(name) {
			return fit.Settings{}, usagef("--%s does not go with --items, which takes --c1, --c2 and --set", name)
		}
	}
	if !flags.Changed("algorithm") {
		algorithm = fit.LBFGS
	}
	s := fit.ItemDefaults(algorithm)
	if !s.ForItems() {
		return s, usagef("with --items, the algorithm (-a) must be %s, and not %q", itemAlgorithms, algorithm)
	}
	for _, f := range itemFlags {
		if flags.Changed(f[0]) {
			assignments = slices.Insert(assignments, 0, f[1]+"="+flags.Lookup(f[0]).Value.String())
		}
	}
	for _, assignment := range assignments {
		if err := s.Set(assignment); err != nil {
			return s, usage(err)
		}
	}
	return s, usage(s.Check())
}
