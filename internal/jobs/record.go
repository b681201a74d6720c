// Package jobs keeps a record of each job in the store, and moves its opaque
// tasks to workers over NATS. The store holds the truth: NATS may lose anything.
package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"keymill/internal/store"
	"keymill/internal/support/parallel"
)

// State says whether a job is running, or how it ended.
type State string

// A job is Interrupted if it was stopped by a signal, or its heartbeat stopped.
const (
	Running     State = "running"
	Done        State = "done"
	Failed      State = "failed"
	Cancelled   State = "cancelled"
	Interrupted State = "interrupted"
)

const (
	recordFormat = 1
	maxInputs    = 10
	// staleAfter is the age of heartbeat at which a job counts as interrupted.
	staleAfter = 15 * time.Second
)

// The errors for an ID that matches no job, and for one that matches several.
var (
	ErrNoJob     = errors.New("no such job")
	ErrAmbiguous = errors.New("give more of the ID, or its last characters")
)

// Request is what a job was asked to do.
type Request struct {
	// Kind is the command, such as "train", and Name what it works on.
	Kind string `json:"kind"`
	Name string `json:"name,omitempty"`
	// Args follow the program's name, and were given in the folder Dir.
	// Start removes the passwords from the URLs among them.
	Args []string `json:"args,omitempty"`
	Dir  string   `json:"dir,omitempty"`
	// Inputs are the first few of the files and folders among Args.
	Inputs []string `json:"inputs,omitempty"`
	// Owner names what starts the command again when it fails, such as a
	// Kubernetes Job. Once one of an owner's jobs is cancelled, no other starts.
	Owner string `json:"owner,omitempty"`
	// Ephemeral jobs remove their record when they finish.
	Ephemeral bool `json:"ephemeral,omitempty"`
}

// Record is a job at one moment. A job and its descendants are stored as one
// object, so they share a heartbeat and are seen together.
type Record struct {
	Format int    `json:"format,omitempty"`
	ID     string `json:"id"`
	Parent string `json:"parent,omitempty"`
	// Run is 1, and one more each time the job is resumed. Each run has a
	// record of its own, so a frozen coordinator cannot overwrite its successor's.
	Run int `json:"run,omitempty"`
	Request
	State State `json:"state"`
	// Cancelling is set by List and Find on a running job that has been cancelled
	// and has not noticed yet. It is never stored.
	Cancelling bool      `json:"cancelling,omitempty"`
	Error      string    `json:"error,omitempty"`
	Started    time.Time `json:"started"`
	Heartbeat  time.Time `json:"heartbeat,omitzero"`
	Finished   time.Time `json:"finished,omitzero"`
	Status     Status    `json:"status"`
	Children   []Record  `json:"children,omitempty"`
}

// All yields a job and then its descendants, each with its depth.
func (r Record) All() iter.Seq2[int, Record] {
	return func(yield func(int, Record) bool) {
		if !yield(0, r) {
			return
		}
		for _, child := range r.Children {
			for depth, descendant := range child.All() {
				if !yield(depth+1, descendant) {
					return
				}
			}
		}
	}
}

// Elapsed is how long the job ran, or has run so far.
func (r Record) Elapsed() time.Duration {
	if r.Finished.IsZero() {
		return time.Since(r.Started)
	}
	return r.Finished.Sub(r.Started)
}

// run names one run of a job, and its objects in the store.
type run struct {
	id     string
	number int
}

func (r Record) run() run        { return run{r.ID, r.Run} }
func (r run) recordKey() string  { return fmt.Sprintf("jobs/%s/%d.json", r.id, r.number) }
func (r run) verdictKey() string { return fmt.Sprintf("jobs/%s/%d.verdict", r.id, r.number) }
func (r run) temp() string       { return fmt.Sprintf("tmp/%s/%d", r.id, r.number) }

