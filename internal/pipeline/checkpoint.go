package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"keymill/internal/jobs"
	"keymill/internal/store"
)

// checkpointShare keeps checkpoints to a twentieth of the time, however large they are.
const checkpointShare = 20

// resumable is a learner whose state can be saved.
type resumable interface {
	Checkpoint() []byte
	Resume(state []byte) error
}

// Checkpoints is where checkpoints are kept, such as the store.
type Checkpoints interface {
	// Get returns store.ErrNotFound if there is none.
	Get(ctx context.Context, key string) ([]byte, error)
	Put(ctx context.Context, key string, state []byte) error
}

// checkpointer keeps one fit's progress: its curve as a line of JSON, and then the learner's state.
type checkpointer struct {
	store Checkpoints
	key   string
	every time.Duration
	due   time.Time
}

// resume restores the last checkpoint, if there is a sound one.
func (c *checkpointer) resume(ctx context.Context, job *jobs.Job, trainer resumable) error {
	c.due = time.Now().Add(c.every)
	job.Pin(c.key)
	state, err := c.store.Get(ctx, c.key)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	line, state, _ := bytes.Cut(state, []byte("\n"))
	var curve []jobs.Point
	if err = json.Unmarshal(line, &curve); err == nil {
		err = trainer.Resume(state)
	}
	if err != nil {
		job.Note("starting from the first iteration, since the checkpoint cannot be used: %v", err)
	} else {
		job.Note("resumed from a checkpoint")
		job.Update(func(s *jobs.Status) { s.Curve = curve })
	}
	return nil
}

func (c *checkpointer) saveIfDue(ctx context.Context, job *jobs.Job, trainer resumable) error {
	start := time.Now()
	if start.Before(c.due) {
		return nil
	}
	curve, _ := json.Marshal(job.Record().Status.Curve) // a record's numbers are finite
	err := c.store.Put(ctx, c.key, slices.Concat(curve, []byte("\n"), trainer.Checkpoint()))
	c.due = time.Now().Add(max(c.every, checkpointShare*time.Since(start)))
	return err
}

// trainOnce saves at output what train returns, unless an earlier job has done so.
// The checkpoint is in the store, and goes once the output is there.
func (a *attempt) trainOnce(ctx context.Context, job *jobs.Job, output string, train func(*checkpointer) ([]byte, error)) error {
	job.Pin(output)
	if found, err := store.Has(ctx, a.Store, output); err != nil {
		return err
	} else if found {
		job.Stage(string(jobs.Reused), "", 0)
		return nil
	}
	checkpoint := &checkpointer{store: a.Store, key: key(a.prefix, "checkpoint", output), every: a.CheckpointEvery}
	trained, err := train(checkpoint)
	if err != nil {
		return err
	}
	if err := store.Save(ctx, a.Store, output, trained); err != nil {
		return err
	}
	return a.Store.Delete(ctx, checkpoint.key)
}
