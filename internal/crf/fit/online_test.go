package fit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"keymill/internal/crf"
	"keymill/internal/crf/crftest"
)

const testTemplate = "U0:%x[0,0]\nU1:%x[-1,0]\nB\nB1:%x[0,0]\n"

// noisyCorpus has short sequences whose label mostly follows from the word.
func noisyCorpus(sequences int, noise float64) string {
	rng := rand.New(rand.NewPCG(1, 1))
	var b strings.Builder
	for range sequences {
		for range 1 + rng.IntN(4) {
			word := rng.IntN(6)
			label := word % 3
			if rng.Float64() < noise {
				label = rng.IntN(3)
			}
			fmt.Fprintf(&b, "w%d %c\n", word, "ZAM"[label])
		}
		b.WriteString("\n")
	}
	return b.String()
}

func tryTraining(ctx context.Context, source string, o Run, files ...string) (*crf.Model, []Iteration, error) {
	template, err := crf.ParseTemplate("t", []byte(source))
	if err != nil {
		return nil, nil, err
	}
	var data [][]byte
	for _, file := range files {
		data = append(data, []byte(file))
	}
	var log []Iteration
	o.Features, o.Label, o.Progress = 1, 1, func(_ *Trainer, it Iteration) error {
		log = append(log, it)
		return nil
	}
	m, err := Local(ctx, data, template, o)
	return m, log, err
}

func train(t *testing.T, source string, o Run, files ...string) (*crf.Model, []Iteration) {
	t.Helper()
	m, log, err := tryTraining(t.Context(), source, o, files...)
	if err != nil {
		t.Fatal(err)
	}
	return m, log
}

// gradient returns the L2 objective's gradient, by enumerating every labelling.
func gradient(m *crf.Model, file string, cost float64) map[string][]float64 {
	rows, g, n := crftest.Rows(m), map[string][]float64{}, len(m.Labels)
	for attribute, row := range rows {
		for _, w := range row {
			g[attribute] = append(g[attribute], float64(w)/cost)
		}
	}
	r := crf.NewReader("f", strings.NewReader(file))
	for s, err := r.Read(); err == nil; s, err = r.Read() {
		// A labelling is a number in base n.
		visit := func(labelling int, f func(attribute string, index int)) {
			for token, previous := 0, 0; token < s.Len(); token, previous, labelling = token+1, labelling%n, labelling/n {
				for _, rule := range m.Template.Rules {
					if attribute := crftest.Attribute(rule, s.Columns, token); !rule.Bigram {
						f(attribute, labelling%n)
					} else if token > 0 {
						f(attribute, previous*n+labelling%n)
					}
				}
			}
		}
		gold, labellings := 0, 1
		for _, label := range s.Columns[1] {
			gold += labellings * slices.Index(m.Labels, label)
			labellings *= n
		}
		visit(gold, func(attribute string, index int) { g[attribute][index]-- })
		scores, z := make([]float64, labellings), 0.0
		for l := range scores {
			visit(l, func(attribute string, index int) { scores[l] += float64(rows[attribute][index]) })
			z += math.Exp(scores[l])
		}
		for l, score := range scores {
			visit(l, func(attribute string, index int) { g[attribute][index] += math.Exp(score) / z })
		}
	}
	return g
}

func TestSGDReachesTheL2Optimum(t *testing.T) {
	file := noisyCorpus(30, 0.3)
	other, _ := train(t, "U0:%x[0,0]\nU2:%x[1,0]\nB", Run{Settings: Settings{Algorithm: MIRA, MaxIterations: 3}}, "w0 Q\nw1 Z\nw2 A\n")
	for _, from := range []*crf.Model{nil, other} {
		m, _ := train(t, testTemplate, Run{Settings: Settings{Algorithm: SGD, Cost: 0.5, Eta: 1e-12, MaxIterations: 300}, From: from}, file)
		for attribute, row := range gradient(m, file, 0.5) {
			if worst := max(slices.Max(row), -slices.Min(row)); !(worst < 0.02) {
				t.Errorf("the gradient of %s is %.3f", attribute, row)
			}
		}
	}
}

func TestSGDStopsByEta(t *testing.T) {
	_, log := train(t, testTemplate, Run{Settings: Settings{Algorithm: SGD, Eta: 0.01}}, noisyCorpus(30, 0.3))
	for i, it := range log[len(log)-4:] {
		if (it.Diff < 0.01) != (i > 0) {
			t.Errorf("%d passes from the end: %v", 3-i, it)
		}
	}
}

// With no weights the first label wins, so "b Y" is wrong. Its direction is +1 for
// (b, Y) and -1 for (b, X), of squared length 2, and it has 1 error: the step is 1/2.
func TestMIRATakesCRFPPsSteps(t *testing.T) {
	for cost, want := range map[float64][]string{
		1: {
			"iter=0 terr=0.50000 serr=0.50000 act=2 uact=0 obj=0.50000 kkt=1.00000",
			"iter=1 terr=0.00000 serr=0.00000 act=1 uact=0 obj=0.50000 kkt=0.00000",
			"iter=2 terr=0.00000 serr=0.00000 act=2 uact=0 obj=0.50000 kkt=0.00000",
		},
		0.25: {
			"iter=0 terr=0.50000 serr=0.50000 act=2 uact=1 obj=0.12500 kkt=0.00000",
			"iter=1 terr=0.00000 serr=0.00000 act=2 uact=0 obj=0.12500 kkt=0.00000",
		},
	} {
		m, log := train(t, "U%x[0,0]", Run{Settings: Settings{Algorithm: MIRA, Cost: cost, Shrinking: 1}}, "a X\n\nb Y\n")
		if fmt.Sprint(log) != fmt.Sprint(want) {
			t.Errorf("C=%v: got %v, want %v", cost, log, want)
		}
		if step := float32(min(cost, 0.5)); !slices.Equal(m.Weights(), []float32{0, 0, -step, step}) {
			t.Errorf("C=%v: got the weights %v", cost, m.Weights())
		}
	}
}

