package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format"
	"keymill/internal/recipe/builtin"
	"keymill/internal/shard"
	"keymill/internal/store"
)

const annotateKind = "annotate"

// annotateTask parses and annotates one shard of labelled items. It travels as
// a line of JSON followed by the shard.
type annotateTask struct {
	Layers    doc.Layers
	Annotator string
	Encoding  string
	// Ranked documents are labelled by Keys or, if that is nil, by their own
	// keywords. The others are labelled by their .ann files.
	Ranked bool
	Keys   [][]doc.Key
	// Documents is where the annotated documents go. The task's output is a
	// shardReport, which is all that the coordinator reads.
	Documents string
}

// shardReport says what became of a shard's items.
type shardReport struct {
	IDs        []string
	Tokens     int64
	Unlabelled int
	Failures   []doc.Failure
	Warnings   []string
}

func (a *attempt) annotateTask(t annotateTask, items []doc.Item) (task, error) {
	encoded := shard.Encode(items)
	t.Annotator = builtin.Annotator().Digest(t.Layers)
	report := key(a.prefix, "report", readVersion, t, encoded)
	t.Documents = key(a.prefix, "annotated", report)
	line, err := json.Marshal(t)
	return task{annotateKind, report, []string{t.Documents}, append(append(line, '\n'), encoded...)}, err
}

func (h *Host) annotate(ctx context.Context, payload []byte) ([]byte, error) {
	line, encoded, _ := bytes.Cut(payload, []byte("\n"))
	var t annotateTask
	if err := json.Unmarshal(line, &t); err != nil {
		return nil, fmt.Errorf("a task that cannot be read: %w", err)
	}
	if t.Annotator != h.Annotator.Digest(t.Layers) {
		return nil, errors.New("this worker has other annotators than the coordinator: run the same build everywhere")
	}
	items, err := shard.Decode(encoded)
	if err != nil {
		return nil, err
	}
	var docs []*doc.Document
	var report shardReport
	for i, item := range items {
		if item, err = h.Fetcher.Fetch(ctx, item); err != nil {
			return nil, err
		}
		d, err := h.labelled(ctx, t, i, item)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil && item.HasAnn:
			// Labels that someone made are never passed over.
			return nil, describeFailure(item, err)
		case err != nil:
			report.Failures = append(report.Failures, doc.NewFailure(item.ID, item.Source, err))
		case d == nil:
			report.Unlabelled++
		default:
			docs = append(docs, d)
			report.add(d)
		}
	}
	data, err := doc.Encode(docs)
	if err != nil {
		return nil, err
	}
	if err := h.save(ctx, t.Documents, data); err != nil {
		return nil, err
	}
	return json.Marshal(report)
}

// labelled returns item i of a task, annotated, or nil if it has no labels.
func (h *Host) labelled(ctx context.Context, t annotateTask, i int, item doc.Item) (d *doc.Document, err error) {
	if d, err = h.Parser.Parse(ctx, item, format.Options{Encoding: t.Encoding, Gold: !t.Ranked}); err != nil {
		return nil, err
	}
	switch {
	case t.Keys != nil:
		d.Keys = t.Keys[i]
	case t.Ranked:
		for _, keyword := range d.Keywords {
			d.Keys = append(d.Keys, doc.Key{Variants: []string{keyword}})
		}
	}
	if !d.Annotated && len(d.Keys) == 0 {
		return nil, nil
	}
	return d, h.Annotator.Annotate(d, t.Layers)
}

func (r *shardReport) add(d *doc.Document) {
	r.IDs = append(r.IDs, d.ID)
	r.Warnings = append(r.Warnings, d.Warnings...)
	for _, s := range d.Sentences {
		r.Tokens += int64(len(s))
	}
}

// describeFailure names the item, unless the error names its .ann file.
func describeFailure(item doc.Item, err error) error {
	if strings.Contains(err.Error(), ".ann:") {
		return err
	}
	return fmt.Errorf("%s: %w", item.Source, err)
}

// save writes an object beside a task's output. Like the output, it may not
// replace a model or a job's record.
func (h *Host) save(ctx context.Context, key string, data []byte) error {
	if !store.Rebuildable(key) {
		return fmt.Errorf("a task may not write %.80q", key)
	}
	return store.Save(ctx, h.Store, key, data)
}
