package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"iter"
	"slices"

	"golang.org/x/sync/errgroup"

	"keymill/internal/doc"
	"keymill/internal/jobs"
	"keymill/internal/shard"
)

// maxFinished is how many shards' results may wait in memory behind a slow
// shard, or for a slow reader of the output.
const maxFinished = 256

// eachShard cuts items into shards, runs work on many at once, and gives collect
// the results in the order of the input. It keeps the listing only a little ahead
// of the workers, however many there are, so that few shards are in memory.
func eachShard[R any](ctx context.Context, e *Env, items func(context.Context) iter.Seq2[doc.Item, error],
	work func(context.Context, []doc.Item) (R, error), collect func(R) error,
) error {
	g, ctx := errgroup.WithContext(ctx)
	ahead := e.Queue.NewWindow(func(threads int) int { return 4 + 2*threads })
	inOrder := make(chan chan R, maxFinished)
	g.Go(func() error {
		defer close(inOrder)
		for items, err := range shard.Cut(items(ctx)) {
			if err == nil {
				err = ahead.Enter(ctx)
			}
			if err != nil {
				return err
			}
			result := make(chan R, 1)
			g.Go(func() error {
				defer ahead.Leave()
				r, err := work(ctx, items)
				if err == nil {
					result <- r
				}
				return err
			})
			select {
			case inOrder <- result:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	g.Go(func() error {
		for result := range inOrder {
			select {
			case r := <-result:
				if err := collect(r); err != nil {
					return err
				}
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	return g.Wait()
}

// shardPayload is how a task over a shard of items travels: a line of JSON, and then the shard.
func shardPayload(task any, items []doc.Item) ([]byte, error) {
	line, err := json.Marshal(task)
	return slices.Concat(line, []byte("\n"), shard.Encode(items)), err
}

// shardHandler adapts a function of a task that travels as a shardPayload.
func shardHandler[T any](run func(context.Context, T, []doc.Item) ([]byte, error)) jobs.Handler {
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		line, encoded, _ := bytes.Cut(payload, []byte("\n"))
		items, err := shard.Decode(encoded)
		if err != nil {
			return nil, err
		}
		return handler(func(ctx context.Context, task T) ([]byte, error) { return run(ctx, task, items) })(ctx, line)
	}
}
