package jobs

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/semaphore"

	"keymill/internal/support/retry"
)

// Worker runs the tasks of any job on its connection's store.
type Worker struct {
	Conn *Conn
	// Name must be unique, as WorkerName's are.
	Name string
	// Threads is how many tasks run at once.
	Threads  int
	Handlers map[string]Handler
	// Grace is how long running tasks may go on after Run's context has ended.
	Grace time.Duration
	// Observe, if set, is told of each task that ran.
	Observe func(kind string, took time.Duration, err error)
	// Groups, if set, gives WorkerInfo.Groups.
	Groups func() int

	leaving atomic.Bool
	// problem is why the last pull of a ticket failed.
	problem problem
	// exclusive is held for writing by a task that must run alone.
	exclusive sync.RWMutex
}

// WorkerName returns a new name, made from the host and the process ID.
// It is a valid token of a NATS subject.
func WorkerName() string {
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	host = strings.Map(func(r rune) rune {
		if r <= ' ' || r > '~' || r == '*' || r == '>' {
			return '-'
		}
		return r
	}, host)
	return fmt.Sprintf("%s-%d-%s", host, os.Getpid(), strings.ToLower(rand.Text()[:4]))
}

// Run serves until ctx ends, and then drains: it takes no more tasks, lets
// those that it has run for Grace, and gives back the rest.
func (w *Worker) Run(ctx context.Context) error {
	rollCalls, err := w.Conn.nc.Subscribe(rollCallSubject, w.onRollCall)
	if err != nil {
		return err
	}
	defer func() { _ = rollCalls.Unsubscribe() }()
	var all sync.WaitGroup
	all.Go(func() { w.announceUntil(ctx) })

	tasks, giveBack := context.WithCancel(context.WithoutCancel(ctx))
	defer giveBack()
	threads := semaphore.NewWeighted(int64(w.Threads))
	var consumer jetstream.Consumer
	for threads.Acquire(ctx, 1) == nil {
		var m jetstream.Msg
		if m, consumer = w.next(ctx, consumer); m == nil {
			threads.Release(1)
			continue
		}
		all.Go(func() { w.execute(tasks, m, func() { threads.Release(1) }) })
	}
	defer time.AfterFunc(w.Grace, giveBack).Stop()
	all.Wait()
	return nil
}

// next waits a moment for a ticket. It returns no consumer if none came, so that
// the next call sets up again what NATS may have lost.
func (w *Worker) next(ctx context.Context, consumer jetstream.Consumer) (jetstream.Msg, jetstream.Consumer) {
	c := w.Conn
	var err error
	if consumer == nil {
		if consumer, err = c.consumer(ctx); err != nil {
			w.setProblem(ctx, err)
			retry.Sleep(ctx, c.timing.tick)
			return nil, nil
		}
	}
	// The pull ends well before a ticket is delivered again, so a frozen worker
	// cannot be handed the same one twice.
	pull, cancel := context.WithTimeout(ctx, 3*c.timing.tick)
	defer cancel()
	m, err := consumer.Next(jetstream.FetchContext(pull))
	if err == nil {
		w.setProblem(ctx, nil)
		return m, consumer
	}
	if last := c.nc.LastError(); errors.Is(last, nats.ErrPermissionViolation) {
		err = last
	} else if unavailable(err) {
		err = nil // there is no work
	}
	w.setProblem(ctx, err)
	retry.Sleep(pull, c.timing.tick/4)
	return nil, nil
}

func (w *Worker) setProblem(ctx context.Context, err error) {
	// A lost connection has a log line and a check of its own.
	if ctx.Err() == nil && w.Conn.nc.IsConnected() && w.problem.set(err) && err != nil {
		w.Conn.log.Warn("cannot take tasks", "error", err)
	}
}

// Ready returns why the worker cannot take tasks, or nil if it can.
func (w *Worker) Ready() error {
	switch problem := w.problem.String(); {
	case w.leaving.Load():
		return errors.New("draining")
	case !w.Conn.nc.IsConnected():
		return errors.New("not connected to NATS")
	case problem != "":
		return errors.New("cannot take tasks: " + problem)
	}
	return nil
}

func (w *Worker) announceUntil(ctx context.Context) {
	for ctx.Err() == nil {
		w.announce()
		retry.Sleep(ctx, w.Conn.timing.tick)
	}
	w.leaving.Store(true)
	w.announce()
}

func (w *Worker) announce() {
	p := w.Conn.presence(WorkerInfo{Name: w.Name, Threads: w.Threads, Problem: w.problem.String()})
	if p.Leaving = w.leaving.Load(); w.Groups != nil {
		p.Groups = w.Groups()
	}
	if w.Conn.nc.IsConnected() {
		w.Conn.publish(presenceSubject, p)
	}
}

func (w *Worker) onRollCall(m *nats.Msg) {
	var coordinator presence
	if json.Unmarshal(m.Data, &coordinator) == nil {
		if why := w.Conn.mismatch(coordinator); why != "" {
			w.Conn.log.Warn("cannot work for a coordinator", "reason", why)
		}
	}
	w.announce()
}
