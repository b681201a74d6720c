package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"keymill/internal/crf"
	"keymill/internal/crf/fit"
	"keymill/internal/jobs"
	"keymill/internal/jobs/telemetry"
)

const (
	learnShardBytes = 1 << 20
	// Training takes up to memoryPerByte times a column file's size. A file
	// that leaves room for that never goes through the store.
	memoryPerByte = 40
)

// Learning is a request to train one CRF on a user's own column file.
type Learning struct {
	// Name is what errors call Columns.
	Name     string
	Columns  io.Reader
	Template *crf.Template
	// Source is the template's text.
	Source   []byte
	MinCount int
	Learner
	Threads int
	From    *crf.Model
	// Holdout, if not nil, is a column file that is scored as training goes.
	Holdout     []byte
	HoldoutName string
	Transcript

	// Remote is set if the workers are elsewhere.
	Remote bool
	// Begin starts the job, with an Env only if the store is needed. It is
	// called once, and its caller finishes the job.
	Begin func(needStore bool) (*Env, *jobs.Job, error)
}

// Learn enters the pipeline at the index stage. What it puts in the store goes
// when its job ends.
func Learn(ctx context.Context, l Learning) (*crf.Model, error) {
	in := &columnIntake{Learning: l, room: telemetry.UsableMemory() / memoryPerByte}
	summary, err := crf.Split(l.Name, l.Columns, l.Template, learnShardBytes, func(shard []byte) error {
		return cmp.Or(context.Cause(ctx), in.add(shard))
	})
	if err != nil {
		return nil, err
	}
	if in.job == nil {
		if _, in.job, err = l.Begin(false); err != nil {
			return nil, err
		}
	}
	r := fitRequest{
		indexRequest: indexRequest{Columns: in.keys, Spec: indexSpec{l.Source, summary.Features, []int{summary.Features}, l.Online()}, MinCount: max(l.MinCount, 1)},
		Learner:      l.Learner,
	}
	w := &watcher{job: in.job, transcript: l.Transcript}
	if l.Holdout != nil {
		if err := l.checkHoldout(summary.Features + 1); err != nil {
			return nil, err
		}
		w.score = func(m *crf.Model) (score crf.Score, err error) {
			err = score.AddFile(m, l.HoldoutName, bytes.NewReader(l.Holdout), summary.Features)
			return score, err
		}
	}
	if in.env == nil {
		return l.inMemory(ctx, r, in.held, w)
	}
	var model *crf.Model
	err = in.env.rebuilding(in.job, in.job.Temp(), true, func(a *attempt) (err error) {
		model, err = a.fit(in.job.Context(), in.job, r, l.From, w, nil)
		return err
	})
	return model, err
}

// checkHoldout finds before training what would end it, or make its scores wrong.
func (l Learning) checkHoldout(columns int) error {
	r := crf.NewReader(l.HoldoutName, bytes.NewReader(l.Holdout))
	for n := 0; ; n++ {
		sequence, err := r.Read()
		switch {
		case errors.Is(err, io.EOF) && n == 0:
			return fmt.Errorf("%s has no rows to hold out", l.HoldoutName)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case len(sequence.Columns) != columns:
			return fmt.Errorf("%s:%d: the row has %s, but those of %s have %d, with the label", l.HoldoutName, sequence.Line, count(len(sequence.Columns), "column"), l.Name, columns)
		}
	}
}

// columnIntake keeps shards in memory until they exceed the budget, and then
// moves them to the store.
type columnIntake struct {
	Learning
	room int64
	held [][]byte

	env  *Env
	job  *jobs.Job
	keys []string
}

func (in *columnIntake) add(shard []byte) (err error) {
	in.held, in.room = append(in.held, shard), in.room-int64(len(shard))
	if !in.Remote && (in.room > 0 || in.Online()) {
		return nil
	}
	if in.env == nil {
		if in.env, in.job, err = in.Begin(true); err != nil {
			return err
		}
	}
	a := attempt{Env: in.env, prefix: in.job.Temp()}
	for _, shard := range in.held {
		key, err := a.put(in.job.Context(), "columns", shard)
		if err != nil {
			return err
		}
		in.keys = append(in.keys, key)
	}
	in.held = nil
	return nil
}

func (l Learning) inMemory(ctx context.Context, r fitRequest, files [][]byte, w *watcher) (*crf.Model, error) {
	spec, err := r.Spec.parse()
	if err != nil {
		return nil, err
	}
	o := fit.Options{Settings: l.Learner, MinCount: r.MinCount, Threads: l.Threads, MaxMemory: telemetry.UsableMemory(), From: l.From}
	x, data, err := fit.Prepare(ctx, files, spec, o)
	if err != nil {
		return nil, err
	}
	clear(files)
	return w.train(ctx, x, 0, data, o, nil)
}
