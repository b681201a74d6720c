package pipeline

import (
	"context"
	"sync/atomic"
	"time"

	"keymill/internal/jobs"
)

// window keeps a listing only a little ahead of the workers, however many there
// are, so that the coordinator holds few shards at a time. One goroutine enters.
type window struct {
	queue  *jobs.Queue
	inside atomic.Int64
	left   chan struct{}
}

func newWindow(queue *jobs.Queue) *window {
	return &window{queue: queue, left: make(chan struct{}, 1)}
}

func (w *window) enter(ctx context.Context) error {
	for ctx.Err() == nil {
		room := 4
		for _, worker := range w.queue.Workers() {
			room += 2 * worker.Threads
		}
		if w.inside.Load() < int64(room) {
			w.inside.Add(1)
			return nil
		}
		select {
		case <-ctx.Done():
		case <-w.left:
		case <-time.After(time.Second): // a worker may have joined
		}
	}
	return context.Cause(ctx)
}

func (w *window) leave() {
	w.inside.Add(-1)
	select {
	case w.left <- struct{}{}:
	default:
	}
}
