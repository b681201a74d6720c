//go:build integration

package fit_test

import (
	"math"
	"os"
	"testing"

	"keymill/internal/crf"
	"keymill/internal/crf/fit"
	"keymill/internal/testenv"
)

func readData(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(testenv.Data(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// The figures are CRF++ 0.59's on the same file with -e 1e-9.
func TestReachesTheOptimumOfCRFPlusPlus(t *testing.T) {
	const small, chunking = "crfpp-reference/small.template", "conll2000/chunking.template"
	for _, row := range []struct {
		template         string
		options          fit.Run
		features, active int
		objective        float64
	}{
		{small, fit.Run{}, 50405, 50405, 816.85567},
		{small, fit.Run{Settings: fit.Settings{Cost: 4}, MinCount: 3}, 23834, 23834, 440.81006},
		{small, fit.Run{Settings: fit.Settings{Algorithm: fit.L1}}, 50405, 526, 1198.14536},
		{chunking, fit.Run{}, 364922, 364922, 487.70428},
	} {
		template, err := crf.ParseTemplate(row.template, readData(t, row.template))
		if err != nil {
			t.Fatal(err)
		}
		var log []fit.Iteration
		o := row.options
		o.Features, o.Label, o.Eta, o.Progress = 2, 2, 1e-9, record(&log)
		model, err := fit.Local(t.Context(), [][]byte{readData(t, "crfpp-reference/train.txt")}, template, o)
		if err != nil {
			t.Fatal(err)
		}
		first, last := log[0], log[len(log)-1]
		t.Log(model.Size(), last)
		// The L1 optimum is not unique, so its count of weights is only close.
		if model.Size() != row.features || math.Abs(first.Objective/12834.45645-1) > 1e-6 ||
			math.Abs(last.Objective/row.objective-1) > 1e-4 || math.Abs(float64(last.Active)/float64(row.active)-1) > 0.05 {
			t.Errorf("%+v: got %d features, from %v to %v", row, model.Size(), first, last)
		}
	}
}

// The optimum is 7705.30, so 7713 is within 0.1% of it.
func TestDefaultsEndNearTheOptimumOfCoNLL2000(t *testing.T) {
	var log []fit.Iteration
	o := fit.Run{Features: 2, Label: 2, Threads: 1, Progress: record(&log)}
	model, err := fit.Local(t.Context(), [][]byte{readData(t, "conll2000/train.txt")}, parse(string(readData(t, "conll2000/chunking.template"))), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Log(last(log))
	if end := last(log); model.Size() != 7448606 || end.Objective > 7713 || end.Objective < 7705.2 || end.Number > 45 {
		t.Errorf("got %d features, and %v", model.Size(), end)
	}
}
