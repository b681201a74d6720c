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
	// fitting counts the bytes that running fits need, so that they
	// take turns if they would not all fit in memory.
	fitting *semaphore.Weighted
	memory  int64
	// stopWorker ends the embedded worker.
	stopWorker func()
}

// Connect reaches the workers at a NATS server or, with no server, starts one
// in this process. With a nil store there are no workers, which only Learn allows.
func Connect(ctx context.Context, s store.Store, servers string, threads int, log *slog.Logger) (_ *Env, err error) {
	memory := telemetry.UsableMemory()
	e := &Env{Store: s, Threads: threads, fitting: semaphore.NewWeighted(memory), memory: memory}
	if s == nil {
		return e, nil
	}
	if e.Conn, err = jobs.Connect(ctx, servers, s, StagesVersion(), log); err != nil {
		return nil, err
	}
	if e.Queue, err = jobs.NewQueue(e.Conn); err != nil {
		e.Conn.Close()
		return nil, err
	}
	if e.Conn.Embedded() {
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
	e.stopWorker = func() {
		cancel()
		running.Wait()
		e.host.Close()
	}
}

// Close stops the embedded worker and leaves NATS.
func (e *Env) Close() {
	if e.host != nil {
		e.stopWorker()
	}
	if e.Conn != nil {
		e.Conn.Close()
	}
}
