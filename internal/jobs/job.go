package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"keymill/internal/store"
	"keymill/internal/support/parallel"
)

const heartbeatEvery = time.Second

// ErrInterrupted is what Finish returns for a job that a signal stopped.
var ErrInterrupted = errors.New("interrupted")

// Job is a running job. It is safe for concurrent use.
type Job struct {
	*family
	ctx  context.Context
	stop context.CancelCauseFunc

	// Guarded by the family's mutex.
	record   Record
	speed    rateMeter
	tasks    taskCount
	children []*Job
	// earlier are the children that the job had in the run that this one resumes.
	earlier []Record
}

// family is what a top job and its descendants share.
type family struct {
	store store.Store
	run   run
	top   *Job
	// stopBeating ends the heartbeat, and waits for a write that is under way.
	stopBeating func(limit context.Context)

	mu   sync.Mutex
	pins []string // not yet stored
	// moreFailures follow those in the record. The first savedFailures of them are in the store.
	moreFailures  []Failure
	savedFailures int
}

// Start records a new job, and keeps its heartbeat until Finish. With a nil
// store the job has a status, and no record.
func Start(ctx context.Context, s store.Store, request Request) (*Job, error) {
	request.Args, request.Inputs = redactArgs(request.Args), redactArgs(request.Inputs[:min(len(request.Inputs), maxInputs)])
	j := &Job{family: &family{store: s}, record: newRecord(request)}
	j.top, j.record.Format, j.record.Run = j, recordFormat, 1
	j.run = j.record.run()
	j.ctx, j.stop = context.WithCancelCause(ctx)
	if s == nil {
		return j, nil
	}
	var err error
	if earlier, ok := ctx.Value(resumingKey{}).(Record); ok {
		err = j.takeOver(ctx, earlier)
	} else if err = refuseIfCancelled(ctx, s, request.Owner); err == nil {
		err = j.write(ctx, s.Put)
	}
	if err != nil {
		return nil, err
	}
	j.startBeating()
	return j, nil
}

// takeOver makes j the next run of an earlier job, unless another process has resumed it first.
func (j *Job) takeOver(ctx context.Context, earlier Record) error {
	if _, err := earlier.run().decide(ctx, j.store, verdictSuperseded); err != nil {
		return err
	}
	j.record.ID, j.record.Run, j.record.Request = earlier.ID, earlier.Run+1, earlier.Request
	j.run, j.earlier = j.record.run(), earlier.Children
	err := j.write(ctx, j.store.Create)
	if !errors.Is(err, store.ErrExists) {
		return err
	}
	// The record may be our own, if the write was repeated because its answer was lost.
	found, err := j.run.read(ctx, j.store)
	if err == nil && !found.Started.Equal(j.record.Started) {
		return ErrSuperseded
	}
	return err
}

func newRecord(request Request) Record {
	return Record{ID: uuid.Must(uuid.NewV7()).String(), Request: request, State: Running, Started: time.Now().UTC()}
}

// Child starts a job within this one, with an ID, a status and a row of its own.
// In a resumed job it starts with the curve that it had, since a fit that has finished has no checkpoint.
func (j *Job) Child(kind, name string) *Job {
	child := &Job{family: j.family, record: newRecord(Request{Kind: kind, Name: name})}
	child.record.Parent = j.ID()
	child.ctx, child.stop = context.WithCancelCause(j.ctx)
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, old := range j.earlier {
		if s := &child.record.Status; old.Kind == kind && old.Name == name {
			child.earlier, s.Curve, s.Iteration = old.Children, slices.Clone(old.Status.Curve), old.Status.Iteration
		}
	}
	j.children = append(j.children, child)
	return child
}

// ID returns the job's UUID.
func (j *Job) ID() string { return j.record.ID }

// Context ends when the job is cancelled or finished, or Start's context ends.
func (j *Job) Context() context.Context { return j.ctx }

// Temp is a key prefix, without a final slash, that the job's family has to
// itself. Finishing the top job deletes all that is below it.
func (j *Job) Temp() string { return j.run.temp() }

