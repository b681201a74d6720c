package pipeline

import (
	"context"
	"errors"
	"slices"

	"keymill/internal/crf"
	"keymill/internal/crf/fit"
	"keymill/internal/crf/index"
	"keymill/internal/jobs"
	"keymill/internal/jobs/gradient"
	"keymill/internal/store"
	"keymill/internal/support/parallel"
)

// Attributes are counted in one hash partition for each partitionBytes of
// compressed columns, which is about a million attributes.
const (
	partitionBytes = 2 << 20
	maxPartitions  = 256
)

// Each counting task writes an object for each partition, so a task takes several
// column files: up to countBytes of them, if that leaves minCountTasks tasks.
const (
	countBytes    = 4 << 20
	minCountTasks = 64
)

// indexRequest is all that determines an index and its compiled shards.
type indexRequest struct {
	Columns    []string
	Spec       indexSpec
	MinCount   int
	MaxWeights int64
}

// indexSpec is an index.Spec that can be sent to a worker. The template is bytes, since
// JSON would alter text that is not UTF-8.
type indexSpec struct {
	Template                  []byte
	Features                  int
	Labels                    []int
	Unshared, Literal, Wapiti bool
}

func (s indexSpec) parse() (index.Spec, error) {
	template, err := crf.Parser(s.Wapiti)("template", s.Template)
	return index.Spec{Template: template, Features: s.Features, Labels: s.Labels, Unshared: s.Unshared, Literal: s.Literal}, err
}

// indexed is a corpus that is ready for gradients.
type indexed struct {
	*index.Index
	shards []gradient.Shard
}

// index has the workers count a corpus's attributes and compile its shards. The
// coordinator sees only the attributes that reach the cutoff.
func (a *attempt) index(ctx context.Context, job *jobs.Job, r indexRequest) (indexed, error) {
	name := key(a.prefix, "index", index.Version, r)
	return once(a, name, func() (indexed, error) {
		spec, err := r.Spec.parse()
		if err != nil {
			return indexed{}, err
		}
		summaries, counts, err := a.countAttributes(ctx, job, r)
		if err != nil {
			return indexed{}, err
		}
		all := index.Summary{Start: "the columns"}
		for _, s := range summaries {
			if err := all.Add(s); err != nil {
				return indexed{}, err
			}
		}
		if err := all.Check(); err != nil {
			return indexed{}, err
		}
		parts, err := a.keptAttributes(ctx, job, r, spec, all, counts)
		if err != nil {
			return indexed{}, err
		}
		x, err := index.Build(spec, all, parts)
		if err != nil {
			return indexed{}, err
		}
		if err := store.Save(ctx, a.Store, name, x.Marshal()); err != nil {
			return indexed{}, err
		}
		shards, err := a.compile(ctx, job, name, r.Columns, summaries)
		return indexed{x, shards}, err
	})
}

// countAttributes returns each shard's summary, and for each partition the keys
// of its counts.
func (a *attempt) countAttributes(ctx context.Context, job *jobs.Job, r indexRequest) ([]index.Summary, [][]string, error) {
	sizes, err := parallel.Map(ctx, requestsAtOnce, r.Columns, a.Store.Stat)
	if err != nil {
		return nil, nil, err
	}
	var total int64
	for _, info := range sizes {
		total += info.Size
	}
	counts := make([][]string, min(1+total/partitionBytes, maxPartitions))
	var tasks []task
	for end := 0; end < len(sizes); {
		first, room := end, min(total/minCountTasks, countBytes)-sizes[end].Size
		for end++; end < len(sizes) && sizes[end].Size <= room; end++ {
			room -= sizes[end].Size
		}
		t := countTask{Spec: r.Spec, Columns: r.Columns[first:end], FirstShard: first}
		output := key(a.prefix, "summary", index.Version, t, len(counts))
		for p := range counts {
			t.Parts = append(t.Parts, key(a.prefix, "counts", output, p))
			counts[p] = append(counts[p], t.Parts[p])
		}
		tasks = append(tasks, task{countKind, output, t.Parts, t})
	}
	summaries, err := stageJSON[[]index.Summary](ctx, a, job, "count attributes", tasks)
	return slices.Concat(summaries...), counts, err
}

// keptAttributes merges each partition's counts, chooses the cutoff, and returns
// the partitions with the attributes that reach it.
func (a *attempt) keptAttributes(ctx context.Context, job *jobs.Job, r indexRequest, spec index.Spec, all index.Summary, counts [][]string) ([][]byte, error) {
	merged, histogram, err := a.merge(ctx, job, "merge attributes", counts, r.MinCount)
	if err != nil {
		return nil, err
	}
	labels, cutoff := 0, r.MinCount
	for _, names := range all.Labels {
		labels = max(labels, len(names))
	}
	if r.MaxWeights > 0 {
		cutoff = histogram.Cutoff(spec.Template, labels, r.MinCount, int(r.MaxWeights))
	}
	size := histogram.Size(spec.Template, cutoff)
	if cutoff > r.MinCount && size.Attributes() == 0 {
		return nil, errors.New("the limit on weights is too small for any attribute: raise it")
	} else if err := fit.CheckSize(size, labels, a.memory); err != nil {
		return nil, err
	}
	if cutoff > r.MinCount {
		job.Note("raised the cutoff from %d to %d, so that %d weights become %d and fit the limit of %d", r.MinCount, cutoff,
			histogram.Size(spec.Template, r.MinCount).Weights(labels), size.Weights(labels), r.MaxWeights)
		if merged, _, err = a.merge(ctx, job, "drop rare attributes", slices.Collect(slices.Chunk(merged, 1)), cutoff); err != nil {
			return nil, err
		}
	}
	return loadAll(ctx, a.Store, merged)
}

// merge adds up the counts of each partition, and keeps the attributes that reach
// minCount. It returns the key of each partition, and the histogram of them all.
func (a *attempt) merge(ctx context.Context, job *jobs.Job, stage string, counts [][]string, minCount int) ([]string, index.Histogram, error) {
	tasks, merged := make([]task, len(counts)), make([]string, len(counts))
	for p, parts := range counts {
		output := key(a.prefix, "histogram", parts, minCount)
		merged[p] = key(a.prefix, "attributes", output)
		tasks[p] = task{mergeKind, output, merged[p : p+1], mergeTask{parts, minCount, merged[p]}}
	}
	histograms, err := stageJSON[index.Histogram](ctx, a, job, stage, tasks)
	return merged, slices.Concat(histograms...), err
}

func (a *attempt) compile(ctx context.Context, job *jobs.Job, indexKey string, columns []string, summaries []index.Summary) ([]gradient.Shard, error) {
	var tasks []task
	var shards []gradient.Shard
	for i, file := range columns {
		if summaries[i].Tokens > 0 {
			t := compileTask{indexKey, file, i}
			output := key(a.prefix, "compiled", t)
			tasks = append(tasks, task{kind: compileKind, output: output, payload: t})
			shards = append(shards, gradient.Shard{Key: output, Cost: int64(summaries[i].Tokens)})
		}
	}
	_, _, err := a.stage(ctx, job, "compile shards", tasks)
	return shards, err
}

// stageJSON runs a stage whose outputs are small, and reads them.
func stageJSON[T any](ctx context.Context, a *attempt, job *jobs.Job, name string, tasks []task) ([]T, error) {
	outputs, _, err := a.stage(ctx, job, name, tasks)
	if err != nil {
		return nil, err
	}
	return parallel.Map(ctx, requestsAtOnce, outputs, func(ctx context.Context, key string) (T, error) { return store.LoadJSON[T](ctx, a.Store, key) })
}
