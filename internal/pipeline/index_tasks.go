package pipeline

import (
	"context"
	"encoding/json"
	"fmt"

	"golang.org/x/sync/errgroup"

	"keymill/internal/crf/index"
	"keymill/internal/store"
)

const (
	countKind   = "count"
	mergeKind   = "merge"
	compileKind = "compile"
)

func columnsName(shard int) string { return fmt.Sprint("column file ", shard+1) }

// countTask counts the attributes of consecutive shards into Parts, and gives the
// index.Summary of each shard.
type countTask struct {
	Spec       indexSpec
	Columns    []string
	FirstShard int
	Parts      []string
}

func (h *Host) count(ctx context.Context, t countTask) ([]byte, error) {
	spec, err := t.Spec.parse()
	if err != nil {
		return nil, err
	}
	summaries, mergers := make([]index.Summary, len(t.Columns)), make([]index.Merger, len(t.Parts))
	var parts [][]byte
	for i, key := range t.Columns {
		columns, err := store.Load(ctx, h.Store, key)
		if err != nil {
			return nil, err
		}
		shard := t.FirstShard + i
		if summaries[i], parts, err = index.Count(spec, columnsName(shard), shard, columns, len(t.Parts)); err != nil {
			return nil, err
		}
		for p := 0; p < len(parts) && len(t.Columns) > 1; p++ {
			if err := mergers[p].Add(parts[p]); err != nil {
				return nil, err
			}
		}
	}
	saves, ctx := errgroup.WithContext(ctx)
	saves.SetLimit(requestsAtOnce)
	for p, part := range parts {
		if len(t.Columns) > 1 {
			part = mergers[p].Bytes(0)
		}
		saves.Go(func() error { return h.save(ctx, t.Parts[p], store.WrapQuickly(part)) })
	}
	if err := saves.Wait(); err != nil {
		return nil, err
	}
	return json.Marshal(summaries)
}

// mergeTask adds up one partition into Merged, and gives its index.Histogram.
type mergeTask struct {
	Parts    []string
	MinCount int
	Merged   string
}

func (h *Host) merge(ctx context.Context, t mergeTask) ([]byte, error) {
	var merger index.Merger
	for _, key := range t.Parts {
		part, err := store.Load(ctx, h.Store, key)
		if err != nil {
			return nil, err
		}
		if err := merger.Add(part); err != nil {
			return nil, err
		}
	}
	if err := h.save(ctx, t.Merged, store.Wrap(merger.Bytes(t.MinCount))); err != nil {
		return nil, err
	}
	return json.Marshal(merger.Histogram())
}

// compileTask turns a column file into rows of an index.
type compileTask struct {
	Index, Columns string
	Shard          int
}

func (h *Host) compile(ctx context.Context, t compileTask) ([]byte, error) {
	x, err := h.indexes.Get(t.Index, func() (*index.Index, error) {
		data, err := store.Load(ctx, h.Store, t.Index)
		if err != nil {
			return nil, err
		}
		return index.Unmarshal(data)
	})
	if err != nil {
		return nil, err
	}
	columns, err := store.Load(ctx, h.Store, t.Columns)
	if err != nil {
		return nil, err
	}
	return x.Compile(columnsName(t.Shard), columns)
}
