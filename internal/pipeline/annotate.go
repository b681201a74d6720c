package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"keymill/internal/doc"
	"keymill/internal/format"
	"keymill/internal/model/builtin"
	"keymill/internal/shard"
	"keymill/internal/store"
)

const annotateKind = "annotate"

// annotateTask parses and annotates one shard of labelled items.
type annotateTask struct {
	Layers    doc.Layers
	Annotator string
	Encoding  string
	// Unlabelled documents are all kept, without labels.
	Unlabelled bool `json:",omitempty"`
	// Ranked documents are labelled by Keys or, if that is nil, by their own
	// keywords. The others are labelled by their .ann files.
	Ranked bool
	Keys   [][]doc.Key
	// Documents is where the annotated documents go. The task's output is a
	// shardReport, which is all that the coordinator reads.
	Documents string
}

// shardReport says what became of a shard's items. It knows them by ID alone,
// so that it stays true when the corpus is moved or renamed.
type shardReport struct {
	IDs        []string
	Tokens     int64
	Unlabelled int
	Failures   []doc.Failure
	LeftOut    []labelProblem
	// Broken is a document whose labels cannot be read. It ends the job, since
	// someone's labelling work must not be dropped in silence.
	Broken *labelProblem
}

type labelProblem struct {
	ID string
	doc.LabelError
	Setting doc.Setting
}

func newLabelProblem(id string, err error) *labelProblem {
	return &labelProblem{id, doc.AsLabelError(err), doc.SettingOf(err)}
}

// at returns the problem with its file and line.
func (p labelProblem) at(source string) error { return doc.Advise(errors.New(p.At(source)), p.Setting) }

// annotateTask makes a task whose key holds the items' contents and IDs, and not their places.
func (a *attempt) annotateTask(t annotateTask, items []doc.Item) (task, error) {
	sent, keyed := slices.Clone(items), slices.Clone(items)
	for i, item := range items {
		sent[i].Source, keyed[i].Source = "", ""
		if o := item.Object; o != nil && o.ETag != "" {
			keyed[i].Object = &doc.Object{ETag: o.ETag, Size: o.Size}
		}
	}
	t.Annotator = builtin.Annotator().Digest(t.Layers)
	report := key(a.prefix, "report", readVersion, t, shard.Encode(keyed))
	t.Documents = key(a.prefix, "annotated", report)
	payload, err := shardPayload(t, sent)
	return task{annotateKind, report, []string{t.Documents}, payload}, err
}

func (h *Host) annotate(ctx context.Context, t annotateTask, items []doc.Item) (_ []byte, err error) {
	if t.Annotator != builtin.Annotator().Digest(t.Layers) {
		return nil, errors.New("this worker has other annotators than the coordinator: run the same build everywhere")
	}
	var docs []*doc.Document
	var report shardReport
	for i, item := range items {
		if item, err = h.Fetcher.Fetch(ctx, item); err != nil {
			return nil, err
		}
		d, err := t.read(ctx, h.Parser, i, item)
		if d != nil {
			err = builtin.Annotator().Annotate(d, t.Layers)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if report.note(item, d, err) {
			docs, report.IDs = append(docs, d), append(report.IDs, d.ID)
			for _, s := range d.Sentences {
				report.Tokens += int64(len(s))
			}
		}
	}
	data, err := doc.Encode(docs)
	if err != nil {
		return nil, err
	}
	if err := h.save(ctx, t.Documents, store.Wrap(data)); err != nil {
		return nil, err
	}
	return json.Marshal(report)
}

// read parses item i of a task with its labels. It returns nil if there are none.
func (t annotateTask) read(ctx context.Context, parser *format.Parser, i int, item doc.Item) (d *doc.Document, err error) {
	if d, err = parser.Parse(ctx, item, format.Options{Encoding: t.Encoding, Gold: !t.Ranked && !t.Unlabelled}); err != nil {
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
	if !d.Annotated && len(d.Keys) == 0 && !t.Unlabelled {
		return nil, nil
	}
	if t.Ranked || t.Unlabelled {
		for _, first := range d.Parts() { // a book is learned from its opening
			return first, nil
		}
	}
	return d, nil
}

// note records how the reading of an item went, and reports whether it gave a labelled document.
func (r *shardReport) note(item doc.Item, d *doc.Document, err error) bool {
	_, inLabels := errors.AsType[doc.LabelError](err)
	switch {
	case inLabels, item.HasAnn && item.Problem != "": // a text that cannot be read fails alone, below
		r.Broken = cmp.Or(r.Broken, newLabelProblem(item.ID, err))
	case err != nil:
		r.Failures = append(r.Failures, doc.NewFailure(item.ID, item.Source, err))
	case d == nil:
		r.Unlabelled++
	default:
		for _, label := range d.LeftOut {
			r.LeftOut = append(r.LeftOut, labelProblem{ID: d.ID, LabelError: label})
		}
		return true
	}
	return false
}

// save writes a wrapped object beside a task's output. Like the output, it may not
// replace a model or a job's record.
func (h *Host) save(ctx context.Context, key string, object []byte) error {
	if !store.Rebuildable(key) {
		return fmt.Errorf("a task may not write %.80q", key)
	}
	return h.Store.Put(ctx, key, object)
}
