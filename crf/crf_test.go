package crf_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"keymill/crf"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var algorithms = []crf.Algorithm{crf.LBFGS, crf.L2SGD, crf.AveragedPerceptron, crf.PassiveAggressive, crf.AROW}

// randomSequences have every kind of attribute: common and rare, with values of 1,
// of 0, negative and large, on every token and on few, and given twice.
func randomSequences(seed uint64, n, labels int) (all []crf.Sequence) {
	r := rand.New(rand.NewPCG(seed, 1))
	for range n {
		var s crf.Sequence
		label := r.IntN(labels)
		for range 1 + r.IntN(12) {
			label = (label + r.IntN(3)) % labels
			token := crf.Token{Label: fmt.Sprint("label ", label)}
			add := func(value float64, name ...any) {
				token.Attributes, token.Values = append(token.Attributes, fmt.Sprint(name...)), append(token.Values, value)
			}
			add(1, "bias")
			add(1, "word=", 3*label+r.IntN(9))
			add(1, "rare and long attribute=", r.IntN(500))
			add(float64(r.IntN(2)), "flag")
			add(r.NormFloat64()+float64(label%3)-1, "signed")
			add(float64(r.IntN(12)+label), "length")
			add(r.Float64(), "topic=", (label+r.IntN(4))*2+r.IntN(2))
			add(3*r.Float64(), "rare topic=", r.IntN(300))
			add(1, "letter=", r.IntN(30))
			add(1, "letter=", r.IntN(30))
			s = append(s, token)
		}
		all = append(all, s)
	}
	return all
}

func dataset(t testing.TB, sequences []crf.Sequence) *crf.Dataset {
	data := crf.NewDataset()
	t.Cleanup(func() { must(0, data.Close()) })
	for _, s := range sequences {
		must(0, data.Add(s))
	}
	return data
}

func train(t testing.TB, sequences []crf.Sequence, o crf.Options) (model *crf.Model, log []crf.Iteration) {
	o.Progress = func(it crf.Iteration) error {
		log = append(log, it)
		return nil
	}
	model = must(crf.Train(t.Context(), dataset(t, sequences), o))
	return model, log
}

// weights maps each feature, with a Weight of 0, to its weight.
func weights(m *crf.Model) map[crf.Feature]float64 {
	all := map[crf.Feature]float64{}
	for _, f := range slices.AppendSeq(slices.Collect(m.StateFeatures()), m.Transitions()) {
		all[crf.Feature{From: f.From, Label: f.Label}] = f.Weight
	}
	return all
}

func labelsOf(s crf.Sequence) (labels []string) {
	for _, token := range s {
		labels = append(labels, token.Label)
	}
	return labels
}

func withVectors(sequences []crf.Sequence) []crf.Sequence {
	for _, s := range sequences {
		for i := range s {
			s[i].Vector = []float32{float32(s[i].Values[4]), -float32(s[i].Values[6]), 0}
		}
	}
	return sequences
}

// The tagger shares no code for values or lattices with L-BFGS. At the optimum, each
// weight's penalty balances what the data and the model's marginals say of its feature.
func TestLBFGSFindsTheOptimum(t *testing.T) {
	for _, labels := range []int{2, 3, 12} {
		for _, c1 := range []float64{0, 0.5} {
			sequences, o := withVectors(randomSequences(1, 60, labels)), crf.DefaultOptions(crf.LBFGS)
			o.C1, o.C2, o.Delta = c1, 0.7, 1e-9
			model, log := train(t, sequences, o)
			tagger, loss, gradient := model.NewTagger(), 0.0, map[crf.Feature]float64{}
			for _, s := range sequences {
				must(0, tagger.Set(s))
				loss -= math.Log(must(tagger.Probability(labelsOf(s))))
				for i, token := range s {
					for label, name := range model.Labels() {
						excess := tagger.Marginal(i, label)
						if name == token.Label {
							excess--
						}
						for k, attribute := range token.Attributes {
							gradient[crf.Feature{From: attribute, Label: name}] += excess * token.Values[k]
						}
						for k, value := range token.Vector {
							gradient[crf.Feature{From: fmt.Sprintf("vector[%d]", k), Label: name}] += excess * float64(value)
						}
					}
				}
			}
			squares, all := 0.0, weights(model)
			for feature, w := range all {
				loss, squares = loss+o.C1*math.Abs(w)+o.C2*w*w, squares+w*w
				if g, isState := gradient[feature]; isState && math.Abs(g+math.Copysign(o.C1, w)+2*o.C2*w) > 0.15 {
					t.Errorf("%d labels, C1 %g: %v is %g, where the gradient is %g", labels, c1, feature, w, g)
				}
			}
			last := log[len(log)-1]
			if math.Abs(loss/last.Loss-1) > 1e-5 || math.Abs(math.Sqrt(squares)/last.FeatureNorm-1) > 1e-4 || last.ActiveFeatures != len(all) {
				t.Errorf("%d labels, C1 %g: reported %+v, but the model has the loss %g and %d weights", labels, c1, last, loss, len(all))
			}
		}
	}
}

