package pipeline

import (
	"context"
	"fmt"
	"io"

	"keymill/internal/crf"
	"keymill/internal/crf/fit"
	"keymill/internal/crf/index"
	"keymill/internal/jobs"
	"keymill/internal/store"
	"keymill/internal/support/wording"
)

// watcher reports the course of one fit.
type watcher struct {
	job *jobs.Job
	// log takes the lines that crf_learn would print, and started, if not nil, is called before the first.
	log        io.Writer
	started    func(sequences, weights int)
	checkpoint *checkpointer
	// score, if not nil, scores a model on held-out data.
	score func(*crf.Model) (crf.Score, error)
	// stopOnScore makes Wapiti's stopping rule watch that score.
	stopOnScore bool

	iteration int
	scored    bool
}

// train fits a CRF, reports each iteration, and keeps checkpoints.
func (w *watcher) train(ctx context.Context, x *index.Index, target int, data fit.Data, o fit.Options) (*crf.Model, error) {
	o.Start = func(t *fit.Trainer) error {
		w.job.Stage("fit", "", 0)
		if w.started != nil {
			w.started(t.Size())
		}
		err := w.checkpoint.resume(ctx, w.job, t)
		if t.Iterations() > 0 {
			w.iteration = t.Iterations()
			fmt.Fprintln(w.log, "resumed from a checkpoint after", wording.Count(t.Iterations(), "iteration"))
		}
		return err
	}
	o.Progress = func(t *fit.Trainer, it fit.Iteration) error {
		w.iteration, w.scored = it.Number, false
		w.job.Iterated(it.Number, it.Objective)
		fmt.Fprintln(w.log, it.String())
		if w.score != nil && it.Number > 0 && it.Number%holdoutEvery == 0 {
			if _, err := w.finish(t.Model()); err != nil {
				return err
			}
		}
		return w.checkpoint.saveIfDue(ctx, w.job, t)
	}
	if w.stopOnScore {
		o.TokenError = func(m *crf.Model) (float64, error) {
			score, err := w.score(m)
			return 1 - score.Accuracy(), err
		}
	}
	return w.finish(fit.Train(ctx, x, target, data, o))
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
	fmt.Fprintf(w.log, "holdout after %d: accuracy=%.5f precision=%.5f recall=%.5f F1=%.5f\n",
		w.iteration, score.Accuracy(), score.Precision(), score.Recall(), score.F1())
	return m, nil
}

// scoreStored scores a model in the store, unless that is done. An earlier job may have trained it.
func (w *watcher) scoreStored(ctx context.Context, s store.Store, key string) error {
	if w.score == nil || w.scored {
		return nil
	}
	data, err := store.Load(ctx, s, key)
	if err == nil {
		_, err = w.finish(crf.UnmarshalModel(data))
	}
	return err
}
