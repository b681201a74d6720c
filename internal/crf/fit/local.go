package fit

import (
	"context"

	"keymill/internal/crf"
	"keymill/internal/crf/index"
	"keymill/internal/crf/loss"
)

// Local trains a model in this process. Each column file is a shard, and how
// the sequences are cut into files does not change the model.
func Local(ctx context.Context, columnFiles [][]byte, template *crf.Template, o Options) (*crf.Model, error) {
	models, err := LocalAll(ctx, columnFiles, index.Spec{Template: template, Features: o.Features, Labels: []int{o.Label}}, o)
	if err != nil {
		return nil, err
	}
	return models[0], nil
}

// LocalAll trains a model for each label column of the Spec, over one index.
func LocalAll(ctx context.Context, columnFiles [][]byte, spec index.Spec, o Options) ([]*crf.Model, error) {
	x, shards, err := Prepare(ctx, columnFiles, spec, o)
	if err != nil {
		return nil, err
	}
	models := make([]*crf.Model, len(spec.Labels))
	for target := range models {
		t, err := New(x, target, o)
		if err != nil {
			return nil, err
		}
		objective, err := LocalObjective(shards, target, o.Threads)
		if err != nil {
			return nil, err
		}
		if err := t.Run(ctx, objective, nil); err != nil {
			return nil, err
		}
		if models[target], err = t.Model(); err != nil {
			return nil, err
		}
	}
	return models, nil
}

// LocalObjective evaluates all of an index's compiled shards in this process.
func LocalObjective(shards [][]byte, target, threads int) (Objective, error) {
	threads = Options{Threads: threads}.withDefaults().Threads
	group, err := loss.NewGroup(shards, target, threads)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, weights []float32, sums *loss.Sums) error {
		return group.Add(ctx, weights, sums, threads)
	}, nil
}
