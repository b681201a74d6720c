package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/jobs"
	"keymill/internal/recipe"
	"keymill/internal/recipe/ntnu"
	"keymill/internal/source"
	"keymill/internal/store"
	"keymill/internal/store/registry"
)

// metals returns a brat corpus of n documents, each padded so that about ten fill a shard.
func metals(n int) Training {
	list := func(context.Context, source.Options) iter.Seq2[doc.Item, error] {
		return func(yield func(doc.Item, error) bool) {
			for i := range n {
				metal := []string{"Copper", "Iron", "Zinc", "Tin"}[i%4]
				text := fmt.Sprintf("%s was heated %d times.%s", metal, i, strings.Repeat(" ", 200<<10))
				ann := fmt.Sprintf("T1\tMaterial 0 %d\t%s\nT2\tProcess %d %d\theated\n", len(metal), metal, len(metal)+5, len(metal)+11)
				id := fmt.Sprint("doc", i)
				if !yield(doc.Item{ID: id, Source: id + ".txt", Name: id + ".txt", Data: []byte(text), Ann: []byte(ann), HasAnn: true}, nil) {
					return
				}
			}
		}
	}
	return Training{
		Recipe: ntnu.Recipe(), Corpus: Corpus{List: list, Repeatable: true},
		Settings: recipe.Settings{Template: "U0:%x[0,0]\nU1:%x[-1,2]\nB\n"},
	}
}

// spyStore lets a test see and refuse writes.
type spyStore struct {
	store.Store
	beforePut func(key string) error
}

func (s spyStore) Put(ctx context.Context, key string, data []byte) error {
	if err := s.beforePut(key); err != nil {
		return err
	}
	return s.Store.Put(ctx, key, data)
}

func newStore(t *testing.T) store.Store {
	s, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// train returns the bundle, and the notes of the job and its children.
func train(t *testing.T, s store.Store, training Training) (bundle []byte, notes string, err error) {
	t.Helper()
	env, err := Connect(t.Context(), s, "", 2, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer env.Close()
	job, err := jobs.Start(t.Context(), s, jobs.Request{Kind: "train"})
	if err != nil {
		t.Fatal(err)
	}
	_, _, err = env.Train(job, training, "m")
	for _, r := range job.Record().All() {
		notes += strings.Join(r.Status.Notes, "\n") + "\n"
	}
	if err = job.Finish(err); err == nil {
		_, bundle, err = registry.Load(t.Context(), s, "m")
	}
	return bundle, notes, err
}

func mustTrain(t *testing.T, s store.Store, training Training) ([]byte, string) {
	t.Helper()
	bundle, notes, err := train(t, s, training)
	if err != nil {
		t.Fatal(err)
	}
	return bundle, notes
}

func keysBelow(t *testing.T, s store.Store, prefix string) []string {
	var keys []string
	for info, err := range s.List(t.Context(), prefix) {
		if err != nil {
			t.Fatal(err)
		}
		keys = append(keys, info.Key)
	}
	return keys
}

func TestOnlyChangedShardsAreAnnotatedAgain(t *testing.T) {
	t.Parallel()
	var annotated atomic.Int32
	s := spyStore{newStore(t), func(key string) error {
		if strings.HasPrefix(key, "cache/annotated/") {
			annotated.Add(1)
		}
		return nil
	}}
	mustTrain(t, s, metals(40))
	if n := annotated.Swap(0); n < 3 {
		t.Fatalf("the corpus has only %d shards", n)
	}
	changed := metals(40)
	changed.Settings.Template = "U0:%x[0,1]\n"
	if mustTrain(t, s, changed); annotated.Load() != 0 {
		t.Errorf("a new template annotated %d shards", annotated.Load())
	}
	if mustTrain(t, s, metals(41)); annotated.Load() != 1 {
		t.Errorf("one more document annotated %d shards", annotated.Load())
	}
}

func TestLostAndDamagedObjectsAreRebuilt(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	want, _ := mustTrain(t, s, metals(12))
	// Each case removes the later stages too, so that the stage is read again.
	stages := []string{"crf", "compiled", "attributes", "histogram", "counts", "summary", "ntnu-columns", "annotated"}
	for i, stage := range stages {
		for _, later := range stages[:i] {
			if err := store.DeleteAll(t.Context(), s, "cache/"+later+"/"); err != nil {
				t.Fatal(err)
			}
		}
		keys := keysBelow(t, s, "cache/"+stage+"/")
		if len(keys) == 0 {
			t.Fatalf("there is no object of the stage %s", stage)
		}
		if err := s.Put(t.Context(), keys[0], []byte("damaged")); err != nil {
			t.Fatal(err)
		}
		got, notes := mustTrain(t, s, metals(12))
		if !bytes.Equal(got, want) || !strings.Contains(notes, "rebuilding") {
			t.Errorf("after damage to %s: same model %t, notes %q", stage, bytes.Equal(got, want), notes)
		}
	}
}

func TestFailedJobResumesFromItsCheckpoint(t *testing.T) {
	t.Parallel()
	want, _ := mustTrain(t, newStore(t), metals(12))

	s, crash := newStore(t), errors.New("crash")
	_, _, err := train(t, spyStore{s, func(key string) error {
		if strings.HasPrefix(key, "cache/crf/") {
			return crash
		}
		return nil
	}}, metals(12))
	if !errors.Is(err, crash) || len(keysBelow(t, s, "models/")) > 0 {
		t.Fatalf("got %v, and the models %v", err, keysBelow(t, s, "models/"))
	}

	got, notes := mustTrain(t, s, metals(12))
	if !bytes.Equal(got, want) || !strings.Contains(notes, "resumed from a checkpoint") {
		t.Errorf("same model %t, notes %q", bytes.Equal(got, want), notes)
	}
	if records, err := jobs.List(t.Context(), s, 1); err != nil || slices.ContainsFunc(records[0].Children, func(fit jobs.Record) bool {
		return len(fit.Status.Curve) < 2 || fit.Status.Curve[0].Iteration != 0
	}) {
		t.Errorf("a resumed fit has lost the start of its curve: %+v, %v", records, err)
	}
	if left := keysBelow(t, s, "cache/checkpoint/"); len(left) > 0 {
		t.Errorf("checkpoints are left: %v", left)
	}
}

func TestFoldsDivideTheDocumentsEvenly(t *testing.T) {
	var ids []string
	for i := range 23 {
		ids = append(ids, fmt.Sprint("doc", i))
	}
	for k := 2; k <= len(ids); k++ {
		sizes, folds := make([]int, k), cutFolds(ids, k)
		for _, id := range ids {
			in := 0
			for i, f := range folds {
				if f.holds(&doc.Document{ID: id}) {
					sizes[i]++
					in++
				}
			}
			if in != 1 {
				t.Fatalf("%s is in %d of %d folds", id, in, k)
			}
		}
		if slices.Max(sizes)-slices.Min(sizes) > 1 {
			t.Errorf("%d folds have the sizes %v", k, sizes)
		}
	}
}
