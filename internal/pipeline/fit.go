package pipeline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"keymill/internal/crf"
	"keymill/internal/crf/fit"
	"keymill/internal/crf/online"
	"keymill/internal/jobs"
	"keymill/internal/recipe"
	"keymill/internal/store"
)

// fitChoices are the user's choices that apply to every CRF of a recipe.
type fitChoices struct {
	maxWeights int64
	from       *recipe.Bundle
	holdout    *holdout
}

// fitRequest is all that determines a CRF.
type fitRequest struct {
	indexRequest
	// Target is the model's place in Spec.Labels.
	Target int
	Learner
}

// Learner is how a CRF is trained. Zero values are crf_learn's defaults.
type Learner struct {
	Algorithm     string
	Cost, Eta     float64
	MaxIterations int
	Shrinking     int
}

func (l Learner) options(threads int, memory int64, from *crf.Model) fit.Options {
	return fit.Options{
		Algorithm: l.Algorithm, Cost: l.Cost, Eta: l.Eta, MaxIterations: l.MaxIterations,
		Threads: threads, MaxMemory: memory, From: from,
	}
}

func (e *engine) Fit(ctx context.Context, f recipe.Fit) (recipe.Ref, error) {
	job := e.job.Child("fit", f.Name)
	job.Update(func(s *jobs.Status) { s.Stage = "index" })
	output, err := e.fitPart(ctx, job, f)
	return recipe.Ref(output), job.Finish(err)
}

func (e *engine) fitPart(ctx context.Context, job *jobs.Job, f recipe.Fit) (string, error) {
	r := e.request(f)
	var start []byte
	if e.from != nil {
		if start = e.from.Parts[f.Name+".crf"]; start == nil {
			job.Note("--from has no CRF named %s, so this one starts from zero", f.Name)
		}
	}
	output := key(e.prefix, "crf", fit.Version, r, sha256.Sum256(start))
	w := &watcher{job: job, score: e.holdout.scorer(f)}
	job.Pin(output)
	if found, err := store.Has(ctx, e.Store, output); err != nil {
		return "", err
	} else if found {
		job.Stage("reused", "", 0)
		return output, w.scoreStored(ctx, e.Store, output)
	}

	var from *crf.Model
	if start != nil {
		var err error
		if from, err = crf.UnmarshalModel(start); err != nil {
			return "", fmt.Errorf("--from: %w", err)
		}
	}
	checkpoint := &checkpointer{store: e.Store, key: key(e.prefix, "checkpoint", output), every: e.CheckpointEvery}
	model, err := e.fit(ctx, e.job, r, from, w, checkpoint)
	if err != nil {
		return "", err
	}
	if err := store.Save(ctx, e.Store, output, model.Marshal()); err != nil {
		return "", err
	}
	return output, e.Store.Delete(ctx, checkpoint.key)
}

func (e *engine) request(f recipe.Fit) fitRequest {
	labels := []int{f.Label}
	if f.Labels > 1 {
		labels = nil
		for i := range f.Labels {
			labels = append(labels, f.Features+i)
		}
	}
	return fitRequest{
		indexRequest{keysOf(f.Columns), indexSpec{[]byte(f.Template), f.Features, labels}, cmp.Or(f.MinCount, 1), e.maxWeights},
		slices.Index(labels, f.Label),
		Learner{Algorithm: f.Algorithm, Cost: f.Cost, Eta: f.Eta, MaxIterations: f.MaxIterations},
	}
}

// fit trains one CRF on column files in the store. The index may serve several,
// so its stages are shown on the parent job.
func (a *attempt) fit(ctx context.Context, parent *jobs.Job, r fitRequest, from *crf.Model, w *watcher, checkpoint *checkpointer) (*crf.Model, error) {
	if online.Known(r.Algorithm) {
		return a.fitOnline(ctx, r, from, w)
	}
	x, err := a.index(ctx, parent, r.indexRequest)
	if err != nil {
		return nil, err
	}
	parent.Stage("fit", "", 0)
	need := min(fit.Memory(x.Index, r.Target, a.Threads), a.memory)
	if err := a.fitting.Acquire(ctx, need); err != nil {
		return nil, err
	}
	defer a.fitting.Release(need)

	trainer, err := fit.New(x.Index, r.Target, r.options(a.Threads, a.memory, from))
	if err != nil {
		return nil, err
	}
	w.start(x.Sequences, x.Size.Weights(len(x.LabelNames[r.Target])))
	if err := checkpoint.resume(ctx, w.job, trainer); err != nil {
		return nil, err
	}
	objective, release, err := a.objective(ctx, w.job, x.shards, r.Target, trainer.Layout())
	if err != nil {
		return nil, err
	}
	err = trainer.Run(ctx, objective, func(it fit.Iteration) error {
		if err := w.iterated(it.Number, it.Objective, it.String(), trainer.Model); err != nil {
			return err
		}
		return checkpoint.saveIfDue(ctx, trainer)
	})
	release()
	if err != nil {
		return nil, err
	}
	return w.finish(trainer.Model())
}
