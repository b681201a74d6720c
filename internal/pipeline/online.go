package pipeline

import (
	"bytes"
	"context"
	"encoding/json"

	"keymill/internal/crf"
	"keymill/internal/crf/fit"
	"keymill/internal/crf/online"
	"keymill/internal/jobs/telemetry"
	"keymill/internal/store"
)

const onlineKind = "online"

// onlineTask trains by MIRA or SGD, which cannot be shared out. Its output is
// an onlineLog as a line of JSON, and then the model.
type onlineTask struct {
	fitRequest
	// From is the key of the model to start from, if any.
	From string
}

type onlineLog struct {
	Sequences, Weights int
	Objectives         []float64
	Lines              []string
}

func (a *attempt) fitOnline(ctx context.Context, r fitRequest, from *crf.Model, w *watcher) (model *crf.Model, err error) {
	t := onlineTask{fitRequest: r}
	if from != nil {
		if t.From, err = a.put(ctx, "start", from.Marshal()); err != nil {
			return nil, err
		}
	}
	outputs, _, err := a.stage(ctx, w.job, "fit", []task{{kind: onlineKind, output: key(a.prefix, "online", fit.Version, t), payload: t}})
	if err != nil {
		return nil, err
	}
	data, err := store.Load(ctx, a.Store, outputs[0])
	if err != nil {
		return nil, err
	}
	line, data, _ := bytes.Cut(data, []byte("\n"))
	var log onlineLog
	if err := json.Unmarshal(line, &log); err != nil {
		return nil, err
	}
	w.start(log.Sequences, log.Weights)
	for i, line := range log.Lines {
		if err := w.iterated(i, log.Objectives[i], line, nil); err != nil {
			return nil, err
		}
	}
	return w.finish(crf.UnmarshalModel(data))
}

func (h *Host) trainOnline(ctx context.Context, t onlineTask) ([]byte, error) {
	files, err := loadAll(ctx, h.Store, t.Columns)
	if err != nil {
		return nil, err
	}
	var from *crf.Model
	if t.From != "" {
		data, err := store.Load(ctx, h.Store, t.From)
		if err != nil {
			return nil, err
		}
		if from, err = crf.UnmarshalModel(data); err != nil {
			return nil, err
		}
	}
	var log onlineLog
	model, err := runOnline(ctx, t.fitRequest, files, from,
		func(sequences, weights int) { log.Sequences, log.Weights = sequences, weights },
		func(it online.Iteration) {
			log.Objectives, log.Lines = append(log.Objectives, it.Objective), append(log.Lines, it.String())
		})
	if err != nil {
		return nil, err
	}
	line, err := json.Marshal(log)
	return append(append(line, '\n'), model.Marshal()...), err
}

func runOnline(ctx context.Context, r fitRequest, files [][]byte, from *crf.Model, start func(int, int), progress func(online.Iteration)) (*crf.Model, error) {
	spec, err := r.Spec.parse()
	if err != nil {
		return nil, err
	}
	return online.Train(ctx, files, spec.Template, online.Options{
		Algorithm: r.Algorithm, Features: spec.Features, Label: spec.Labels[r.Target],
		Cost: r.Cost, MinCount: r.MinCount, Eta: r.Eta, MaxIterations: r.MaxIterations, Shrinking: r.Shrinking,
		MaxBytes: telemetry.UsableMemory(), From: from, Start: start, Progress: progress,
	})
}
