package pipeline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	"keymill/internal/crf"
	"keymill/internal/crf/fit"
	"keymill/internal/crf/loss"
	"keymill/internal/jobs"
	"keymill/internal/jobs/gradient"
	"keymill/internal/recipe"
	"keymill/internal/store"
)

// fitRequest is all that determines a CRF.
type fitRequest struct {
	indexRequest
	// Target is the model's place in Spec.Labels.
	Target int
	Learner
}

// Learner is how a CRF is trained.
type Learner = fit.Settings

func (e *engine) Fit(ctx context.Context, f recipe.Fit) (recipe.Ref, error) {
	job := e.job.Child("fit", f.Name)
	job.Stage("index", "", 0)
	var start []byte
	if e.from != nil {
		if start = e.from.Parts[f.Name+".crf"]; start == nil {
			job.Note("the model to start from has no CRF named %s, so this one starts from zero", f.Name)
		}
	}
	r, w := e.request(f), &watcher{job: job, log: io.Discard, score: e.holdout.scorer(f)}
	output := key(e.prefix, "crf", fit.Version, r, sha256.Sum256(start))
	err := e.trainOnce(ctx, job, output, func(checkpoint *checkpointer) (_ []byte, err error) {
		var from *crf.Model
		if w.checkpoint = checkpoint; start != nil {
			if from, err = crf.UnmarshalModel(start); err != nil {
				return nil, fmt.Errorf("the model to start from: %w", err)
			}
		}
		model, err := e.fit(ctx, e.job, r, from, w)
		if err != nil {
			return nil, err
		}
		return model.Marshal(), nil
	})
	if err == nil {
		err = w.scoreStored(ctx, e.Store, output)
	}
	return output, job.Finish(err)
}

func (e *engine) request(f recipe.Fit) fitRequest {
	labels := []int{f.Label}
	if f.Labels > 1 {
		labels = nil
		for i := range f.Labels {
			labels = append(labels, f.Features+i)
		}
	}
	learner := Learner{Algorithm: f.Algorithm, Cost: f.Cost, Eta: f.Eta, MaxIterations: f.MaxIterations}
	spec := indexSpec{Template: []byte(f.Template), Features: f.Features, Labels: labels, Unshared: learner.Online()}
	return fitRequest{indexRequest{f.Columns, spec, cmp.Or(f.MinCount, 1), e.maxWeights}, slices.Index(labels, f.Label), learner}
}

// fit trains one CRF on column files in the store. The index may serve several,
// so its stages are shown on the parent job.
func (a *attempt) fit(ctx context.Context, parent *jobs.Job, r fitRequest, from *crf.Model, w *watcher) (*crf.Model, error) {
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

	o := fit.Options{Settings: r.Learner, Threads: a.Threads, MaxMemory: a.memory, From: from}
	return w.train(ctx, x.Index, r.Target, a.storedShards(ctx, w.job, x.shards, r.Target), o)
}

// storedShards is compiled shards in the store, whose gradients the workers compute.
func (e *Env) storedShards(ctx context.Context, job *jobs.Job, shards []gradient.Shard, target int) fit.Data {
	return fit.Data{
		Shards: len(shards),
		Load:   func(i int) ([]byte, error) { return store.Load(ctx, e.Store, shards[i].Key) },
		Open: func(layout *loss.Layout) (fit.Objective, func(), error) {
			return e.objective(ctx, job, shards, target, layout)
		},
	}
}
