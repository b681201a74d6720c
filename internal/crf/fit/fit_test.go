package fit_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"keymill/internal/crf"
	"keymill/internal/crf/crftest"
	"keymill/internal/crf/fit"
	"keymill/internal/crf/index"
	"keymill/internal/crf/loss"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const (
	unigrams = "U0:%x[0,0]\nU1:%x[-1,0]/%x[0,0]\nU2:%x[0,0]/%x[0,1]\nU3:%x[0,1]\n"
	// The label columns have four labels and two.
	fourLabels, twoLabels = 2, 3
)

func parse(template string) *crf.Template {
	return must(crf.ParseTemplate("template", []byte(template)))
}

// sequences are random, with labels that the words partly tell.
func sequences(n int) (all [][][]string) {
	r := rand.New(rand.NewPCG(1, 1))
	for range n {
		columns, label := make([][]string, 4), 0
		for range 1 + r.IntN(12) {
			label = (label + r.IntN(2)) % 4
			for c, cell := range []int{5*label + r.IntN(9), r.IntN(2 + label), label, label / 2} {
				columns[c] = append(columns[c], fmt.Sprint(cell))
			}
		}
		all = append(all, columns)
	}
	return all
}

func files(sequences [][][]string, n int) [][]byte {
	files := make([][]byte, n)
	for i, columns := range sequences {
		file := &files[i*n/len(sequences)]
		*file = crf.AppendRows(*file, columns)
	}
	return files
}

func train(t *testing.T, files [][]byte, template string, o fit.Run) (*crf.Model, []fit.Iteration) {
	t.Helper()
	var log []fit.Iteration
	o.Features, o.Progress = 2, record(&log)
	model, err := fit.Local(t.Context(), files, parse(template), o)
	if err != nil {
		t.Fatal(err)
	}
	return model, log
}

func record(log *[]fit.Iteration) func(*fit.Trainer, fit.Iteration) error {
	return func(_ *fit.Trainer, it fit.Iteration) error {
		*log = append(*log, it)
		return nil
	}
}

func last(log []fit.Iteration) fit.Iteration { return log[len(log)-1] }

// objective computes CRF++'s objective for a finished model with the Tagger,
// which shares no lattice with training.
func objective(m *crf.Model, sequences [][][]string, o fit.Run) (sum float64) {
	tagger := m.NewTagger()
	for _, columns := range sequences {
		var gold []int
		for _, label := range columns[o.Label] {
			gold = append(gold, slices.Index(m.Labels, label))
		}
		tagger.Set(columns[:2])
		sum -= math.Log(tagger.SpanProbability(0, gold))
	}
	for _, w := range m.Weights() {
		if o.Algorithm == fit.L1 {
			sum += math.Abs(float64(w)) / o.Cost
		} else {
			sum += float64(w*w) / 2 / o.Cost
		}
	}
	return sum
}

func eachKind(t *testing.T, test func(t *testing.T, template string, o fit.Run)) {
	for _, bigrams := range []string{"", "B", "B1:%x[0,1]"} {
		for _, label := range []int{fourLabels, twoLabels} {
			for _, algorithm := range []string{fit.L2, fit.L1} {
				t.Run(fmt.Sprint(bigrams, ",", label, ",", algorithm), func(t *testing.T) {
					test(t, unigrams+bigrams, fit.Run{Features: 2, Label: label, Settings: fit.Settings{Algorithm: algorithm, Cost: 2}, Threads: 1})
				})
			}
		}
	}
}

