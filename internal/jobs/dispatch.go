package jobs

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"keymill/internal/doc"
	"keymill/internal/store"
	"keymill/internal/support/retry"
)

const (
	// maxErrors is how often a task may fail with an error that is worth retrying.
	maxErrors = 3
	// A task is given up once maxLosses workers have vanished while they ran it.
	// minLosses are enough if it is a suspect, or if no worker is then seen for noWorkerTicks.
	maxLosses     = 4
	minLosses     = 2
	noWorkerTicks = 30
	// A task that has run for slowTicks, and slowFactor times as long as any
	// other of its kind, is offered to an idle worker too.
	slowTicks  = 10
	slowFactor = 4
	// maxRejections is how many tickets in a row NATS may refuse.
	maxRejections = 30
	// If no worker takes a ticket for unclaimedTicks, a second one is queued, in
	// case a NATS cluster has stored the first and will never deliver it.
	unclaimedTicks = 60
	maxChunk       = 512 << 10
)

// dispatch follows one task until it is done or given up. One goroutine runs it.
type dispatch struct {
	*Queue
	job    *Job
	task   Task
	ticket ticket

	attempts           map[string]*attempt
	errors, rejections int
	// withoutWorkers counts the ticks in a row at which there was no worker.
	withoutWorkers int
	// unclaimed counts the ticks at which there were workers, and none ran the task.
	unclaimed int
}

// attempt is one worker's try at a task.
type attempt struct {
	worker  string
	started time.Time
	silent  int // ticks
	ended   bool
}

func (a *attempt) alive() bool { return !a.ended && a.silent < lostTicks }
func (a *attempt) lost() bool  { return !a.ended && a.silent >= lostTicks }

func newDispatch(q *Queue, job *Job, task Task) *dispatch {
	return &dispatch{
		Queue: q, job: job, task: task, attempts: map[string]*attempt{},
		ticket: ticket{Task: rand.Text(), Job: job.ID(), Kind: task.Kind, Output: task.Output, Size: len(task.Payload), Suspect: task.Suspect},
	}
}

func (d *dispatch) run(ctx context.Context) error {
	reports := make(chan *nats.Msg, 64)
	sub, err := d.conn.nc.ChanSubscribe(d.conn.reportSubject(d.ticket.Task), reports)
	if err != nil {
		return err
	}
	defer func() {
		_ = sub.Unsubscribe() // whoever gets a ticket from now on finds nobody there
		if len(d.workersWhere(func(a *attempt) bool { return !a.ended })) > 0 {
			d.conn.publish(d.conn.dropSubject(d.ticket.Task), nil)
		}
	}()
	made, err := false, d.offer(ctx, "0")
	for tick := time.Tick(d.conn.timing.tick); !made && err == nil; {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case m := <-reports:
			made, err = d.onReport(ctx, m)
		case <-tick:
			made, err = d.onTick(ctx)
		}
	}
	return err
}

// workersWhere names the workers of the attempts that pass a test, in order.
func (d *dispatch) workersWhere(test func(*attempt) bool) (names []string) {
	for _, a := range d.attempts {
		if test(a) {
			names = append(names, a.worker)
		}
	}
	return slices.Sorted(slices.Values(names))
}

// offer queues a ticket, unless the copy of that name is queued or held already.
// If NATS is away, a later tick tries again.
func (d *dispatch) offer(ctx context.Context, copyName string) error {
	if !d.conn.nc.IsConnected() {
		return nil
	}
	data, err := json.Marshal(d.ticket)
	if err != nil {
		return err
	}
	err = d.conn.publishTicket(ctx, d.conn.Prefix()+".task."+d.ticket.Task+"."+copyName, data)
	if err == nil {
		d.rejections = 0
	} else if !unavailable(err) {
		if d.rejections++; d.rejections >= maxRejections {
			return retry.Later(fmt.Errorf("NATS at %s refuses tasks: %w", d.conn.address, err))
		}
	}
	return nil
}

