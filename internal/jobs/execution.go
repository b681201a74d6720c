package jobs

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"keymill/internal/store"
	"keymill/internal/support/retry"
)

// suspectDeliveries is the delivery from which a task runs alone. It may be
// what killed two workers; if it kills a third, no other task can be the cause.
const suspectDeliveries = 3

var errDropped = errors.New("the task is no longer wanted")

// execution is a worker's attempt at one task.
type execution struct {
	*Worker
	message jetstream.Msg
	ticket  ticket
	attempt string
	// claimed is closed once the coordinator knows of the attempt.
	claimed chan struct{}
}

// execute returns when the task has ended or been given back. It calls free
// when the handler has returned, which may be later.
func (w *Worker) execute(ctx context.Context, m jetstream.Msg, free func()) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	e := &execution{Worker: w, message: m, attempt: rand.Text(), claimed: make(chan struct{})}
	// Whatever the outcome, the ticket is acknowledged. The coordinator offers another
	// if the task is still to be done.
	defer func() { _ = m.Ack() }()
	if json.Unmarshal(m.Data(), &e.ticket) != nil {
		free()
		return
	}
	if drops, err := w.Conn.nc.Subscribe(w.Conn.dropSubject(e.ticket.Task), func(*nats.Msg) { cancel() }); err == nil {
		defer func() { _ = drops.Unsubscribe() }()
	}
	go e.keepAlive(ctx, cancel)
	result := make(chan error, 1)
	go func() {
		defer free()
		result <- e.work(ctx)
	}()
	select {
	case err := <-result:
		if err == nil || ctx.Err() == nil && !errors.Is(err, errDropped) {
			e.reportEnd(ctx, err)
			return
		}
	case <-ctx.Done():
	}
	w.Conn.publish(w.Conn.reportSubject(e.ticket.Task), report{Step: stepReleased, Worker: w.Name, Attempt: e.attempt})
}

func (e *execution) work(ctx context.Context) error {
	if meta, err := e.message.Metadata(); e.ticket.Suspect || err == nil && meta.NumDelivered >= suspectDeliveries {
		e.exclusive.Lock()
		defer e.exclusive.Unlock()
	} else {
		e.exclusive.RLock()
		defer e.exclusive.RUnlock()
	}
	payload, err := e.fetch(ctx)
	if err != nil {
		return errDropped
	}
	started := time.Now()
	err = e.handle(ctx, payload)
	if ctx.Err() != nil {
		return err
	}
	if err != nil {
		e.Conn.log.Debug("task failed", "job", e.ticket.Job, "kind", e.ticket.Kind, "error", err)
	}
	if e.Observe != nil {
		e.Observe(e.ticket.Kind, time.Since(started), err)
	}
	return err
}

// fetch claims the task and pulls its payload, a chunk at a time.
func (e *execution) fetch(ctx context.Context) ([]byte, error) {
	payload, err := e.ask(ctx, report{Step: stepFetch})
	if err != nil {
		return nil, err
	}
	close(e.claimed)
	for len(payload) < e.ticket.Size {
		chunk, err := e.ask(ctx, report{Step: stepFetch, Offset: len(payload)})
		if err != nil || len(chunk) == 0 {
			return nil, errDropped
		}
		payload = append(payload, chunk...)
	}
	return payload, nil
}

func (e *execution) handle(ctx context.Context, payload []byte) (err error) {
	defer func() {
		if p := recover(); p != nil {
			e.Conn.log.Error("task panicked", "job", e.ticket.Job, "kind", e.ticket.Kind, "panic", p, "stack", string(debug.Stack()))
			err = panicError{fmt.Errorf("panic: %v", p)}
		}
	}()
	handler, ok := e.Handlers[e.ticket.Kind]
	if !ok {
		return fmt.Errorf("worker %s cannot run tasks of kind %q: it is another build than the coordinator", e.Name, e.ticket.Kind)
	}
	if key := e.ticket.Output; !store.Rebuildable(key) && !strings.HasPrefix(key, "results/") { // so never a model or a job's record
		return fmt.Errorf("a task cannot write %.80q: its output lies below cache/, tmp/ or results/", key)
	}
	result, err := handler(ctx, payload)
	if err != nil {
		return err
	}
	return store.Save(ctx, e.Conn.store, e.ticket.Output, result)
}

// ask sends the coordinator a report, and returns what follows its answerGo.
func (e *execution) ask(ctx context.Context, r report) ([]byte, error) {
	r.Worker, r.Attempt = e.Name, e.attempt
	data, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, e.Conn.timing.request)
	defer cancel()
	answer, err := e.Conn.nc.RequestWithContext(ctx, e.Conn.reportSubject(e.ticket.Task), data)
	if err != nil {
		return nil, err
	}
	if len(answer.Data) == 0 || answer.Data[0] != answerGo {
		return nil, errDropped
	}
	return answer.Data[1:], nil
}

// keepAlive holds off redelivery, and stops the work if the coordinator is gone.
// It waits for orphanTicks first, as the coordinator may only be reconnecting.
func (e *execution) keepAlive(ctx context.Context, stopWork func()) {
	tick := e.Conn.timing.tick
	for unanswered := 0; unanswered < orphanTicks; {
		if retry.Sleep(ctx, tick); ctx.Err() != nil {
			return
		}
		if !e.Conn.nc.IsConnected() {
			continue
		}
		_ = e.message.InProgress()
		select {
		case <-e.claimed:
		default:
			continue
		}
		brief, cancel := context.WithTimeout(ctx, tick)
		_, err := e.ask(brief, report{Step: stepAlive})
		cancel()
		if unanswered++; err == nil {
			unanswered = 0
		}
	}
	stopWork()
}

// reportEnd tries a few times. If it never gets through, the coordinator finds
// the result in the store, or has the task run again.
func (e *execution) reportEnd(ctx context.Context, err error) {
	r := report{Step: stepEnded}
	if err != nil {
		r.Error = newTaskError(err)
	}
	for try := 0; try < 3 && ctx.Err() == nil; try++ {
		_, err := e.ask(ctx, r)
		if err == nil || errors.Is(err, errDropped) || errors.Is(err, nats.ErrNoResponders) {
			return
		}
	}
}