func TestModelIsTheMinimumOfCRFPlusPlusObjective(t *testing.T) {
	data := sequences(30)
	eachKind(t, func(t *testing.T, template string, o fit.Run) {
		o.Eta = 1e-8
		model, log := train(t, files(data, 1), template, o)
		best := objective(model, data, o)
		if math.Abs(best/last(log).Objective-1) > 1e-5 {
			t.Errorf("reported %g, but the model has %g", last(log).Objective, best)
		}
		if nonzero := len(slices.DeleteFunc(slices.Clone(model.Weights()), func(w float32) bool { return w == 0 })); o.Algorithm == fit.L1 &&
			(nonzero != last(log).Active || nonzero > model.Size()/2) {
			t.Errorf("%d of %d weights are not zero, and %d were reported", nonzero, model.Size(), last(log).Active)
		}
		// Moving one weight alone also tests that sharing rows lost nothing.
		for i := 0; i < model.Size(); i += model.Size()/12 + 1 {
			for _, step := range []float32{-0.05, 0.05} {
				weights := slices.Clone(model.Weights())
				weights[i] += step
				moved := must(crf.NewModel(model.Template, model.Labels, model.Columns, model.Attributes, weights))
				if got := objective(moved, data, o); got < best-1e-4 {
					t.Fatalf("moving weight %d lowers the objective from %g to %g", i, best, got)
				}
			}
		}
	})
}

func TestStopsAsCRFPlusPlusDoes(t *testing.T) {
	data := files(sequences(30), 1)
	_, log := train(t, data, unigrams+"B", fit.Run{Label: fourLabels, Settings: fit.Settings{Eta: 0.01}})
	calm := ""
	for _, i := range log {
		calm += map[bool]string{false: "-", true: "c"}[i.Diff < 0.01]
	}
	if strings.Index(calm, "ccc") != len(calm)-3 {
		t.Errorf("the iterations were %s", calm)
	}
	_, log = train(t, data, unigrams+"B", fit.Run{Label: fourLabels, Settings: fit.Settings{MaxIterations: 4}})
	if len(log) != 4 || !strings.HasPrefix(log[0].String(), "iter=0 terr=0.") || !strings.HasSuffix(log[0].String(), " diff=1.00000") {
		t.Errorf("got %v", log)
	}
}

// remote evaluates each shard from first on as a worker would. The second
// worker has no memory, and keeps its shard on disk.
func remote(data fit.Data, first int) fit.Data {
	data.Open = func(layout *loss.Layout) (fit.Objective, func(), error) {
		var groups []*loss.Group
		for i := first; i < data.Shards; i++ {
			source := loss.Source{Shards: 1, Load: func(int) ([]byte, error) { return data.Load(i) }, Threads: 1}
			if i == 1 {
				source.Budget = loss.NewBudget(0)
			}
			groups = append(groups, must(loss.LoadGroup(source)))
		}
		return func(ctx context.Context, weights []float32, sums *loss.Sums) error {
				for _, group := range groups {
					selection := must(loss.NewSelection(layout, group.Rows()))
					must(0, selection.Add(sums, must(group.Reply(ctx, selection.Request(weights), 1))))
				}
				return nil
			}, func() {
				for _, group := range groups {
					must(0, group.Close())
				}
			}, nil
	}
	return data
}

func prepare(files [][]byte, template string, o fit.Run) (*index.Index, fit.Data) {
	spec := index.Spec{Template: parse(template), Features: 2, Labels: []int{o.Label}, Unshared: o.Online()}
	x, data, err := fit.Prepare(context.Background(), files, spec, o.Options())
	return must(x, err), data
}

// trainWithCrashes crashes after every iteration, and resumes from its checkpoint.
func trainWithCrashes(x *index.Index, data fit.Data, o fit.Options) *crf.Model {
	errCrash := errors.New("crash")
	o.Progress = func(t *fit.Trainer, _ fit.Iteration) error {
		checkpoint := t.Checkpoint()
		o.Start = func(t *fit.Trainer) error { return t.Resume(checkpoint) }
		return errCrash
	}
	for {
		if model, err := fit.Train(context.Background(), x, 0, data, o); !errors.Is(err, errCrash) {
			return must(model, err)
		}
	}
}

