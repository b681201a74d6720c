package pipeline

import (
	"context"

	"keymill/internal/crf/fit"
	"keymill/internal/crf/loss"
	"keymill/internal/jobs"
	"keymill/internal/jobs/gradient"
	"keymill/internal/store"
)

// objective returns the gradient of one target over compiled shards: in this
// process if the worker is embedded, and otherwise on the workers. The two give
// the same bits.
func (e *Env) objective(ctx context.Context, job *jobs.Job, shards []gradient.Shard, target int, layout *loss.Layout) (f fit.Objective, release func(), err error) {
	if e.host == nil {
		f, release = e.remoteObjective(job, shards, target, layout)
		return f, release, nil
	}
	keys := make([]string, len(shards))
	for i, s := range shards {
		keys[i] = s.Key
	}
	g, err := e.host.loadGroup(ctx, keys, target)
	if err != nil {
		return nil, nil, err
	}
	f = func(ctx context.Context, weights []float32, sums *loss.Sums) error {
		return g.Add(ctx, weights, sums, g.threads)
	}
	return f, func() { _ = g.Close() }, nil // all that it can fail to free is a cache
}

// group is a worker's side of the gradient exchange.
type group struct {
	*loss.Group
	threads int
}

func (h *Host) loadGroup(ctx context.Context, keys []string, target int) (*group, error) {
	g, err := loss.LoadGroup(loss.Source{
		Shards: len(keys), Load: func(i int) ([]byte, error) { return store.Load(ctx, h.Store, keys[i]) },
		Target: target, Threads: h.Threads, Budget: h.shardMemory,
	})
	return &group{g, h.Threads}, err
}

func (g *group) Evaluate(ctx context.Context, weights []byte) ([]byte, error) {
	return g.Reply(ctx, weights, g.threads)
}

func (e *Env) remoteObjective(job *jobs.Job, shards []gradient.Shard, target int, layout *loss.Layout) (_ fit.Objective, release func()) {
	var weights []float32 // of the evaluation in progress, as is sums
	var sums *loss.Sums
	x, release := e.openExchange(job, groupSpec{Target: target}, shards, func(rows []byte) (*gradient.Part, error) {
		selection, err := loss.NewSelection(layout, rows)
		return &gradient.Part{
			Weights: func() []byte { return selection.Request(weights) },
			Add:     func(reply []byte) error { return selection.Add(sums, reply) },
		}, err
	})
	return func(ctx context.Context, w []float32, s *loss.Sums) error {
		weights, sums = w, s
		return x.Evaluate(ctx)
	}, release
}