func TestFeaturesFollowTheRulesOfCRFsuite(t *testing.T) {
	sequences := []crf.Sequence{{
		{Attributes: []string{"a", "minus"}, Values: []float64{1, -1}, Label: "X"},
		{Attributes: []string{"a", "b"}, Label: "X"},
		{Attributes: []string{"b", "zero"}, Values: []float64{1, 0}, Label: "Y"},
	}}
	for want, change := range map[int]func(*crf.Options){
		6:  func(*crf.Options) {}, // aX bX bY zeroY XX XY
		1:  func(o *crf.Options) { o.MinFreq = 2 },
		7:  func(o *crf.Options) { o.MinFreq = -5 },
		8:  func(o *crf.Options) { o.AllPossibleTransitions = true },
		9:  func(o *crf.Options) { o.AllPossibleStates = true },
		12: func(o *crf.Options) { o.AllPossibleStates, o.AllPossibleTransitions, o.MinFreq = true, true, -5 },
	} {
		for _, algorithm := range algorithms {
			o := crf.DefaultOptions(algorithm)
			change(&o)
			o.MaxIterations = 3
			if model, log := train(t, sequences, o); log[0].Features != want || len(weights(model)) > want {
				t.Errorf("%s: got %d features and the weights %v, want %d", algorithm, log[0].Features, weights(model), want)
			}
		}
	}
}

func TestEveryAlgorithmLearnsAndStartsFromAnEarlierModel(t *testing.T) {
	sequences := withVectors(randomSequences(1, 100, 4))
	for _, algorithm := range algorithms {
		o := crf.DefaultOptions(algorithm)
		o.MaxIterations, o.Holdout = 20, dataset(t, withVectors(randomSequences(2, 50, 4)))
		model, cold := train(t, sequences, o)
		score := cold[len(cold)-1].Holdout
		if score.Sequences != 50 || 5*score.RightTokens < 2*score.Tokens { // chance is a quarter
			t.Errorf("%s: got %+v", algorithm, score)
		}
		o.From, o.MaxIterations = must(crf.ReadModel(must(model.MarshalBinary()))), 1
		if _, warm := train(t, sequences, o); warm[0].Loss > 0.9*cold[0].Loss || algorithm == crf.LBFGS && warm[0].Loss > cold[len(cold)-1].Loss {
			t.Errorf("%s: a warm start begins at %g, and a cold one at %g", algorithm, warm[0].Loss, cold[0].Loss)
		}
	}
}

func TestLBFGSTakesZeroIterationsForNoLimit(t *testing.T) {
	sequences, o := randomSequences(1, 20, 3), crf.DefaultOptions(crf.LBFGS)
	_, want := train(t, sequences, o)
	o.MaxIterations = 0
	if _, got := train(t, sequences, o); !slices.Equal(got, want) {
		t.Errorf("got %d iterations, want %d", len(got), len(want))
	}
}

