package fit_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"keymill/internal/crf/fit"
)

func TestHeadStartGoesMostOfTheWay(t *testing.T) {
	short, long := sequences(1000), make([][]string, 4)
	for _, columns := range short {
		for c := range long {
			long[c] = append(long[c], columns[c]...)
		}
	}
	for _, data := range [][][][]string{short, {long}} {
		for _, o := range []fit.Run{
			{Label: fourLabels}, {Label: twoLabels},
			{Label: fourLabels, Settings: fit.Settings{Algorithm: fit.L1}}, {Label: fourLabels, Settings: fit.Settings{Cost: 0.01}},
		} {
			_, log := train(t, files(data, 1), unigrams+"B", o)
			if best := last(log).Objective; log[1].Objective-best > 0.1*(log[0].Objective-best) {
				t.Errorf("%d sequences, %q, cost %g: from %v by %v to %v", len(data), o.Algorithm, o.Cost, log[0], log[1], last(log))
			}
		}
	}
}

// As in GROBID's tables, a label lasts for many tokens, and there are many rules.
func TestHeadStartDoesNotOvershootOnLongRunsOfOneLabel(t *testing.T) {
	r, template := rand.New(rand.NewPCG(1, 1)), "B\n"
	for rule := range 16 {
		template += fmt.Sprintf("U%d:%%x[%d,%d]\n", rule, rule/2-4, rule%2)
	}
	var data [][][]string
	for range 30 {
		columns := make([][]string, 3)
		for range 3 {
			label := r.IntN(4)
			for range 20 + r.IntN(300) {
				for c, cell := range []int{r.IntN(50) + 5*label, r.IntN(3), label} {
					columns[c] = append(columns[c], fmt.Sprint(cell))
				}
			}
		}
		data = append(data, columns)
	}
	_, log := train(t, files(data, 1), template, fit.Run{Label: 2})
	if best := last(log).Objective; log[1].Objective-best > 0.1*(log[0].Objective-best) {
		t.Errorf("from %v by %v to %v", log[0], log[1], last(log))
	}
}

// Each word has each label equally often, or nearly so. The optimum is then so close to
// zero that the noise of the head start leaves it higher than it began.
func TestObjectiveNeverRisesWhenTheHeadStartFails(t *testing.T) {
	a, b := [][]string{{"w"}, {"t"}, {"a"}}, [][]string{{"w"}, {"t"}, {"b"}}
	data := slices.Concat(slices.Repeat([][][]string{a}, 41), slices.Repeat([][][]string{b}, 40))
	_, log := train(t, files(data, 1), unigrams, fit.Run{Label: 2})
	if len(log) < 2 {
		t.Fatalf("took no step: %v", log)
	}
	for i := 1; i < len(log); i++ {
		if log[i].Objective > log[i-1].Objective {
			t.Errorf("rose from %v to %v", log[i-1], log[i])
		}
	}
}

func TestHeadStartReportsAShardThatCannotBeLoaded(t *testing.T) {
	o := fit.Run{Label: fourLabels}
	x, shards := prepare(files(sequences(30), 2), unigrams+"B", o)
	errGone, load, gone := errors.New("gone"), shards.Load, false
	shards.Load = func(i int) ([]byte, error) {
		if gone {
			return nil, errGone
		}
		return load(i)
	}
	o.Progress = func(*fit.Trainer, fit.Iteration) error {
		gone = true
		return nil
	}
	if _, err := fit.Train(t.Context(), x, 0, shards, o.Options()); !errors.Is(err, errGone) {
		t.Errorf("got %v", err)
	}
}
