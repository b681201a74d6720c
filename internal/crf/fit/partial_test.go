package fit_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	"keymill/internal/crf"
	"keymill/internal/crf/fit"
	"keymill/internal/crf/index"
)

// hideLabels makes most tokens of the label "3" unknown, or else gives them the label "0".
func hideLabels(as string) [][][]string {
	data, seen := sequences(300), 0
	for _, columns := range data {
		for t, label := range columns[fourLabels] {
			if label == "3" {
				if seen++; seen%4 != 0 {
					columns[fourLabels][t] = as
				}
			}
		}
	}
	return data
}

func TestPartlyLabelledTraining(t *testing.T) {
	accuracy := func(m *crf.Model) float64 {
		var score crf.Score
		must(0, score.AddFile(m, "gold", bytes.NewReader(files(sequences(300), 1)[0]), fourLabels))
		return score.Accuracy()
	}
	o := fit.Run{Label: fourLabels, Threads: 1}
	wrong, _ := train(t, files(hideLabels("0"), 1), unigrams+"B", o)
	for _, hidden := range []string{crf.AnyLabel, crf.OneOf("0", "3")} {
		model, _ := train(t, files(hideLabels(hidden), 1), unigrams+"B", o)
		if got := accuracy(model); got < accuracy(wrong)+0.05 || !slices.Equal(model.Labels, wrong.Labels) {
			t.Errorf("%q: accuracy %g with the labels %q, and %g after training on wrong labels", hidden, got, model.Labels, accuracy(wrong))
		}
		x, data := prepare(files(hideLabels(hidden), 3), unigrams+"B", o)
		if !bytes.Equal(must(fit.Train(t.Context(), x, 0, remote(data, 0), fit.Options{Threads: 2})).Marshal(), model.Marshal()) {
			t.Errorf("%q: workers give another model", hidden)
		}
	}
}

func TestLiteralLabelsAreNeverSets(t *testing.T) {
	spec := index.Spec{Template: parse(unigrams), Features: 2, Labels: []int{fourLabels}, Literal: true}
	x, _, err := fit.Prepare(t.Context(), files(hideLabels(crf.AnyLabel), 1), spec, fit.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if x = must(index.Unmarshal(x.Marshal())); !x.Literal || !slices.Contains(x.LabelNames[0], crf.AnyLabel) {
		t.Errorf("the labels are %q", x.LabelNames[0])
	}
}

// See TestModelHasTheSameBitsEverywhere.
func TestPartlyLabelledModelWithBothPenaltiesHasTheSameBitsEverywhere(t *testing.T) {
	const want = "v6 2573c441f9d73688"
	model, _ := train(t, files(hideLabels(crf.OneOf("0", "3"))[:40], 1), unigrams+"B", fit.Run{Label: fourLabels, Settings: fit.WapitiDefaults()})
	if got := fmt.Sprintf("v%d %.8x", fit.Version, sha256.Sum256(fmt.Append(nil, model.Weights()))); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