func TestThreadsDoNotChangeTheModel(t *testing.T) {
	data, o := dataset(t, withVectors(randomSequences(1, 600, 12))), crf.DefaultOptions(crf.LBFGS)
	o.C1, o.MaxIterations, o.Threads = 0.1, 10, 1
	want := must(must(crf.Train(t.Context(), data, o)).MarshalBinary())
	if o.Threads = 3; !bytes.Equal(must(must(crf.Train(t.Context(), data, o)).MarshalBinary()), want) {
		t.Error("three threads give another model")
	}
}

// Without a penalty, the unit that a value is measured in must not matter.
func TestValuesOfAnySizeTrain(t *testing.T) {
	var want float64
	for _, unit := range []float64{1, 1e-5, 1e6, 1e15} {
		sequences, o := randomSequences(1, 80, 3), crf.DefaultOptions(crf.LBFGS)
		for _, s := range sequences {
			for i := range s {
				s[i].Attributes, s[i].Values = []string{"bias", "length"}, []float64{1, unit * s[i].Values[5]}
			}
		}
		o.C2, o.Epsilon = 0, 0
		_, log := train(t, sequences, o)
		if got := log[len(log)-1].Loss; unit == 1 {
			want = got
		} else if math.Abs(got/want-1) > 0.01 {
			t.Errorf("with the unit %g the loss is %g, want %g", unit, got, want)
		}
	}
}

func TestUnusualDataTrains(t *testing.T) {
	crowded := crf.Sequence{{Label: "X"}, {Attributes: []string{"other"}, Label: "Y"}}
	for i := range 70_000 {
		crowded[0].Attributes = append(crowded[0].Attributes, fmt.Sprint(i))
	}
	for name, sequences := range map[string][]crf.Sequence{
		"one label":                 {{{Attributes: []string{"a"}, Vector: []float32{1}, Label: "X"}}},
		"no attributes":             {{{Label: "X"}, {Label: "Y"}}},
		"no features":               {{{Label: "X"}}, {{Label: "Y"}}},
		"empty names and sequences": {{{Attributes: []string{""}, Label: ""}, {Attributes: []string{"B"}, Label: "\t"}}, {}},
		"70,000 on a token":         {crowded},
	} {
		for _, algorithm := range algorithms {
			o := crf.DefaultOptions(algorithm)
			o.MaxIterations = 5
			model, _ := train(t, sequences, o)
			tagger := must(crf.ReadModel(must(model.MarshalBinary()))).NewTagger()
			if must(0, tagger.Set(sequences[0])); !slices.Equal(tagger.Tags(), labelsOf(sequences[0])) {
				t.Errorf("%s, %s: got %q", name, algorithm, tagger.Tags())
			}
		}
	}
}