// latestRuns returns the last run of each job below a prefix, newest job first.
func latestRuns(ctx context.Context, s store.Store, prefix string) ([]run, error) {
	var runs []run
	for info, err := range s.List(ctx, prefix) {
		if err != nil {
			return nil, err
		}
		id, file, _ := strings.Cut(strings.TrimPrefix(info.Key, "jobs/"), "/")
		number, _ := strconv.Atoi(strings.TrimSuffix(file, ".json"))
		switch r, last := (run{id, number}), len(runs)-1; {
		case r.recordKey() != info.Key || uuid.Validate(id) != nil:
		case last >= 0 && runs[last].id == id:
			runs[last].number = max(runs[last].number, number)
		default:
			runs = append(runs, r)
		}
	}
	slices.Reverse(runs) // version 7 UUIDs sort by time
	return runs, nil
}

// read returns a run's record. One that cannot be understood is shown as a
// failed job, so that it does not hide the others.
func (r run) read(ctx context.Context, s store.Store) (Record, error) {
	data, err := s.Get(ctx, r.recordKey())
	if err != nil {
		return Record{}, err
	}
	var record Record
	err = json.Unmarshal(data, &record)
	switch {
	case record.Format > recordFormat:
		return r.unreadable("its record was written by a newer keymill"), nil
	case err != nil || record.run() != r:
		return r.unreadable("its record is damaged"), nil //nolint:nilerr // the record carries the error
	case record.State == Running && time.Since(record.Heartbeat) > staleAfter:
		record.abandon(Interrupted, record.Heartbeat)
	}
	if record.State != Interrupted && record.State != Running {
		return record, nil
	}
	v, err := r.verdict(ctx, s)
	if record.State == Running {
		record.Cancelling = v == verdictCancelled
	} else if v == verdictCancelled {
		record.abandon(Cancelled, record.Finished)
	}
	return record, err
}

func (r run) unreadable(why string) Record {
	return Record{ID: r.id, Run: r.number, Request: Request{Kind: "unknown"}, State: Failed, Error: why}
}

// abandon gives a state to the job and the descendants that have not finished.
func (r *Record) abandon(state State, at time.Time) {
	if r.State == Running || r.State == Interrupted {
		r.State, r.Finished, r.Status.Waiting = state, at, ""
	}
	for i := range r.Children {
		r.Children[i].abandon(state, at)
	}
}

// List returns the newest jobs first, at most limit of them unless it is 0.
// Children are inside their parents.
func List(ctx context.Context, s store.Store, limit int) ([]Record, error) {
	runs, err := latestRuns(ctx, s, "jobs/")
	if err != nil {
		return nil, err
	}
	if limit > 0 {
		runs = runs[:min(limit, len(runs))]
	}
	return readAll(ctx, s, runs)
}

func readAll(ctx context.Context, s store.Store, runs []run) ([]Record, error) {
	records, err := parallel.Map(ctx, 16, runs, func(ctx context.Context, r run) (Record, error) {
		record, err := r.read(ctx, s)
		if errors.Is(err, store.ErrNotFound) {
			return record, nil // an ephemeral job has just finished
		}
		return record, err
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(records, func(r Record) bool { return r.ID == "" }), nil
}

// Find returns the job whose ID begins or ends with id, and the top job of its
// family, which may be itself. A top job wins over children that also match.
func Find(ctx context.Context, s store.Store, id string) (job, top Record, err error) {
	id = strings.ToLower(strings.TrimSpace(id))
	matches := func(full string) bool {
		return id != "" && (strings.HasPrefix(full, id) || strings.HasSuffix(full, id))
	}
	runs, err := latestRuns(ctx, s, "jobs/")
	if err != nil {
		return job, top, err
	}
	tops := slices.DeleteFunc(slices.Clone(runs), func(r run) bool { return !matches(r.id) })
	if len(tops) > 0 {
		runs = tops
	}
	families, err := readAll(ctx, s, runs)
	if err != nil {
		return job, top, err
	}
	found := 0
	for _, family := range families {
		for depth, r := range family.All() {
			if matches(r.ID) && (depth == 0 || len(tops) == 0) {
				job, top = r, family
				found++
			}
		}
	}
	switch found {
	case 0:
		return job, top, fmt.Errorf("%w: %q in %s", ErrNoJob, id, s)
	case 1:
		return job, top, nil
	}
	return Record{}, Record{}, fmt.Errorf("%q matches %d jobs: %w", id, found, ErrAmbiguous)
}
