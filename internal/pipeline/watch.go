package pipeline

import (
	"context"
	"fmt"

	"keymill/internal/crf"
	"keymill/internal/jobs"
	"keymill/internal/store"
)

// Transcript receives what crf_learn would print. Either function may be nil.
type Transcript struct {
	Start func(sequences, weights int)
	Line  func(string)
}

// watcher reports the course of one fit.
type watcher struct {
	job        *jobs.Job
	transcript Transcript
	// score, if not nil, scores a model on held-out data.
	score func(*crf.Model) (crf.Score, error)

	iteration int
	scored    bool
}

func (w *watcher) start(sequences, weights int) {
	w.job.Stage("fit", "", 0)
	if w.transcript.Start != nil {
		w.transcript.Start(sequences, weights)
	}
}

// iterated takes an iteration. model is nil if there is no model to be had yet.
func (w *watcher) iterated(number int, objective float64, line string, model func() (*crf.Model, error)) error {
	w.iteration, w.scored = number, false
	w.job.Iterated(number, objective)
	w.print(line)
	if w.score == nil || model == nil || number == 0 || number%holdoutEvery != 0 {
		return nil
	}
	_, err := w.finish(model())
	return err
}

// finish scores the latest model, unless that is done, and passes it on.
func (w *watcher) finish(m *crf.Model, err error) (*crf.Model, error) {
	if err != nil || w.score == nil || w.scored {
		return m, err
	}
	score, err := w.score(m)
	if err != nil {
		return nil, err
	}
	w.scored = true
	w.job.Update(func(s *jobs.Status) {
		s.Holdout = &jobs.Scores{Iteration: w.iteration, Accuracy: score.Accuracy(), F1: score.F1()}
	})
	w.print(fmt.Sprintf("holdout after %d: accuracy=%.5f precision=%.5f recall=%.5f F1=%.5f",
		w.iteration, score.Accuracy(), score.Precision(), score.Recall(), score.F1()))
	return m, nil
}

// scoreStored scores a model that an earlier job trained.
func (w *watcher) scoreStored(ctx context.Context, s store.Store, key string) error {
	if w.score == nil {
		return nil
	}
	data, err := store.Load(ctx, s, key)
	if err == nil {
		_, err = w.finish(crf.UnmarshalModel(data))
	}
	return err
}

func (w *watcher) print(line string) {
	if w.transcript.Line != nil {
		w.transcript.Line(line)
	}
}
