package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"keymill/internal/crf/index"
	"keymill/internal/crf/loss"
	"keymill/internal/format"
	"keymill/internal/jobs"
	"keymill/internal/jobs/telemetry"
	"keymill/internal/model"
	"keymill/internal/model/modelstore"
	"keymill/internal/nlp/encoder"
	"keymill/internal/source"
	"keymill/internal/store"
	"keymill/internal/support/cache"
	"keymill/internal/support/parallel"
)

// A worker keeps up to keptObjects decoded indexes and models, until no task has used them for keepFor.
const keptObjects, keepFor = 4, 20 * time.Second

// requestsAtOnce is how many objects a task reads or writes at a time, to hide the store's latency.
const requestsAtOnce = 8

// Host is what a worker works with. It keeps nothing that cannot be rebuilt
// from the store.
type Host struct {
	Store   store.Store
	Parser  *format.Parser
	Fetcher *source.Fetcher
	Threads int

	// shardMemory is what compiled shards may fill before they go to local disk.
	shardMemory *loss.Budget

	indexes  *cache.Cache[*index.Index]
	models   *cache.Cache[*model.Model]
	encoders *cache.Cache[*encoder.Model]
}

// NewHost returns a host, which the caller must close.
func NewHost(s store.Store, threads int) *Host {
	return &Host{
		Store: s, Threads: threads, shardMemory: loss.NewBudget(telemetry.UsableMemory() / 2),
		Parser: format.NewParser(), Fetcher: source.NewFetcher(),
		indexes: cache.New[*index.Index](keptObjects, keepFor), models: cache.New[*model.Model](keptObjects, keepFor),
		encoders: cache.New[*encoder.Model](keptObjects, keepFor),
	}
}

// Close ends the processes that the host started.
func (h *Host) Close() { h.Parser.Close() }

// Handlers returns the handler of each kind of task.
func (h *Host) Handlers() map[string]jobs.Handler {
	return map[string]jobs.Handler{
		annotateKind: shardHandler(h.annotate),
		extractKind:  shardHandler(h.extract),
		stepKind:     handler(h.runStep),
		countKind:    handler(h.count),
		mergeKind:    handler(h.merge),
		compileKind:  handler(h.compile),
	}
}

// handler adapts a function of a task that travels as JSON.
func handler[T any](run func(context.Context, T) ([]byte, error)) jobs.Handler {
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		var task T
		if err := json.Unmarshal(payload, &task); err != nil {
			return nil, fmt.Errorf("a task that cannot be read: %w", err)
		}
		return run(ctx, task)
	}
}

func loadAll(ctx context.Context, s store.Store, keys []string) ([][]byte, error) {
	return parallel.Map(ctx, requestsAtOnce, keys, func(ctx context.Context, key string) ([]byte, error) { return store.Load(ctx, s, key) })
}

// encoder returns an encoder from the store, or nil for a nil ref.
func (h *Host) encoder(ctx context.Context, ref *encoder.Ref) (*encoder.Model, error) {
	if ref == nil {
		return nil, nil
	}
	return h.encoders.Get(ref.ID(), func() (*encoder.Model, error) {
		file, err := store.Load(ctx, h.Store, modelstore.EncoderKey(*ref))
		if store.IsLost(err) {
			// No stage would make it again, so store.IsLost must not be true of this error.
			return nil, errors.New("the store no longer holds the encoder " + ref.String() + " whole: run the command again")
		} else if err != nil {
			return nil, fmt.Errorf("encoder %s: %w", ref, err)
		}
		return encoder.Open(file)
	})
}
