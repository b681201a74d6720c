package jobs

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
)

// These subjects and the fields of presence are the same in every version, so
// that a worker that does not fit can be named.
const (
	presenceSubject = "keymill.workers"
	rollCallSubject = "keymill.rollcall"
)

// WorkerInfo describes a worker that is ready for this store's tasks.
type WorkerInfo struct {
	Name    string `json:"name"`
	Threads int    `json:"threads"`
	// Groups is how many groups of training shards it holds, for all jobs.
	Groups int `json:"groups,omitempty"`
	// Problem is why the worker cannot get tasks from NATS just now, if it cannot.
	Problem string `json:"problem,omitempty"`
	// Heard is when the coordinator last heard from it.
	Heard time.Time `json:"-"`
}

// presence is what a worker announces at each tick, and when a coordinator starts.
type presence struct {
	WorkerInfo
	pool
	Store   string `json:"store"`
	Leaving bool   `json:"leaving,omitempty"`

	silent int // ticks since the coordinator heard it
}

// departure is empty while the worker is there.
func (p *presence) departure() Departure {
	switch {
	case p.Leaving:
		return Left
	case p.silent >= lostTicks:
		return Lost
	}
	return ""
}

// mismatch says why this process and another cannot work together, or is empty.
func (c *Conn) mismatch(other presence) string {
	switch {
	case other.Version != c.pool.Version:
		return fmt.Sprintf("it is version %s, not %s", other.Version, c.pool.Version)
	case other.StoreID != c.pool.StoreID:
		return fmt.Sprintf("it uses the store %s (%s), not %s (%s)", other.Store, other.StoreID, c.store, c.pool.StoreID)
	}
	return ""
}

func (c *Conn) presence(w WorkerInfo) presence {
	return presence{WorkerInfo: w, pool: c.pool, Store: c.store.String()}
}

// hear records a worker's announcement.
func (q *Queue) hear(m *nats.Msg) {
	p := &presence{WorkerInfo: WorkerInfo{Heard: time.Now()}}
	if json.Unmarshal(m.Data, p) != nil {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	before := q.workers[p.Name]
	if q.workers[p.Name] = p; before == nil || before.departure() != p.departure() {
		q.changed.Broadcast()
		q.updateJobs()
	}
}

// watchWorkers counts the workers' silence, but only while NATS itself answers.
func (q *Queue) watchWorkers() {
	nc := q.conn.nc
	for tick := time.Tick(q.conn.timing.tick); !nc.IsClosed(); <-tick {
		answers := nc.IsConnected() && nc.FlushTimeout(q.conn.timing.request/2) == nil
		q.mu.Lock()
		if q.natsIsSilent = !answers; answers {
			for _, p := range q.workers {
				p.silent++
			}
		}
		q.updateJobs()
		q.mu.Unlock()
	}
}

// Workers returns the workers of this version and store that are alive and not
// draining, in no order. They answer within a round trip of NewQueue.
func (q *Queue) Workers() (workers []WorkerInfo) {
	q.locked(func() { workers = q.usable() })
	return workers
}

// Threads returns how many threads the Workers have together.
func (q *Queue) Threads() (threads int) {
	q.locked(func() { threads = q.threads() })
	return threads
}

// usable is Workers for a caller that holds the mutex.
func (q *Queue) usable() (workers []WorkerInfo) {
	for _, p := range q.workers {
		if p.pool == q.conn.pool && p.departure() == "" {
			workers = append(workers, p.WorkerInfo)
		}
	}
	return workers
}

// threads is Threads for a caller that holds the mutex.
func (q *Queue) threads() (threads int) {
	for _, w := range q.usable() {
		threads += w.Threads
	}
	return threads
}

func (q *Queue) heardLately(worker string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	p := q.workers[worker]
	return p != nil && !p.Leaving && p.silent < lostTicks/2
}
