package fit_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"keymill/internal/crf"
	"keymill/internal/crf/crfsuite"
	"keymill/internal/crf/fit"
	"keymill/internal/crf/index"
)

// newItems has attributes for each way of evaluating one: rows of ones, rows with
// values, single weights and dense columns. Each Index cuts a shard, so there are several.
func newItems(t *testing.T, sequences, labels int) *index.Dataset {
	r, d := rand.New(rand.NewPCG(1, 1)), index.NewDataset()
	t.Cleanup(func() { must(0, d.Close()) })
	for i := range sequences {
		var s crf.Numbered
		for range 1 + r.IntN(12) {
			label := r.IntN(labels)
			s.IDs = append(s.IDs, d.Intern(fmt.Sprint("word", label+r.IntN(3))), d.Intern(fmt.Sprint("topic", r.IntN(9))), d.Intern(fmt.Sprint("rare", r.IntN(400))))
			s.Values = append(s.Values, 1, float64(r.IntN(30))/4, float64(1+r.IntN(2)))
			s.Vectors = append(s.Vectors, float32(label+r.IntN(4))/8, float32(r.IntN(9)-4))
			s.Ends, s.Labels = append(s.Ends, uint32(len(s.IDs))), append(s.Labels, fmt.Sprint(label))
		}
		if must(0, d.Add(&s)); i%50 == 49 {
			must(d.Index(index.Selection{}, false))
		}
	}
	return d
}

func eachItemKind(t *testing.T, sequences int, test func(x *index.Index, o fit.Options)) {
	for _, labels := range []int{2, 11} {
		d := newItems(t, sequences, labels)
		for _, algorithm := range []string{fit.LBFGS, fit.L2SGD, fit.AveragedPerceptron, fit.PassiveAggressive, fit.AROW} {
			o := fit.Options{Settings: fit.ItemDefaults(algorithm), Threads: 1}
			o.MaxIterations, o.Items.C1, o.Items.Period, o.Items.CalibrationMaxTrials = 6, 0.2, 2, 3
			test(must(d.Index(index.Selection{}, o.Online())), o)
		}
	}
}

func TestItemModelDoesNotDependOnThreadsWorkersMemoryOrRestarts(t *testing.T) {
	eachItemKind(t, 160, func(x *index.Index, o fit.Options) {
		want := must(crfsuite.Marshal(must(fit.Train(t.Context(), x, 0, fit.ItemData(x), o))))
		if o.Threads = 3; !bytes.Equal(must(crfsuite.Marshal(trainWithCrashes(x, remote(fit.ItemData(x), 0), o))), want) {
			t.Errorf("%s: workers and restarts give another model", o.Algorithm)
		}
	})
}

// The digest is the same with and without assembly, and on every architecture.
func TestItemModelHasTheSameBitsEverywhere(t *testing.T) {
	const want = "v6 1e48bf477522663d"
	digest := sha256.New()
	eachItemKind(t, 60, func(x *index.Index, o fit.Options) {
		digest.Write(must(crfsuite.Marshal(must(fit.Train(t.Context(), x, 0, fit.ItemData(x), o)))))
	})
	if got := fmt.Sprintf("v%d %.8x", fit.Version, digest.Sum(nil)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// Such weights underflow the rescaled lattice, so it falls back on logarithms.
func TestItemsTrainFromVeryLargeWeights(t *testing.T) {
	for _, labels := range []int{2, 11} {
		d, o := newItems(t, 60, labels), fit.Options{Settings: fit.ItemDefaults(fit.LBFGS)}
		x := must(d.Index(index.Selection{}, false))
		var cold, warm []fit.Iteration
		o.Progress = record(&cold)
		model := must(fit.Train(t.Context(), x, 0, fit.ItemData(x), o))

		var first *crf.Model
		o.From, o.Progress = must(model.Scale(-300)), func(t *fit.Trainer, it fit.Iteration) error {
			if warm = append(warm, it); first == nil {
				first = must(t.Model())
			}
			return nil
		}
		must(fit.Train(t.Context(), x, 0, fit.ItemData(x), o))
		tagger, want := first.NewTagger(), warm[0].Norm*warm[0].Norm
		must(0, d.Each(func(id uint32) uint32 { return first.AttributeID(d.Names[id]) }, func(s *crf.Numbered) error {
			var gold []int
			for _, label := range s.Labels {
				gold = append(gold, slices.Index(first.Labels, label))
			}
			must(0, tagger.SetItems(s))
			want += tagger.LogPartition() - tagger.Score(0, gold)
			return nil
		}))
		if math.Abs(warm[0].Objective/want-1) > 1e-5 || math.Abs(last(warm).Objective/last(cold).Objective-1) > 1e-3 {
			t.Errorf("from %v, which the tagger puts at %g, to %v; from zero to %v", warm[0], want, last(warm), last(cold))
		}
	}
}