func TestModelDoesNotDependOnThreadsWorkersOrRestarts(t *testing.T) {
	data := sequences(300)
	test := func(t *testing.T, template string, o fit.Run) {
		o.MaxIterations = 12
		want, _ := train(t, files(data, 1), template, o)
		o.Threads = 3
		if got, _ := train(t, files(data, 4), template, o); !bytes.Equal(got.Marshal(), want.Marshal()) {
			t.Error("three threads give another model")
		}
		x, shards := prepare(files(data, 3), template, o)
		if !bytes.Equal(trainWithCrashes(x, remote(shards, 0), o.Options()).Marshal(), want.Marshal()) {
			t.Errorf("%s: workers and restarts give another model", o.Algorithm)
		}
	}
	eachKind(t, test)
	for _, algorithm := range []string{fit.MIRA, fit.SGD} {
		test(t, unigrams+"B", fit.Run{Label: fourLabels, Settings: fit.Settings{Algorithm: algorithm, Shrinking: 2}})
	}
}

// The digest is the same with and without assembly, and on every architecture.
// When training is changed on purpose, raise fit.Version and renew it.
func TestModelHasTheSameBitsEverywhere(t *testing.T) {
	const want = "v6 8b3f38639f3ad9bc"
	digest := sha256.New()
	eachKind(t, func(t *testing.T, template string, o fit.Run) {
		model, _ := train(t, files(sequences(40), 1), template, o)
		fmt.Fprintln(digest, model.Attributes, model.Weights())
	})
	if got := fmt.Sprintf("v%d %.8x", fit.Version, digest.Sum(nil)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLabelColumnsShareAnIndex(t *testing.T) {
	data, labels := files(sequences(30), 2), []int{twoLabels, fourLabels}
	x, shards, err := fit.Prepare(t.Context(), data, index.Spec{Template: parse(unigrams + "B"), Features: 2, Labels: labels}, fit.Options{})
	for target, label := range must(labels, err) {
		got := must(fit.Train(t.Context(), x, target, shards, fit.Options{}))
		if want, _ := train(t, data, unigrams+"B", fit.Run{Label: label}); !bytes.Equal(got.Marshal(), want.Marshal()) {
			t.Errorf("target %d differs from the model trained alone", target)
		}
	}
}

func TestWarmStartReachesTheSameOptimum(t *testing.T) {
	data := sequences(200)
	eachKind(t, func(t *testing.T, template string, o fit.Run) {
		o.Eta = 1e-7
		same, cold := train(t, files(data, 1), template, o)
		// The earlier model saw less data, with other rules in another order.
		earlier, _ := train(t, files(data[20:], 1), "U9:%x[1,1]\nU3:%x[0,1]\n"+strings.Replace(template, "U3", "#", 1), o)
		for _, c := range []struct {
			from  *crf.Model
			start float64
		}{{same, 1.00001 * last(cold).Objective}, {earlier, 0.8 * cold[0].Objective}} {
			o.From = c.from
			_, warm := train(t, files(data, 1), template, o)
			if warm[0].Objective > c.start || math.Abs(last(warm).Objective/last(cold).Objective-1) > 1e-4 {
				t.Errorf("warm from %v to %v, cold to %v", warm[0], last(warm), last(cold))
			}
		}
	})
}

func TestWarmStartMatchesLabelsByName(t *testing.T) {
	from := must(crf.NewModel(parse("U0:%x[0,0]\nB"), []string{"Z", "gone", "X"}, 2, []string{"B", "U0:gone", "U0:a"},
		[]float32{1, 2, 3, 4, 5, 6, 7, 8, 9 /**/, 10, 11, 12 /**/, 13, 14, 15}))
	model, _ := train(t, [][]byte{[]byte("a - X\nb - Y\nb - Z\n")}, "U0:%x[0,0]\nB", fit.Run{Label: 2, From: from, Settings: fit.Settings{MaxIterations: 1}})
	want := map[string][]float32{"U0:a": {15, 0, 13}, "U0:b": {0, 0, 0}, "B": {9, 0, 7, 0, 0, 0, 3, 0, 1}}
	for attribute, got := range crftest.Rows(model) {
		if !slices.Equal(got, want[attribute]) {
			t.Errorf("%s starts at %v, want %v", attribute, got, want[attribute])
		}
	}
}

func TestDamagedOrForeignCheckpointIsRefused(t *testing.T) {
	o := fit.Run{Label: twoLabels, Settings: fit.Settings{MaxIterations: 1}}
	x, shards := prepare(files(sequences(3), 1), unigrams, o)
	var checkpoint []byte
	o.Progress = func(trainer *fit.Trainer, _ fit.Iteration) error {
		checkpoint = trainer.Checkpoint()
		for i := range checkpoint {
			changed := slices.Clone(checkpoint)
			changed[i]++
			if trainer.Resume(changed) == nil || trainer.Resume(checkpoint[:i]) == nil {
				t.Fatalf("damage at byte %d was accepted", i)
			}
		}
		return nil
	}
	must(fit.Train(t.Context(), x, 0, shards, o.Options()))
	o.Cost, o.Start = 3, func(trainer *fit.Trainer) error { return trainer.Resume(checkpoint) }
	if _, err := fit.Train(t.Context(), x, 0, shards, o.Options()); err == nil || !strings.Contains(err.Error(), "other data or settings") {
		t.Errorf("got %v", err)
	}
}

func TestMissingShardIsAnError(t *testing.T) {
	o := fit.Run{Label: twoLabels}
	x, shards := prepare(files(sequences(9), 3), unigrams, o)
	if _, err := fit.Train(t.Context(), x, 0, remote(shards, 1), o.Options()); err == nil || !strings.Contains(err.Error(), "covers") {
		t.Errorf("got %v", err)
	}
}

func TestOversizedModelIsRefusedBeforeAllocation(t *testing.T) {
	var file []byte
	for i := range 1000 { // 1000 labels, so 10^6 weights for each bigram attribute
		file = fmt.Appendf(file, "w%d - L%d\n", i, i)
	}
	// The first limit stops the index from being built, and the second the optimiser.
	for _, limit := range []int64{1 << 30, 8 << 30} {
		_, err := fit.Local(t.Context(), [][]byte{file}, parse("U0:%x[0,0]\nB7:%x[0,0]"), fit.Run{Features: 2, Label: 2, MaxMemory: limit})
		for _, want := range []string{"1000000000 weights", "cutoff", `templates: "B7:%x[0,0]" (line 2`} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q in it", err, want)
			}
		}
	}
}

