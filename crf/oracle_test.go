//go:build integration

package crf_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"keymill/crf"
)

type parameters = map[string]any

type question struct {
	Algorithm  crf.Algorithm
	Parameters parameters
	Sequences  []crf.Sequence
	Model      string
}

type answer struct {
	Loss      float64
	Features  int
	Tags      [][]string
	Marginals [][][]float64
}

// ask runs python-crfsuite.
func ask(t *testing.T, verb string, q question) (a answer) {
	t.Helper()
	cmd := exec.Command("python3", "testdata/oracle.py", verb)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(must(json.Marshal(q))), os.Stderr
	if err := json.Unmarshal(must(cmd.Output()), &a); err != nil {
		t.Fatal(err)
	}
	return a
}

func pairs(m *crf.Model) (all []string) {
	for f := range m.StateFeatures() {
		all = append(all, f.From+" for "+f.Label)
	}
	for f := range m.Transitions() {
		all = append(all, f.From+" then "+f.Label)
	}
	return slices.Sorted(slices.Values(all))
}

// checkTagging tags with one model file here and in python-crfsuite.
func checkTagging(t *testing.T, file string, sequences []crf.Sequence) {
	t.Helper()
	model, want := must(crf.ReadModel(must(os.ReadFile(file)))), ask(t, "tag", question{Sequences: sequences, Model: file})
	if got := len(pairs(model)); got != want.Features {
		t.Errorf("%s has %d weights, but CRFsuite finds %d", file, got, want.Features)
	}
	tagger := model.NewTagger()
	for i, s := range sequences {
		if must(0, tagger.Set(s)); !slices.Equal(tagger.Tags(), want.Tags[i]) {
			t.Fatalf("%s: got %v, want %v", file, tagger.Tags(), want.Tags[i])
		}
		for token, marginals := range want.Marginals[i] {
			for label, p := range marginals {
				if got := tagger.Marginal(token, label); !(math.Abs(got-p) < 1e-4) {
					t.Fatalf("%s: a marginal is %g, want %g", file, got, p)
				}
			}
		}
	}
}

func TestLBFGSReachesTheModelOfCRFsuite(t *testing.T) {
	for _, c := range []struct {
		labels     int
		parameters parameters
		change     func(*crf.Options)
	}{
		{12, parameters{}, func(*crf.Options) {}},
		{2, parameters{}, func(*crf.Options) {}},
		{12, parameters{"c1": 0.3, "c2": 0.1}, func(o *crf.Options) { o.C1, o.C2 = 0.3, 0.1 }},
		{2, parameters{"c1": 0.3, "c2": 0.1}, func(o *crf.Options) { o.C1, o.C2 = 0.3, 0.1 }},
		{5, parameters{"c1": 1, "c2": 0}, func(o *crf.Options) { o.C1, o.C2 = 1, 0 }},
		{5, parameters{"feature.minfreq": 3}, func(o *crf.Options) { o.MinFreq = 3 }},
		{5, parameters{"feature.minfreq": -1e9}, func(o *crf.Options) { o.MinFreq = -1e9 }},
		{12, parameters{"feature.possible_states": true}, func(o *crf.Options) { o.AllPossibleStates = true }},
		{12, parameters{"feature.possible_transitions": true}, func(o *crf.Options) { o.AllPossibleTransitions = true }},
	} {
		t.Run(fmt.Sprint(c.labels, c.parameters), func(t *testing.T) {
			sequences, ours, theirs := randomSequences(1, 150, c.labels), filepath.Join(t.TempDir(), "ours"), filepath.Join(t.TempDir(), "theirs")
			o := crf.DefaultOptions(crf.LBFGS)
			c.change(&o)
			model, log := train(t, sequences, o)
			want := ask(t, "train", question{crf.LBFGS, c.parameters, sequences, theirs})
			got, tolerance := log[len(log)-1], 1e-4
			if o.C1 > 0 {
				tolerance = 1e-3
			} else if !slices.Equal(pairs(model), pairs(must(crf.ReadModel(must(os.ReadFile(theirs)))))) {
				t.Error("the models have other features")
			}
			t.Logf("%+v, and CRFsuite has %g", got, want.Loss)
			if got.Features != want.Features || math.Abs(got.Loss/want.Loss-1) > tolerance {
				t.Errorf("got %+v, want the loss %g with %d features", got, want.Loss, want.Features)
			}
			must(0, os.WriteFile(ours, must(model.MarshalBinary()), 0o600))
			checkTagging(t, ours, randomSequences(2, 30, c.labels))
			checkTagging(t, theirs, randomSequences(2, 30, c.labels))
		})
	}
}

// With one sequence there is nothing to shuffle, so the steps are CRFsuite's own.
func TestMarginAlgorithmsTakeTheStepsOfCRFsuite(t *testing.T) {
	sequences := []crf.Sequence{slices.Concat(randomSequences(3, 12, 4)...)}
	for _, c := range []struct {
		algorithm  crf.Algorithm
		parameters parameters
		change     func(*crf.Options)
	}{
		{crf.AveragedPerceptron, parameters{}, func(*crf.Options) {}},
		{crf.PassiveAggressive, parameters{"c": 0.001}, func(o *crf.Options) { o.C = 0.001 }},
		{crf.PassiveAggressive, parameters{"type": 0, "averaging": false}, func(o *crf.Options) { o.PAType, o.Averaging = 0, false }},
		{crf.PassiveAggressive, parameters{"type": 2, "c": 0.01, "error_sensitive": false}, func(o *crf.Options) { o.PAType, o.C, o.ErrorSensitive = 2, 0.01, false }},
		{crf.AROW, parameters{"variance": 0.5, "gamma": 2}, func(o *crf.Options) { o.Variance, o.Gamma = 0.5, 2 }},
	} {
		o, file := crf.DefaultOptions(c.algorithm), filepath.Join(t.TempDir(), "theirs")
		c.change(&o)
		o.MaxIterations, c.parameters["max_iterations"] = 5, 5
		model, log := train(t, sequences, o)
		want := ask(t, "train", question{c.algorithm, c.parameters, sequences, file})
		if got := log[4].Loss; math.Abs(got/want.Loss-1) > 1e-3 {
			t.Errorf("%s %v: the loss is %g, want %g", c.algorithm, c.parameters, got, want.Loss)
		}
		ours := weights(model)
		for feature, w := range weights(must(crf.ReadModel(must(os.ReadFile(file))))) {
			if math.Abs(ours[feature]-w) > 1e-3*math.Abs(w)+1e-5 {
				t.Fatalf("%s %v: %v is %g, want %g", c.algorithm, c.parameters, feature, ours[feature], w)
			}
		}
	}
}

func TestL2SGDEndsAsLowAsThatOfCRFsuite(t *testing.T) {
	sequences, o := randomSequences(1, 150, 5), crf.DefaultOptions(crf.L2SGD)
	o.MaxIterations = 60
	_, log := train(t, sequences, o)
	want := ask(t, "train", question{crf.L2SGD, parameters{"max_iterations": 60}, sequences, filepath.Join(t.TempDir(), "theirs")})
	if got := log[len(log)-1]; math.Abs(got.Loss/want.Loss-1) > 0.03 {
		t.Errorf("got %+v, want the loss %g", got, want.Loss)
	}
}
