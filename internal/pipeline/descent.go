package pipeline

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"keymill/internal/jobs"
	"keymill/internal/jobs/gradient"
	"keymill/internal/nn"
	"keymill/internal/recipe"
	"keymill/internal/store"
	"keymill/internal/support/wire"
)

func (e *engine) Learn(ctx context.Context, l recipe.Learning) ([]float32, error) {
	params, err := json.Marshal(l.Params)
	if err != nil {
		return nil, err
	}
	job, shards := e.job.Child("fit", l.Name), slices.Concat(l.Over...)
	loss := stepTask{Step: l.Step.Name, Version: l.Step.Version, Params: params, Shared: l.Shared}
	output := key(e.prefix, "weights", nn.Version, loss, shards, l.Options, wire.Bytes(l.Start))
	err = e.trainOnce(ctx, job, output, func(checkpoint *checkpointer) ([]byte, error) {
		job.Stage("fit", "", 0)
		descent := nn.NewDescent(l.Start, l.Options)
		if err := checkpoint.resume(ctx, job, descent); err != nil {
			return nil, err
		}
		exchange, release, err := e.batchExchange(ctx, job, loss, shards)
		if err != nil {
			return nil, err
		}
		defer release()
		err = descent.Run(ctx, exchange, func(p nn.Progress) error {
			job.Iterated(p.Step, p.Loss)
			return checkpoint.saveIfDue(ctx, job, descent)
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", l.Name, err)
		}
		return wire.Bytes(descent.Weights()), nil
	})
	var weights []byte
	if err == nil {
		weights, err = store.Load(ctx, e.Store, output)
	}
	return wire.View[float32](weights), job.Finish(err)
}

// batchExchange sums batches in this process if the worker is embedded, and
// otherwise on the workers. The two give the same bits.
func (e *Env) batchExchange(ctx context.Context, job *jobs.Job, loss stepTask, keys []string) (_ nn.Exchange, release func(), err error) {
	if e.host != nil {
		g, err := e.host.loadExamples(ctx, loss, keys)
		return func(ctx context.Context, request []byte, add func([]byte) error) error {
			reply, err := g.Evaluate(ctx, request)
			if err != nil {
				return err
			}
			return add(reply)
		}, func() { _ = g.Close() }, err // all that it can fail to free is a cache
	}
	shards := make([]gradient.Shard, len(keys))
	for i, key := range keys {
		shards[i] = gradient.Shard{Key: key, Cost: 1}
	}
	batch := &gradient.Part{} // every group gets the same request
	x, release := e.openExchange(job, groupSpec{Loss: &loss}, shards, func([]byte) (*gradient.Part, error) { return batch, nil })
	return func(ctx context.Context, request []byte, add func([]byte) error) error {
		batch.Weights, batch.Add = func() []byte { return request }, add
		return x.Evaluate(ctx)
	}, release, nil
}

// exampleGroup is a worker's side of a descent. It reads all the weights, so it lists no rows.
type exampleGroup struct{ *nn.Group }

func (exampleGroup) Rows() []byte { return nil }

func (h *Host) loadExamples(ctx context.Context, t stepTask, keys []string) (gradient.Group, error) {
	step, in, err := h.prepareStep(ctx, t)
	if err != nil {
		return nil, err
	}
	losses := make([]nn.Loss, h.Threads)
	for i := range losses {
		if losses[i], err = step.Loss(in); err != nil {
			return nil, err
		}
	}
	g, err := nn.LoadGroup(len(keys), func(i int) ([]byte, error) { return store.Load(ctx, h.Store, keys[i]) }, losses)
	return exampleGroup{g}, err
}
