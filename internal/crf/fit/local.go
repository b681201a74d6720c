package fit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"keymill/internal/crf"
	"keymill/internal/crf/index"
	"keymill/internal/crf/loss"
	"keymill/internal/parallel"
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

// Prepare runs the steps of package index in this process, and returns the index
// and the compiled shards.
func Prepare(ctx context.Context, columnFiles [][]byte, spec index.Spec, o Options) (*index.Index, [][]byte, error) {
	if err := o.Check(); err != nil {
		return nil, nil, err
	}
	o = o.withDefaults()
	all, partitions, err := countAll(ctx, columnFiles, spec, o.Threads)
	if err != nil {
		return nil, nil, err
	}
	parts, histograms := make([][]byte, len(partitions)), make([]index.Histogram, len(partitions))
	parallel.For(o.Threads, len(parts), func(_, p int) {
		parts[p], histograms[p] = partitions[p].Bytes(o.MinCount), partitions[p].Histogram()
		partitions[p].Merger = index.Merger{}
	})
	size := index.Histogram(slices.Concat(histograms...)).Size(spec.Template, o.MinCount)
	for _, labels := range all.Labels {
		if err := CheckSize(size, len(labels), o.MaxMemory); err != nil {
			return nil, nil, err
		}
	}
	x, err := index.Build(spec, all, parts)
	if err != nil {
		return nil, nil, err
	}
	shards := make([][]byte, len(columnFiles))
	err = parallel.Try(o.Threads, len(shards), func(i int) (err error) {
		if err = context.Cause(ctx); err == nil {
			shards[i], err = x.Compile(fileName(i), columnFiles[i])
		}
		return err
	})
	return x, shards, err
}

func fileName(i int) string { return fmt.Sprint("column file ", i+1) }

type partition struct {
	sync.Mutex
	index.Merger
}

// countAll merges each file's counts as soon as they are made, so that they are
// never all in memory.
func countAll(ctx context.Context, columnFiles [][]byte, spec index.Spec, threads int) (index.Summary, []partition, error) {
	all := index.Summary{Start: fileName(0) + ":1"}
	partitions, summaries := make([]partition, max(16, 2*threads)), make([]index.Summary, len(columnFiles))
	err := parallel.Try(threads, len(columnFiles), func(i int) error {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		summary, parts, err := index.Count(spec, fileName(i), i, columnFiles[i], len(partitions))
		if err != nil {
			return err
		}
		summaries[i] = summary
		// Files start at different partitions, not to queue behind one another.
		return parallel.Try(max(1, threads/len(columnFiles)), len(parts), func(k int) error {
			p := (k + 7*i) % len(parts)
			partitions[p].Lock()
			defer partitions[p].Unlock()
			return partitions[p].Add(parts[p])
		})
	})
	for i := 0; i < len(summaries) && err == nil; i++ {
		err = all.Add(summaries[i])
	}
	return all, partitions, cmp.Or(err, all.Check())
}
