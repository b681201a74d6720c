// Package pipeline holds the stages of training and extraction, a file each:
// how the coordinator plans one, and the task that a worker runs for it.
//
// Every stage writes objects whose keys are hashes of all that determines them.
// A task whose output exists is done, and one whose output is missing is issued
// again. That is all there is to retries, resuming and cheap retraining.
package pipeline

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"keymill/internal/jobs"
	"keymill/internal/jobs/telemetry"
	"keymill/internal/store"
)

// Env is what a coordinator works with.
type Env struct {
	Store store.Store
	Conn  *jobs.Conn
	Queue *jobs.Queue
	// Threads is how many threads this process may keep busy.
	Threads int
	// CheckpointEvery is the least time between a fit's checkpoints.
	CheckpointEvery time.Duration

	// host is the embedded worker, or nil if the workers are elsewhere.
	host *Host
	// fitting holds the memory of the fits in progress, so that concurrent
	// ones take turns when they do not fit together.
	fitting *semaphore.Weighted
	memory  int64
	stop    func()
}

// Connect reaches the workers at a NATS server or, with no server, starts one
// in this process.
func Connect(ctx context.Context, s store.Store, servers string, threads int, log *slog.Logger) (*Env, error) {
	conn, err := jobs.Connect(ctx, servers, s, StagesVersion(), log)
	if err != nil {
		return nil, err
	}
	queue, err := jobs.NewQueue(conn)
	if err != nil {
		conn.Close()
		return nil, err
	}
	memory := telemetry.UsableMemory()
	e := &Env{Store: s, Conn: conn, Queue: queue, Threads: threads, fitting: semaphore.NewWeighted(memory), memory: memory, stop: func() {}}
	if conn.Embedded() {
		e.embedWorker(context.WithoutCancel(ctx), log)
	}
	return e, nil
}

func (e *Env) embedWorker(ctx context.Context, log *slog.Logger) {
	ctx, cancel := context.WithCancel(ctx)
	e.host = NewHost(e.Store, e.Threads)
	worker := &jobs.Worker{Conn: e.Conn, Name: jobs.WorkerName(), Threads: e.Threads, Handlers: e.host.Handlers()}
	var running sync.WaitGroup
	running.Go(func() {
		if err := worker.Run(ctx); err != nil && ctx.Err() == nil {
			log.Error("the embedded worker stopped", "error", err)
		}
	})
	e.stop = func() {
		cancel()
		running.Wait()
		e.host.Close()
	}
}

// Close stops the embedded worker and leaves NATS.
func (e *Env) Close() {
	e.stop()
	e.Conn.Close()
}