func TestBadSequencesAreNamedAndLeftOut(t *testing.T) {
	good := crf.Token{Attributes: []string{"a"}, Vector: []float32{1}, Label: "X"}
	data := dataset(t, []crf.Sequence{{good}, {}})
	tagger := must(crf.Train(t.Context(), data, crf.DefaultOptions(crf.LBFGS))).NewTagger()
	for want, s := range map[string]crf.Sequence{
		"token 1: a value is NaN":          {good, {Attributes: []string{"b"}, Values: []float64{math.NaN()}, Vector: []float32{1}}},
		"token 1: a value is +Inf":         {good, {Vector: []float32{float32(math.Inf(1))}}},
		"token 0: there are 2 values for":  {{Attributes: []string{"b"}, Values: []float64{1, 2}}},
		"token 1: its vector has 0 number": {good, {}},
		"vectors":                          {{Attributes: []string{"a"}}},
		"2 numbers, but":                   {{Vector: []float32{1, 2}}},
	} {
		if err := data.Add(s); err == nil || !strings.HasPrefix(err.Error(), "sequence 2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if err := tagger.Set(s); err == nil || !strings.Contains(err.Error(), want) || len(tagger.Tags()) > 0 {
			t.Errorf("the tagger gave %v, want %q", err, want)
		}
	}
	for want, s := range map[string]*crf.Numbered{
		"1 labels for 2 tokens":      {Ends: []uint32{0, 0}, Labels: []string{"X"}},
		"do not rise":                {Ends: []uint32{2}, IDs: []uint32{0}, Vectors: []float32{1}, Labels: []string{"X"}},
		"no attribute has the ID 99": {Ends: []uint32{1}, IDs: []uint32{99}, Vectors: []float32{1}, Labels: []string{"X"}},
	} {
		if err := data.AddNumbered(s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if model := trainOnMaterials(); model.AttributeID("never seen") != crf.Unknown || model.AttributeIDBytes([]byte("word=we")) != 0 {
		t.Errorf("wrong IDs among %q", model.Attributes())
	}
	if data.Len() != 2 {
		t.Errorf("the dataset has %d sequences", data.Len())
	}
}

func TestTrainingRefusesBadOptionsAndStops(t *testing.T) {
	data := dataset(t, randomSequences(1, 20, 3))
	for want, change := range map[string]func(*crf.Options){
		"the algorithm is": func(o *crf.Options) { o.Algorithm = "MIRA" },
		"c1 is -1":         func(o *crf.Options) { o.C1 = -1 },
		"c2 is NaN":        func(o *crf.Options) { o.C2 = math.NaN() },
		"linesearch is":    func(o *crf.Options) { o.LineSearch = "exact" },
		"enough":           func(o *crf.Options) { o.Progress = func(crf.Iteration) error { return errors.New("enough") } },
	} {
		o := crf.DefaultOptions(crf.LBFGS)
		change(&o)
		if _, err := crf.Train(t.Context(), data, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := crf.Train(t.Context(), dataset(t, nil), crf.DefaultOptions(crf.LBFGS)); err == nil {
		t.Error("no data gave a model")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, algorithm := range algorithms {
		if _, err := crf.Train(ctx, data, crf.DefaultOptions(algorithm)); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", algorithm, err)
		}
	}
}

func TestDamagedModelIsRefused(t *testing.T) {
	file := must(trainOnMaterials().MarshalBinary())
	const mark = len("keymill1") // without it, the file passes for one of CRFsuite's, and is whole
	for i := range file {
		changed := slices.Clone(file)
		changed[i]++
		if _, err := crf.ReadModel(changed); err == nil && (i < len(file)-4-mark || i >= len(file)-4) {
			t.Fatalf("a change at byte %d was accepted", i)
		}
		if _, err := crf.ReadModel(file[:i]); err == nil {
			t.Fatalf("the first %d bytes were accepted", i)
		}
	}
}

func FuzzReadModel(f *testing.F) {
	file := must(trainOnMaterials().MarshalBinary())
	f.Add(bytes.Replace(file, []byte("keymill1"), []byte("no check"), 1))
	f.Fuzz(func(t *testing.T, data []byte) {
		if model, err := crf.ReadModel(data); err == nil {
			tagger := model.NewTagger()
			must(0, tagger.Set(crf.Sequence{{Attributes: model.Attributes()}, {}}))
			if p := must(tagger.Probability(tagger.Tags())); !(p >= 0 && p <= 1) {
				t.Errorf("the best labelling has the probability %g", p)
			}
			must(crf.ReadModel(must(model.MarshalBinary())))
		}
	})
}

func TestThePackageLinksNoServerOrPDFLibrary(t *testing.T) {
	imports := must(exec.Command("go", "list", "-deps", ".").Output())
	if found := regexp.MustCompile(`.*(nats|minio|prometheus|pdfium).*`).Find(imports); found != nil {
		t.Errorf("it links %s", found)
	}
}

func TestSetChangesOneParameterByItsNameInCRFsuite(t *testing.T) {
	o := crf.DefaultOptions(crf.LBFGS)
	o.Threads, o.C2, o.AllPossibleStates = 3, 0.5, true
	want := o
	want.C1, want.MinFreq = 0.25, 2
	if err := errors.Join(o.Set("c1", "0.25"), o.Set("feature.minfreq", "2")); err != nil || !reflect.DeepEqual(o, want) {
		t.Errorf("got %+v, %v", o, err)
	}
	for name, value := range map[string]string{"variance": "1", "c1": "much", "period": "1.5"} {
		if err := o.Set(name, value); err == nil || !strings.Contains(err.Error(), name) || !reflect.DeepEqual(o, want) {
			t.Errorf("%s=%s gave %+v, %v", name, value, o, err)
		}
	}
}