func (d *dispatch) onReport(ctx context.Context, m *nats.Msg) (made bool, err error) {
	var r report
	if json.Unmarshal(m.Data, &r) != nil || r.Offset < 0 || r.Offset > len(d.task.Payload) {
		return false, nil //nolint:nilerr // not from a worker
	}
	a := d.attempts[r.Attempt]
	if a == nil && !slices.Contains(d.workersWhere((*attempt).alive), r.Worker) {
		a = &attempt{worker: r.Worker, started: time.Now()}
		d.attempts[r.Attempt] = a
		d.job.Update(func(s *Status) { s.Worker(r.Worker) })
	}
	if a == nil || a.ended { // a second copy for one worker, or a repeated report
		_ = m.Respond([]byte{answerStop})
		return false, nil
	}
	a.silent, a.ended = 0, r.Step == stepEnded || r.Step == stepReleased
	answer := []byte{answerGo}
	if r.Step == stepFetch {
		rest := d.task.Payload[r.Offset:]
		answer = append(answer, rest[:min(len(rest), maxChunk, int(d.conn.nc.MaxPayload())/2)]...)
	}
	_ = m.Respond(answer) // the worker asks again, or gives the task back
	if r.Step != stepEnded {
		return false, nil
	}
	return d.onEnded(ctx, a, r.Error)
}

func (d *dispatch) onEnded(ctx context.Context, a *attempt, failure *taskError) (made bool, err error) {
	if failure == nil {
		if made, err = store.Has(ctx, d.conn.store, d.task.Output); made {
			d.job.Update(func(s *Status) { s.Worker(a.worker).Tasks++ })
			d.locked(func() { d.longest[d.task.Kind] = max(d.longest[d.task.Kind], time.Since(a.started)) })
		}
		if made || err != nil {
			return made, err
		}
		failure = &taskError{Retry: true, Message: fmt.Appendf(nil, "its result is not in %s: does the worker use a copy of the store?", d.conn.store)}
	}
	if !failure.Retry {
		return false, doc.Advise(failure, failure.Setting)
	}
	if d.errors++; d.errors >= maxErrors {
		return false, retry.Later(fmt.Errorf("a task (%s) failed %d times, last on worker %s: %w", d.task.Kind, d.errors, a.worker, failure))
	}
	return false, nil
}

// onTick offers the task again if NATS or a worker has lost it.
func (d *dispatch) onTick(ctx context.Context) (made bool, err error) {
	if d.conn.nc.IsClosed() {
		return false, retry.Later(fmt.Errorf("the connection to NATS at %s is closed", d.conn.address))
	}
	if !d.conn.nc.IsConnected() {
		return false, nil
	}
	var alive []*attempt
	for _, a := range d.attempts {
		if a.silent++; a.alive() {
			alive = append(alive, a)
		}
	}
	if len(alive) > 0 {
		if len(alive) == 1 && d.isSlow(alive[0]) {
			return false, d.offer(ctx, "spare")
		}
		return false, nil
	}
	if len(d.attempts) > 0 { // a worker may have saved the result and not said so
		if made, err := store.Has(ctx, d.conn.store, d.task.Output); made || err != nil {
			return made, err
		}
	}
	if err := d.checkLosses(); err != nil {
		return false, err
	}
	return false, d.offer(ctx, strconv.Itoa(d.unclaimed/unclaimedTicks))
}

// isSlow reports whether an attempt is overdue, and another worker has a thread free for it.
func (d *dispatch) isSlow(a *attempt) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	longest, known := d.longest[d.task.Kind]
	overdue := known && time.Since(a.started) > max(slowFactor*longest, slowTicks*d.conn.timing.tick)
	return overdue && len(d.usable()) > 1 && d.out.inside < d.threads()
}

func (d *dispatch) checkLosses() error {
	if d.withoutWorkers++; d.Threads() > 0 {
		d.withoutWorkers = 0
		d.unclaimed++
	}
	// A worker that has been heard since was only starved of time, or cut off.
	names := slices.DeleteFunc(slices.Compact(d.workersWhere((*attempt).lost)), d.heardLately)
	if len(names) >= maxLosses || len(names) >= minLosses && (d.task.Suspect || d.withoutWorkers >= noWorkerTicks) {
		return retry.Later(fmt.Errorf("a task (%s) was given up, as %w: %s; see their logs, and whether they ran out of memory",
			d.task.Kind, ErrKillsWorkers, strings.Join(names, ", ")))
	}
	return nil
}
