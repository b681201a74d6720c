package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"keymill/internal/crf"
	"keymill/internal/crf/index"
	"keymill/internal/support/parallel"
)

// Local trains a model on column files in this process. Each file is a shard, and
// how the sequences are cut into files does not change the model.
func Local(ctx context.Context, columnFiles [][]byte, template *crf.Template, o Options) (*crf.Model, error) {
	x, data, err := Prepare(ctx, columnFiles, index.Spec{Template: template, Features: o.Features, Labels: []int{o.Label}, Unshared: o.Online()}, o)
	if err != nil {
		return nil, err
	}
	return Train(ctx, x, 0, data, o)
}

// Prepare runs the steps of package index in this process.
func Prepare(ctx context.Context, columnFiles [][]byte, spec index.Spec, o Options) (*index.Index, Data, error) {
	o = o.withDefaults()
	var x *index.Index
	err := errTooManyAttributes
	for passes := 1; errors.Is(err, errTooManyAttributes); passes *= 4 {
		c := attributeCounter{files: columnFiles, spec: spec, options: o, passes: passes}
		x, err = c.index(ctx)
	}
	if err != nil {
		return nil, Data{}, err
	}
	shards := make([][]byte, len(columnFiles))
	err = parallel.Try(o.Threads, len(shards), func(i int) (err error) {
		if err = context.Cause(ctx); err == nil {
			shards[i], err = x.Compile(fileName(i), columnFiles[i])
		}
		return err
	})
	return x, Data{Shards: len(shards), Load: func(i int) ([]byte, error) { return shards[i], nil }}, err
}

func fileName(i int) string { return fmt.Sprint("column file ", i+1) }

// attributeCounter counts attributes. Where they would not all fit in memory before the
// cutoff, it goes over the files in several passes, each for some partitions.
type attributeCounter struct {
	files   [][]byte
	spec    index.Spec
	options Options
	passes  int
}

// errTooManyAttributes asks for more passes, up to mostPasses.
var errTooManyAttributes = errors.New("the attributes do not fit in memory")

const mostPasses = 64

func (c *attributeCounter) index(ctx context.Context) (*index.Index, error) {
	var (
		all       index.Summary
		parts     [][]byte
		histogram index.Histogram
		tooLarge  error
	)
	for pass := range c.passes {
		partitions := make([]partition, max(16, 2*c.options.Threads))
		var err error
		if all, err = c.count(ctx, pass, partitions); err != nil {
			return nil, err
		}
		merged, histograms := make([][]byte, len(partitions)), make([]index.Histogram, len(partitions))
		parallel.For(c.options.Threads, len(partitions), func(_, p int) {
			merged[p], histograms[p] = partitions[p].Bytes(c.options.MinCount), partitions[p].Histogram()
			partitions[p].Merger = index.Merger{}
		})
		parts, histogram = append(parts, merged...), append(histogram, slices.Concat(histograms...)...)
		if tooLarge = c.checkSize(all, histogram); tooLarge != nil {
			parts = nil // the remaining passes only complete the figures of the refusal
		}
	}
	if tooLarge != nil {
		return nil, tooLarge
	}
	return index.Build(c.spec, all, parts)
}

func (c *attributeCounter) checkSize(all index.Summary, histogram index.Histogram) error {
	labels := 0
	for _, names := range all.Labels {
		labels = max(labels, len(names))
	}
	return CheckSize(histogram.Size(c.spec.Template, c.options.MinCount), labels, c.options.MaxMemory)
}

type partition struct {
	sync.Mutex
	index.Merger
}

// add merges a part, and returns how much more memory that takes.
func (p *partition) add(part []byte) (int64, error) {
	p.Lock()
	defer p.Unlock()
	before := p.Memory()
	err := p.Add(part)
	return p.Memory() - before, err
}

// count fills one pass's partitions. It merges each file's counts as soon as they
// are made, so that they are never all in memory.
func (c *attributeCounter) count(ctx context.Context, pass int, partitions []partition) (index.Summary, error) {
	n, threads, limit := len(partitions), c.options.Threads, c.options.MaxMemory/2
	summaries := make([]index.Summary, len(c.files))
	var held atomic.Int64
	err := parallel.Try(threads, len(c.files), func(i int) (err error) {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		var parts [][]byte
		if summaries[i], parts, err = index.Count(c.spec, fileName(i), i, c.files[i], c.passes*n); err != nil {
			return err
		}
		// Files start at different partitions, not to queue behind one another.
		return parallel.Try(max(1, threads/len(c.files)), n, func(k int) error {
			p := (k + 7*i) % n
			more, err := partitions[p].add(parts[pass*n+p])
			if held.Add(more) > limit && limit > 0 && c.passes < mostPasses {
				return errTooManyAttributes
			}
			return err
		})
	})
	all := index.Summary{Start: fileName(0) + ":1"}
	for i := 0; i < len(summaries) && err == nil; i++ {
		err = all.Add(summaries[i])
	}
	return all, cmp.Or(err, all.Check())
}
