package jobs

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// Queue is the coordinator's end of the work queue, for one job and its children.
// It lasts as long as its connection, and is safe for concurrent use.
type Queue struct {
	conn *Conn
	// out has the tasks that are queued or running. It takes only a few more than the
	// workers have threads, so a small job's tasks never lie behind all of a large one's.
	out *Window

	mu sync.Mutex
	// changed is signalled when a Window may have room.
	changed sync.Cond
	// workers has the last announcement of every worker that was ever heard, by name.
	workers map[string]*presence
	// natsIsSilent is set while the server does not answer, though the connection may stand.
	natsIsSilent bool
	// needs counts, for each job, the calls of NeedWorkers that have not ended.
	needs map[*Job]int
	// longest is the most time that a finished task of each kind took.
	longest map[string]time.Duration
}

// NewQueue starts to listen for workers.
func NewQueue(c *Conn) (*Queue, error) {
	q := &Queue{conn: c, workers: map[string]*presence{}, needs: map[*Job]int{}, longest: map[string]time.Duration{}}
	q.changed.L = &q.mu
	// The extra quarter keeps threads busy while reports and tickets travel.
	q.out = q.NewWindow(func(threads int) int { return threads + (threads+3)/4 })
	if _, err := c.nc.Subscribe(presenceSubject, q.hear); err != nil {
		return nil, err
	}
	c.publish(rollCallSubject, c.presence(WorkerInfo{}))
	go q.watchWorkers()
	return q, nil
}

func (q *Queue) locked(f func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	f()
}

// Do has a worker run a task, and returns once task.Output is in the store. It
// outlasts workers that die or freeze, and a NATS that restarts or loses its data.
// A handler's error comes back with its text unchanged, and errors.Is finds
// store.ErrNotFound, store.ErrCorrupt and store.ErrFull in it. If the workers
// that take the task keep dying, the error is ErrKillsWorkers.
func (q *Queue) Do(ctx context.Context, job *Job, task Task) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(job.ctx, cancel)()
	defer q.NeedWorkers(job)()
	if err := q.out.Enter(ctx); err != nil {
		return err
	}
	defer q.out.Leave()
	return newDispatch(q, job, task).run(ctx)
}

// Window limits how much work is under way, to an amount that grows and
// shrinks with the workers. Callers enter in the order in which they came.
type Window struct {
	queue *Queue
	size  func(threads int) int
	// turn is held by the caller that enters next.
	turn   *semaphore.Weighted
	inside int // guarded by the queue's mutex
}

// NewWindow returns a window whose size is a function of all the workers' threads.
func (q *Queue) NewWindow(size func(threads int) int) *Window {
	return &Window{queue: q, size: size, turn: semaphore.NewWeighted(1)}
}

// Enter waits for room. Unless it fails, the caller must call Leave.
func (w *Window) Enter(ctx context.Context) error {
	if err := w.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer w.turn.Release(1)
	q := w.queue
	defer context.AfterFunc(ctx, func() { q.locked(q.changed.Broadcast) })()
	q.mu.Lock()
	defer q.mu.Unlock()
	for w.inside >= w.size(q.threads()) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		q.changed.Wait()
	}
	w.inside++
	return nil
}

// Leave makes room for the next caller.
func (w *Window) Leave() {
	w.queue.locked(func() { w.inside-- })
	w.queue.changed.Broadcast()
}
