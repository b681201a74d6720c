package pipeline

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"keymill/internal/crf"
	"keymill/internal/doc"
	"keymill/internal/jobs"
	"keymill/internal/model/builtin"
	"keymill/internal/recipe"
	"keymill/internal/store/registry"
	"keymill/internal/support/wording"
)

// Training is a request to train a model.
type Training struct {
	Recipe   recipe.Recipe
	Settings recipe.Settings
	// Corpus has no List if there is only Unlabelled text.
	Corpus Corpus
	// Unlabelled, if not nil, is read without its labels.
	Unlabelled *Corpus
	// From, if not nil, gives the first weights of each CRF that it has a part for.
	From *recipe.Bundle
	// Holdout, if not nil, is scored as the CRFs train.
	Holdout *Corpus
}

// Adapt makes t go on from a model, whose features it must therefore share.
func (t *Training) Adapt(base *recipe.Bundle) {
	s := &t.Settings
	s.Base, s.Template, s.Lexicons, s.Encoder = base, base.Settings.Template, base.Settings.Lexicons, base.Settings.Encoder
}

// chooseBase gives a training the built-in model that its recipe starts from,
// unless the user has chosen another model or none.
func (t *Training) chooseBase() (err error) {
	if t.Settings.Base != nil || t.Settings.FromScratch || t.Recipe.StartsFrom == "" {
		return nil
	}
	file, _ := builtin.Model(t.Recipe.StartsFrom) // a missing one fails to decode
	t.Settings.Base, err = recipe.DecodeBundle(file)
	return err
}

func (t Training) isRepeatable() bool {
	return (t.Corpus.List == nil || t.Corpus.Repeatable) && (t.Unlabelled == nil || t.Unlabelled.Repeatable)
}

// Read says how the reading of a corpus went.
type Read struct {
	// Documents counts all that were looked at, labelled or not.
	Documents int
	Failures  []doc.Failure
	// Notes say what was left out, unless a job has said so already.
	Notes []string
}

// Train trains a model and publishes it as the next version of name.
func (e *Env) Train(job *jobs.Job, t Training, name string) (registry.Version, Read, error) {
	ctx := job.Context()
	publisher, err := registry.Prepare(ctx, e.Store, name)
	if err != nil {
		return registry.Version{}, Read{}, err
	}
	var bundle []byte
	var read Read
	err = e.rebuilding(job, "cache", t.isRepeatable(), func(a *attempt) error {
		engine := a.engine(job, t)
		held, err := engine.annotateHoldout(ctx, t)
		if err != nil {
			return fmt.Errorf("the held-out documents: %w", err)
		}
		d, err := a.trainingData(ctx, job, t, t.Recipe.Layers)
		if err != nil {
			return err
		}
		read = d.read()
		if held != nil {
			if engine.holdout, err = engine.holdoutColumns(ctx, t, d, held); err != nil {
				return err
			}
		}
		bundle, err = engine.train(ctx, t, d)
		return err
	})
	if err != nil {
		return registry.Version{}, read, err
	}
	job.Stage("publish", "", 0)
	if err := job.Commit(ctx); err != nil {
		return registry.Version{}, read, err
	}
	version, err := publisher.Publish(ctx, bundle, job.ID())
	if err != nil {
		return version, read, err
	}
	job.Note("published %s", version)
	for _, fit := range job.Record().Children {
		if s := fit.Status.Holdout; s != nil && err == nil {
			err = registry.AddNote(ctx, e.Store, version, fmt.Sprintf("%s on held-out documents: accuracy %.4f, chunk F1 %.4f", fit.Name, s.Accuracy, s.F1))
		}
	}
	return version, read, err
}

