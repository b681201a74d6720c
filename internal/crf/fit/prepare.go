package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"keymill/internal/crf/index"
	"keymill/internal/support/parallel"
)

// Prepare runs the steps of package index in this process. Each column file is a shard,
// and how the sequences are cut into files does not change the model.
func Prepare(ctx context.Context, columnFiles [][]byte, spec index.Spec, o Options) (*index.Index, Data, error) {
	o = o.withDefaults()
	x, err := buildIndex(ctx, columnFiles, spec, o, 1)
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

// errTooManyAttributes makes buildIndex start again with more passes, up to mostPasses.
var errTooManyAttributes = errors.New("the attributes do not fit in memory")

const mostPasses = 64

// buildIndex goes over the files in a number of passes, each of which counts a share of
// the attributes. So those that the cutoff drops need not all fit in memory at once.
func buildIndex(ctx context.Context, files [][]byte, spec index.Spec, o Options, passes int) (*index.Index, error) {
	var (
		all       index.Summary
		parts     [][]byte
		histogram index.Histogram
		tooLarge  error
	)
	for pass := range passes {
		mergers := make([]index.Merger, max(16, 2*o.Threads))
		var err error
		if all, err = count(ctx, files, spec, o, pass, passes, mergers); errors.Is(err, errTooManyAttributes) {
			return buildIndex(ctx, files, spec, o, 4*passes)
		} else if err != nil {
			return nil, err
		}
		merged, histograms := make([][]byte, len(mergers)), make([]index.Histogram, len(mergers))
		parallel.For(o.Threads, len(mergers), func(_, p int) {
			merged[p], histograms[p] = mergers[p].Bytes(o.MinCount), mergers[p].Histogram()
			mergers[p] = index.Merger{}
		})
		parts, histogram = append(parts, merged...), append(histogram, slices.Concat(histograms...)...)
		labels := slices.MaxFunc(all.Labels, func(a, b [][]byte) int { return len(a) - len(b) })
		if tooLarge = CheckSize(histogram.Size(spec.Template, o.MinCount), len(labels), o.MaxMemory); tooLarge != nil {
			parts = nil // the remaining passes only complete the figures in the error
		}
	}
	if tooLarge != nil {
		return nil, tooLarge
	}
	return index.Build(spec, all, parts)
}

// count fills one pass's mergers. It merges each file's counts as soon as they
// are made, so that they are never all in memory.
func count(ctx context.Context, files [][]byte, spec index.Spec, o Options, pass, passes int, mergers []index.Merger) (index.Summary, error) {
	n, limit := len(mergers), o.MaxMemory/2
	summaries, locks := make([]index.Summary, len(files)), make([]sync.Mutex, n)
	var held atomic.Int64
	err := parallel.Try(o.Threads, len(files), func(i int) (err error) {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		var parts [][]byte
		if summaries[i], parts, err = index.Count(spec, fileName(i), i, files[i], passes*n); err != nil {
			return err
		}
		return parallel.Try(max(1, o.Threads/len(files)), n, func(k int) error {
			p := (k + 7*i) % n // files start at different partitions, so that they seldom wait for a lock
			locks[p].Lock()
			defer locks[p].Unlock()
			before := mergers[p].Memory()
			err := mergers[p].Add(parts[pass*n+p])
			if held.Add(mergers[p].Memory()-before) > limit && limit > 0 && passes < mostPasses {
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