func TestMIRASeparatesWhatCanBeSeparated(t *testing.T) {
	file := noisyCorpus(60, 0)
	m, _ := train(t, testTemplate, Run{Settings: Settings{Algorithm: MIRA}}, file)
	var s crf.Score
	if err := s.AddFile(m, "f", strings.NewReader(file), 1); err != nil || s.Accuracy() != 1 {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestMIRAEndsOnDataThatContradictsItself(t *testing.T) {
	// In the second file, the rare word leaves no weight to tell its labels apart.
	for _, file := range []string{"a X\n\na Y\n\na X\na Y\n", "a X\na X\n\nrare Y\n"} {
		_, log := train(t, "U%x[0,0]", Run{Settings: Settings{Algorithm: MIRA, MaxIterations: 1000}, MinCount: 2}, file)
		if last := log[len(log)-1]; len(log) == 1000 || last.TokenError == 0 || !(last.Objective < 10) {
			t.Errorf("it ended with %v", last)
		}
	}
}

func TestTheModelDoesNotDependOnHowTheFileWasCutOrSaved(t *testing.T) {
	file := noisyCorpus(40, 0.2)
	first, second, _ := strings.Cut(file, "\n\n")
	for _, algorithm := range []string{MIRA, SGD} {
		o := Run{Settings: Settings{Algorithm: algorithm, MaxIterations: 5}}
		whole, _ := train(t, testTemplate, o, file)
		cut, _ := train(t, testTemplate, o, "\ufeff"+first, "", strings.ReplaceAll(second, "\n", " \r\n"))
		if !bytes.Equal(whole.Marshal(), cut.Marshal()) {
			t.Errorf("%s gave two models", algorithm)
		}
	}
}

func TestRareAttributesAreDropped(t *testing.T) {
	m, _ := train(t, "U%x[0,0]\nB%x[0,0]", Run{Settings: Settings{Algorithm: MIRA}, MinCount: 2}, "c X\na Y\nb X\n\nb X\na Y\n")
	if !slices.Equal(m.Attributes, []string{"Ua", "Ba", "Ub"}) {
		t.Errorf("got %q", m.Attributes)
	}
}

func TestMIRAStartsFromAnEarlierModel(t *testing.T) {
	file := noisyCorpus(60, 0)
	cold, _ := train(t, testTemplate, Run{Settings: Settings{Algorithm: MIRA}}, file)
	if _, log := train(t, testTemplate, Run{Settings: Settings{Algorithm: MIRA}, From: cold}, file); log[0].TokenError != 0 {
		t.Errorf("the warm start began with %v", log[0])
	}
}

func TestOneSequenceOf100000Tokens(t *testing.T) {
	file := strings.Repeat("a X\nb Y\nb X\nc Y\n", 25_000)
	for _, algorithm := range []string{MIRA, SGD} {
		_, log := train(t, "U%x[0,0]", Run{Settings: Settings{Algorithm: algorithm, MaxIterations: 2}}, file)
		if last := log[1]; math.IsNaN(last.Objective) || math.IsInf(last.Objective, 0) || last.TokenError > 0.25 {
			t.Errorf("%s: %v", algorithm, last)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		o          Run
		file, want string
	}{
		{Run{Settings: Settings{Algorithm: "CRF"}}, "a X\nb Y\n", "the algorithm is"},
		{Run{Settings: Settings{Algorithm: SGD}}, "", "is empty"},
		{Run{Settings: Settings{Algorithm: SGD}}, "a X\n", "two labels or more"},
		{Run{Settings: Settings{Algorithm: SGD}}, "\na\n", "column file 1:2: "},
		{Run{Settings: Settings{Algorithm: SGD}, MinCount: 9}, "a X\nb Y\n", "lower the cutoff"},
		{Run{Settings: Settings{Algorithm: MIRA}, MaxMemory: 100}, "a X\nb Y\nc Y\n", `largest templates: "B1:%x[0,0]" (line 4, 8 weights), "U0`},
	} {
		if _, _, err := tryTraining(t.Context(), testTemplate, c.o, c.file); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestCancellingStopsTraining(t *testing.T) {
	template, err := crf.ParseTemplate("t", []byte(testTemplate))
	if err != nil {
		t.Fatal(err)
	}
	for _, algorithm := range []string{MIRA, SGD} {
		ctx, cancel := context.WithCancel(t.Context())
		o := Run{Settings: Settings{Algorithm: algorithm}, Features: 1, Label: 1}
		o.Progress = func(*Trainer, Iteration) error {
			cancel()
			return nil
		}
		if _, err := Local(ctx, [][]byte{[]byte(noisyCorpus(20, 0.3))}, template, o); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", algorithm, err)
		}
		cancel()
	}
}
