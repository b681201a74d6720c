package python

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"time"

	"keymill/crf"
	"keymill/internal/crf/fit"
)

// training is a call of CRF.fit, from "begin" through each "add" to "fit".
type training struct {
	options       crf.Options
	data, holdout *dataset
}

// dataset takes sequences as Python sends them.
type dataset struct {
	*crf.Dataset
	reader sequenceReader
	labels map[string]string
}

func newDataset() *dataset {
	d := &dataset{Dataset: crf.NewDataset(), labels: map[string]string{}}
	d.reader = newSequenceReader(func(name []byte) uint32 { return d.InternBytes(beforeNUL(name)) })
	return d
}

func (d *dataset) label(name []byte) string {
	label, known := d.labels[string(name)]
	if !known {
		label = string(beforeNUL(name))
		d.labels[string(name)] = label
	}
	return label
}

func (s *session) endTraining() {
	if s.training != nil {
		_ = errors.Join(s.training.data.Close(), s.training.holdout.Close()) // they only remove temporary files
		s.training = nil
	}
}

// parameters sends the Go type and the default of each of an algorithm's parameters.
func (s *session) parameters(_ context.Context, q struct{ Algorithm string }, _ []byte) error {
	defaults, described := fit.ItemDefaults(q.Algorithm), map[string][]any{}
	if !defaults.ForItems() {
		return badInput{fmt.Errorf("algorithm is lbfgs, l2sgd, ap, pa or arow, not %q", q.Algorithm)}
	}
	for _, p := range defaults.Parameters() {
		described[p.Name] = []any{reflect.TypeOf(p.Value).Elem().Name(), p.Value}
	}
	return s.sendJSON(described)
}

type beginRequest struct {
	Algorithm  string
	Parameters map[string]string
	Threads    int
}

func (s *session) begin(_ context.Context, q beginRequest, _ []byte) error {
	s.endTraining()
	options := crf.DefaultOptions(crf.Algorithm(q.Algorithm))
	for name, value := range q.Parameters {
		if err := options.Set(name, value); err != nil {
			return badInput{err}
		}
	}
	options.Threads = s.threads(q.Threads)
	s.training = &training{options, newDataset(), newDataset()}
	return nil
}

type addRequest struct {
	Holdout bool
	First   int
}

// add reads pairs of a sequence and its labels.
func (s *session) add(_ context.Context, q addRequest, pairs []byte) (err error) {
	d, name := s.training.data, "X"
	if q.Holdout {
		d, name = s.training.holdout, "X_dev"
	}
	for number := q.First; len(pairs) > 0; number++ {
		if pairs, err = d.reader.labelled(pairs, d.label); err != nil {
			err = fmt.Errorf("sequence %d: %w", number, err)
		} else {
			err = d.AddNumbered(&d.reader.Numbered)
		}
		if err != nil {
			s.endTraining()
			return badInput{fmt.Errorf("%s: %w", name, err)}
		}
	}
	return nil
}

// fit sends each iteration and then the model's file. Its key, if any, names the model to start from.
func (s *session) fit(ctx context.Context, q named, _ []byte) error {
	defer s.endTraining()
	o := s.training.options
	if start := s.crfs[q.Key]; start != nil {
		o.From = start.Model
	}
	if s.training.holdout.Len() > 0 {
		o.Holdout = s.training.holdout.Dataset
	}
	last := time.Now()
	o.Progress = func(it crf.Iteration) error {
		seconds := time.Since(last).Seconds()
		last = time.Now()
		return s.sendJSON(describeIteration(it, seconds))
	}
	m, err := crf.Train(ctx, s.training.data.Dataset, o)
	if err != nil {
		return badInput{err}
	}
	file, err := m.MarshalBinary()
	if err == nil {
		s.send('b', file)
	}
	return err
}

// describeIteration uses the names of python-crfsuite's log.
func describeIteration(it crf.Iteration, seconds float64) map[string]any {
	scores := map[string][]any{}
	fields := map[string]any{
		"num": it.Number, "loss": it.Loss, "features": it.Features, "active_features": it.ActiveFeatures, "feature_norm": it.FeatureNorm,
		"error_norm": it.ErrorNorm, "linesearch_trials": it.LineSearchTrials, "linesearch_step": it.LineSearchStep,
		"time": seconds, "scores": scores,
	}
	h := it.Holdout
	if h == nil {
		return fields
	}
	var precisions, recalls, f1s float64
	share := func(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }
	for _, l := range h.Labels {
		precision, recall, f1 := share(l.Right, l.Found), share(l.Right, l.Gold), share(2*l.Right, l.Found+l.Gold)
		scores[l.Label] = []any{l.Right, l.Found, l.Gold, precision, recall, f1}
		precisions, recalls, f1s = precisions+precision, recalls+recall, f1s+f1
	}
	labels := float64(max(len(h.Labels), 1))
	maps.Copy(fields, map[string]any{
		"avg_precision": precisions / labels, "avg_recall": recalls / labels, "avg_f1": f1s / labels,
		"item_accuracy": []int{h.RightTokens, max(h.Tokens, 1)}, "instance_accuracy": []int{h.RightSequences, max(h.Sequences, 1)},
	})
	return fields
}