// trainingData annotates the corpus to train on, and reports on it.
func (a *attempt) trainingData(ctx context.Context, job *jobs.Job, t Training, layers doc.Layers) (d *dataset, err error) {
	d = &dataset{}
	if t.Corpus.List != nil {
		labels := newLabeller(t.Recipe.Ranked, t.Corpus.Keys)
		if d, err = a.annotateCorpus(ctx, job, t.Corpus, labels, layers); err == nil {
			err = d.report(job, labels)
		}
	}
	if err == nil && t.Unlabelled != nil {
		err = a.annotateUnlabelled(ctx, job, *t.Unlabelled, layers, d)
	}
	return d, err
}

// annotateUnlabelled adds a corpus to d, without any labels that it may have.
func (a *attempt) annotateUnlabelled(ctx context.Context, job *jobs.Job, c Corpus, layers doc.Layers, d *dataset) error {
	raw, err := a.annotateCorpus(ctx, job, c, &labeller{wantsNone: true}, layers)
	if err != nil {
		return fmt.Errorf("the unlabelled documents: %w", err)
	}
	if raw.reportFailures(job); raw.Tokens == 0 {
		return fmt.Errorf("none of the unlabelled documents has text that can be read (%d failed)", len(raw.Failures))
	}
	job.Note("the unlabelled text has %s and %s", wording.Count(len(raw.IDs), "document"), wording.Count(raw.Tokens, "token"))
	d.raw, d.rawDocuments = raw.shards, len(raw.IDs)
	d.Failures, d.Tokens = append(d.Failures, raw.Failures...), d.Tokens+raw.Tokens
	return nil
}

func (d *dataset) read() Read {
	return Read{Documents: len(d.IDs) + d.rawDocuments + d.Unlabelled + len(d.Failures), Failures: d.Failures}
}

func (a *attempt) engine(job *jobs.Job, t Training) *engine {
	return &engine{attempt: a, job: job, maxWeights: t.Settings.MaxWeights, from: t.From}
}

// train returns the bundle of a model trained on d.
func (e *engine) train(ctx context.Context, t Training, d *dataset) ([]byte, error) {
	if err := t.chooseBase(); err != nil {
		return nil, err
	}
	if t.Settings.Inputs = d.inputs(); t.Settings.Balance {
		t.Settings.Repeats = repeats(t.Settings.Inputs)
		e.job.Note("for balance, %d of %d documents count more than once", len(t.Settings.Repeats), len(d.IDs))
	}
	if t.Unlabelled != nil {
		t.Settings.Unlabelled = d.raw
	}
	parts, err := t.Recipe.Train(ctx, e, d.shards, t.Settings)
	if err != nil {
		return nil, err
	}
	if err := e.keepConcepts(ctx, t, d.shards, parts); err != nil {
		return nil, err
	}
	bundle := recipe.Bundle{
		Recipe: t.Recipe.Name, Settings: t.Settings, Parts: parts,
		Annotator: builtin.Annotator().WeightsDigest(t.Recipe.Layers), Documents: len(d.IDs) + d.rawDocuments, Tokens: d.Tokens,
	}
	return bundle.Encode()
}

// Featurize makes a recipe's column files, and writes them to w in order.
// It returns the names of the label columns.
func (e *Env) Featurize(job *jobs.Job, t Training, w io.Writer) (labels []string, read Read, err error) {
	ctx := job.Context()
	if err := t.chooseBase(); err != nil {
		return nil, read, err
	}
	written := 0
	err = e.rebuilding(job, "cache", t.Corpus.Repeatable, func(a *attempt) error {
		d, err := a.trainingData(ctx, job, t, t.Recipe.Layers)
		if err != nil {
			return err
		}
		engine := a.engine(job, t)
		columns, err := t.Recipe.Columns(ctx, engine, d.shards, t.Settings)
		if err != nil {
			return err
		}
		labels, read = columns.Labels, d.read()
		for ; written < len(columns.Files); written++ {
			file, err := engine.Get(ctx, columns.Files[written])
			if err != nil {
				return err
			}
			if _, err := w.Write(bytes.ReplaceAll(file, []byte(crf.AnyLabel), []byte("-"))); err != nil {
				return err
			}
		}
		return nil
	})
	return labels, read, err
}
