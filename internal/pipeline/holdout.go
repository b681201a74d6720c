package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"keymill/internal/crf"
	"keymill/internal/doc"
	"keymill/internal/nlp"
	"keymill/internal/recipe"
	"keymill/internal/source"
	"keymill/internal/support/wording"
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
	if err == nil && len(d.IDs) == 0 {
		err = d.whyEmpty(labels)
	}
	return d, err
}

func (e *engine) holdoutColumns(ctx context.Context, t Training, training, d *dataset) (*holdout, error) {
	d.reportFailures(e.job)
	shards, err := e.withoutTrained(ctx, d, training)
	if err != nil {
		return nil, err
	}
	if err := t.chooseBase(); err != nil {
		return nil, err
	}
	trained, err := t.Recipe.Columns(ctx, e, training.shards, t.Settings)
	if err != nil {
		return nil, err
	}
	columns, err := t.Recipe.Columns(ctx, quietEngine{e}, shards, t.Settings)
	if err != nil {
		return nil, fmt.Errorf("the held-out documents: %w", err)
	}
	files, err := loadAll(ctx, e.Store, columns.Files)
	return &holdout{files, trained.Labels, columns.Labels}, err
}

// withoutTrained returns the held-out shards without the documents that the
// training corpus has too, under whatever name.
func (e *engine) withoutTrained(ctx context.Context, held, training *dataset) (recipe.Dataset, error) {
	trained := map[source.Digest]bool{}
	for _, shard := range training.shards {
		docs, err := e.documents(ctx, shard)
		if err != nil {
			return nil, err
		}
		for _, d := range docs {
			trained[textDigest(d)] = true
		}
	}
	var shards recipe.Dataset
	var shared []string
	for _, shard := range held.shards {
		docs, err := e.documents(ctx, shard)
		if err != nil {
			return nil, err
		}
		var unseen []*doc.Document
		for _, d := range docs {
			if trained[textDigest(d)] {
				shared = append(shared, d.ID)
			} else {
				unseen = append(unseen, d)
			}
		}
		if len(unseen) == 0 {
			continue
		}
		data, err := doc.Encode(unseen)
		if err == nil {
			shard, err = e.Put(ctx, data)
		}
		if err != nil {
			return nil, err
		}
		shards = append(shards, shard)
	}
	if len(shards) == 0 {
		return nil, errors.New("every held-out document is also in the training corpus, so a score on them would mean nothing")
	}
	if len(shared) > 0 {
		e.job.Note("left out %s that the training corpus has too%s", wording.Count(len(shared), "held-out document"), listed(shared, len(shared)))
	}
	e.job.Note("holding out %s", wording.Count(len(held.IDs)-len(shared), "document"))
	return shards, nil
}

func (e *engine) documents(ctx context.Context, shard recipe.Ref) ([]*doc.Document, error) {
	data, err := e.Get(ctx, shard)
	if err != nil {
		return nil, err
	}
	return doc.Decode(data)
}

// textDigest depends on a text's letters and digits alone, so that a copy with
// other line ends, spacing or letter case has the same.
func textDigest(d *doc.Document) source.Digest {
	return source.Sum(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, nlp.Plain(d.Text)))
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