// Record returns the job and its descendants as they are now.
func (j *Job) Record() Record {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.snapshot()
}

func (j *Job) snapshot() Record {
	r := j.record
	r.Status = r.Status.snapshot()
	for _, child := range j.children {
		r.Children = append(r.Children, child.snapshot())
	}
	return r
}

func (j *Job) write(ctx context.Context, put func(context.Context, string, []byte) error) error {
	record := j.Record()
	record.Heartbeat = time.Now().UTC()
	switch record.State {
	case Running:
	case Interrupted:
		record.abandon(Interrupted, record.Finished)
	default:
		record.abandon(Cancelled, record.Finished)
	}
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return errors.Join(j.saveFailures(ctx), put(ctx, j.run.recordKey(), data))
}

func (j *Job) startBeating() {
	ctx, abort := context.WithCancel(context.WithoutCancel(j.ctx))
	stop := parallel.Every(heartbeatEvery, func() { j.beat(ctx) })
	j.stopBeating = func(limit context.Context) {
		defer context.AfterFunc(limit, abort)()
		stop()
		abort()
	}
}

// beat ignores the store's errors: the next beat tries again, and the job's own
// reads and writes report a store that stays broken.
func (j *Job) beat(ctx context.Context) {
	// One stalled request must not make the job look dead.
	ctx, cancel := context.WithTimeout(ctx, staleAfter*2/3)
	defer cancel()
	if v, _ := j.run.verdict(ctx, j.store); v.err() != nil {
		j.stop(v.err())
	}
	j.storePins(ctx)
	_ = j.write(ctx, j.store.Put)
}

// Finish ends the job with the error of its work, and returns the error to
// report: the same one, or why the job was stopped. Later calls do nothing.
// A job in which every document failed is recorded as failed, even with no error.
func (j *Job) Finish(err error) error {
	state, err := j.outcome(err)
	j.mu.Lock()
	first := j.record.State == Running
	if first {
		j.record.State, j.record.Finished, j.record.Status.Waiting = state, time.Now().UTC(), ""
		if state == Failed {
			j.record.Error = redactText(err.Error())
		} else if s := j.record.Status; state == Done && s.Unit == "documents" && s.Failed > 0 && s.Failed >= s.Done {
			j.record.State, j.record.Error = Failed, "every document failed"
		}
	}
	j.mu.Unlock()
	j.stop(nil)
	if !first || j != j.top || j.store == nil {
		return err
	}
	if closeErr := j.close(state); err == nil && closeErr != nil {
		return fmt.Errorf("the work is done, but the job's record was not updated: %w", closeErr)
	}
	return err
}

func (j *Job) outcome(err error) (State, error) {
	cause := context.Cause(j.ctx)
	switch {
	case err == nil:
		return Done, nil
	case errors.Is(cause, ErrCancelled), errors.Is(err, ErrCancelled):
		return Cancelled, ErrCancelled
	case errors.Is(cause, ErrSuperseded), errors.Is(err, ErrSuperseded):
		return Interrupted, ErrSuperseded
	case cause != nil && (errors.Is(err, cause) || errors.Is(err, context.Canceled)), errors.Is(err, ErrInterrupted):
		return Interrupted, ErrInterrupted
	case j != j.top && errors.Is(err, context.Canceled):
		return Cancelled, err // a sibling failed
	}
	return Failed, err
}

// close leaves in the store only what should outlast the job.
func (j *Job) close(state State) error {
	timeout := 5 * time.Second // someone is waiting for the process to end
	if state == Done {
		timeout = 2 * time.Minute
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(j.ctx), timeout)
	defer cancel()
	j.stopBeating(ctx)
	writeLast := func() error {
		if j.record.Ephemeral {
			return store.DeleteAll(ctx, j.store, "jobs/"+j.ID()+"/")
		}
		return j.write(ctx, j.store.Put)
	}
	err := writeLast()
	_ = store.DeleteAll(ctx, j.store, j.Temp()+"/") // gc gets what this misses
	if errors.Is(err, store.ErrFull) {
		return writeLast()
	}
	return err
}
