package jobs

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"keymill/internal/store"
)

// A verdict is an object in the store that says whether a run may publish. Only
// the first one written counts, so a cancel and a commit cannot both succeed.
type verdict string

const (
	verdictCancelled  verdict = "cancelled"
	verdictSuperseded verdict = "superseded"
	verdictCommitted  verdict = "committed"
)

// The errors of a job that another process has stopped, and of a Cancel that comes too late.
var (
	ErrCancelled  = errors.New("the job was cancelled")
	ErrSuperseded = errors.New("another coordinator has resumed the job")
	ErrTooLate    = errors.New("too late to cancel")
)

func (v verdict) err() error {
	switch v {
	case verdictCancelled:
		return ErrCancelled
	case verdictSuperseded:
		return ErrSuperseded
	}
	return nil
}

// verdict returns the run's verdict, or "" if it has none.
func (r run) verdict(ctx context.Context, s store.Store) (verdict, error) {
	data, err := s.Get(ctx, r.verdictKey())
	if errors.Is(err, store.ErrNotFound) {
		return "", nil
	}
	return verdict(strings.TrimSpace(string(data))), err
}

// decide proposes a verdict, and returns the one that stands.
func (r run) decide(ctx context.Context, s store.Store, v verdict) (verdict, error) {
	err := s.Create(ctx, r.verdictKey(), []byte(v+"\n"))
	if errors.Is(err, store.ErrExists) {
		return r.verdict(ctx, s)
	}
	return v, err
}

// Cancel stops the whole family of the job that Find gives for id, and returns
// its top job. After it succeeds, that job publishes nothing.
func Cancel(ctx context.Context, s store.Store, id string) (Record, error) {
	_, top, err := Find(ctx, s, id)
	if err != nil {
		return top, err
	}
	if top.State == Done || top.State == Failed {
		return top, fmt.Errorf("%w: job %s has ended (%s)", ErrTooLate, top.ID, top.State)
	}
	v, err := top.run().decide(ctx, s, verdictCancelled)
	switch {
	case err != nil:
		return top, err
	case v == verdictCommitted:
		return top, fmt.Errorf("%w: job %s is publishing its result", ErrTooLate, top.ID)
	case v == verdictSuperseded:
		return top, fmt.Errorf("job %s is being resumed: try again", top.ID)
	}
	return top, nil
}

// refuseIfCancelled keeps a retry from undoing a cancel.
func refuseIfCancelled(ctx context.Context, s store.Store, owner string) error {
	if owner == "" {
		return nil
	}
	records, err := List(ctx, s, 0)
	if err != nil {
		return err
	}
	for _, r := range records {
		if r.Owner != owner {
			continue
		}
		if v, err := r.run().verdict(ctx, s); err != nil {
			return err
		} else if v == verdictCancelled {
			return fmt.Errorf("%w as %s, so it does not start again", ErrCancelled, r.ID)
		}
	}
	return nil
}

// Commit is called just before a job publishes. It fails if the job has been
// cancelled or resumed elsewhere; once it succeeds, Cancel fails.
func (j *Job) Commit(ctx context.Context) error {
	if err := context.Cause(j.ctx); err != nil || j.store == nil {
		return err
	}
	v, err := j.run.decide(ctx, j.store, verdictCommitted)
	if err != nil {
		return err
	}
	return v.err()
}

type resumingKey struct{}

// Resuming makes Start begin the next run of a top job, instead of a new job.
// If the earlier run is alive after all, it stops.
func Resuming(ctx context.Context, top Record) context.Context {
	return context.WithValue(ctx, resumingKey{}, top)
}
