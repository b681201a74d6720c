package pipeline

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"keymill/internal/crf"
	"keymill/internal/recipe"
)

// holdoutEvery is how many iterations pass between scores on held-out data.
const holdoutEvery = 10

// holdout is held-out documents as a recipe's columns.
type holdout struct {
	files [][]byte
	// trained and labels name the label columns of the training corpus and of
	// files. They differ when one has a type that the other lacks.
	trained, labels []string
}

// annotateHoldout returns the held-out documents, or nil if there are to be none.
func (e *engine) annotateHoldout(ctx context.Context, t Training) (*dataset, error) {
	if t.Holdout == nil {
		return nil, nil
	}
	labels := newLabeller(t.Recipe.Ranked, t.Holdout.Keys)
	d, err := e.annotateCorpus(ctx, e.job, *t.Holdout, labels, t.Recipe.Layers)
	if err != nil {
		return nil, err
	}
	if len(d.IDs) == 0 {
		return nil, d.whyEmpty(labels)
	}
	return d, nil
}

func (e *engine) holdoutColumns(ctx context.Context, t Training, training, d *dataset) (*holdout, error) {
	for _, f := range d.Failures {
		e.job.DocumentFailed(f.Source, f.Cause)
	}
	e.job.Note("holding out %s", count(len(d.IDs), "document"))
	trained, err := t.Recipe.Columns(ctx, e, training.shards, t.Settings)
	if err != nil {
		return nil, err
	}
	columns, err := t.Recipe.Columns(ctx, quietEngine{e}, d.shards, t.Settings)
	if err != nil {
		return nil, fmt.Errorf("--holdout: %w", err)
	}
	files, err := loadAll(ctx, e.Store, keysOf(columns.Files))
	return &holdout{files, trained.Labels, columns.Labels}, err
}

// quietEngine drops a recipe's notes, which would seem to be about the
// training corpus.
type quietEngine struct{ recipe.Engine }

func (quietEngine) Note(string) {}

// scorer returns what scores a fit's model, or nil if it cannot be scored.
func (h *holdout) scorer(f recipe.Fit) func(*crf.Model) (crf.Score, error) {
	if h == nil || !f.Holdout {
		return nil
	}
	column := slices.Index(h.labels, h.trained[f.Label-f.Features])
	if column < 0 {
		return nil
	}
	return func(m *crf.Model) (score crf.Score, err error) {
		for _, file := range h.files {
			if err := score.AddFile(m, "held-out columns", bytes.NewReader(file), f.Features+column); err != nil {
				return score, err
			}
		}
		return score, nil
	}
}