func TestRareAttributesNeedNotFitInMemory(t *testing.T) {
	var file []byte
	for i := range 20_000 {
		file = fmt.Appendf(file, "w%d t%d L%d\n\n", i, i%3, i%2)
	}
	o := fit.Run{Label: 2, MinCount: 2}
	want, _ := prepare([][]byte{file}, unigrams, o)
	o.MaxMemory = 1 << 20 // a fifth of what all the attributes take
	if got, _ := prepare([][]byte{file}, unigrams, o); !bytes.Equal(got.Marshal(), want.Marshal()) {
		t.Error("counting in several passes gives another index")
	}
}

func TestExtremeSettingsStillTrain(t *testing.T) {
	data := files(sequences(20), 1)
	for _, s := range []fit.Settings{{Cost: 1e-12}, {Cost: 1e-4}, {Cost: 1e12}, {Cost: 1e-4, Algorithm: fit.L1}, {Cost: 1e12, Algorithm: fit.L1}} {
		o := fit.Run{Settings: s}
		o.Label, o.MaxIterations = fourLabels, 60
		_, log := train(t, data, unigrams+"B", o)
		if got := last(log).Objective / log[0].Objective; !(got <= 1) || o.Cost > 1 && got > 0.2 {
			t.Errorf("%+v: from %v to %v", o, log[0], last(log))
		}
	}
	for _, o := range []fit.Settings{{Cost: -1}, {Cost: math.NaN()}, {Eta: -1}, {Algorithm: "CRF-L3"}, {MaxIterations: -1}} {
		if o.Check() == nil {
			t.Errorf("%+v was accepted", o)
		}
	}
}
