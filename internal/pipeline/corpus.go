package pipeline

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"

	"keymill/internal/doc"
	"keymill/internal/format/keys"
	"keymill/internal/jobs"
	"keymill/internal/recipe"
	"keymill/internal/source"
	"keymill/internal/store"
	"keymill/internal/support/wording"
)

// Corpus is the labelled documents that a user points at.
type Corpus struct {
	// List is called with Options, which ask for the .ann files if the recipe wants those.
	List    Lister
	Options source.Options
	// Repeatable is set if List may be called more than once.
	Repeatable bool
	Encoding   string
	// Keys, if not nil, label the documents of a ranked recipe.
	Keys *keys.Set
	// Sample, if not 0, is how many documents to keep. They are chosen by their IDs.
	Sample int
}

// dataset is a corpus that has been annotated.
type dataset struct {
	shards recipe.Dataset
	shardReport
	// sources holds the source of each ID, which the shards lack.
	sources map[string]string
	// reused counts the shards that had been annotated before.
	reused int
	// raw holds the shards of the text that is trained on without labels.
	raw          recipe.Dataset
	rawDocuments int
}

// annotatedShard is what became of one shard of a corpus.
type annotatedShard struct {
	shardReport
	// documents is the key of the annotated documents.
	documents string
	sources   map[string]string
	reused    bool
}

// annotateCorpus has the workers parse and annotate the labelled documents of
// a corpus. Work starts before the listing ends.
func (a *attempt) annotateCorpus(ctx context.Context, job *jobs.Job, c Corpus, labels *labeller, layers doc.Layers) (*dataset, error) {
	job.Stage("annotate", "documents", 0)
	annotate := func(ctx context.Context, items []doc.Item) (annotatedShard, error) {
		t, err := a.annotateTask(annotateTask{Layers: layers, Encoding: c.Encoding, Unlabelled: labels.wantsNone, Ranked: labels.ranked, Keys: labels.keysOf(items)}, items)
		if err != nil {
			return annotatedShard{}, err
		}
		s := annotatedShard{documents: t.beside[0], sources: map[string]string{}}
		for _, item := range items {
			s.sources[item.ID] = item.Source
		}
		if s.reused, err = a.do(ctx, job, t); err == nil {
			job.Advance(len(items))
			s.shardReport, err = store.LoadJSON[shardReport](ctx, a.Store, t.output)
		}
		return s, err
	}
	d := &dataset{sources: map[string]string{}}
	err := eachShard(ctx, a.Env, func(ctx context.Context) iter.Seq2[doc.Item, error] { return c.labelledItems(ctx, labels) }, annotate, d.add)
	d.Unlabelled += labels.skipped
	return d, err
}

func (d *dataset) add(s annotatedShard) error {
	if s.Broken != nil {
		return s.Broken.at(s.sources[s.Broken.ID])
	}
	maps.Copy(d.sources, s.sources)
	d.Unlabelled += s.Unlabelled
	for _, f := range s.Failures {
		f.Source = s.sources[f.ID]
		d.Failures = append(d.Failures, f)
	}
	if len(s.IDs) == 0 {
		return nil
	}
	d.shards = append(d.shards, s.documents)
	d.IDs = append(d.IDs, s.IDs...)
	d.Tokens += s.Tokens
	d.LeftOut = append(d.LeftOut, s.LeftOut...)
	if s.reused {
		d.reused++
	}
	return nil
}

func (d *dataset) reportFailures(job *jobs.Job) {
	for _, f := range d.Failures {
		job.DocumentFailed(f.Source, f.Cause)
	}
}

// report tells the user what became of the documents, and fails if none is left.
func (d *dataset) report(job *jobs.Job, labels *labeller) error {
	job.Update(func(s *jobs.Status) { s.Failed, s.Failures = 0, nil }) // of an earlier attempt
	if d.reportFailures(job); len(d.IDs) == 0 {
		return d.whyEmpty(labels)
	}
	job.Note("the corpus has %s and %s", wording.Count(len(d.IDs), "document"), wording.Count(d.Tokens, "token"))
	if d.reused > 0 {
		job.Note("reused the annotation of %d of %s", d.reused, wording.Count(len(d.shards), "shard"))
	}
	for _, note := range d.omissions(labels) {
		job.Note("%s", note)
	}
	return nil
}

// omissions describes the documents and labels that were left out.
func (d *dataset) omissions(labels *labeller) []string {
	var notes []string
	if d.Unlabelled > 0 {
		notes = append(notes, fmt.Sprintf("skipped %s with no %s%s", wording.Count(d.Unlabelled, "document"), labels.what(), listed(labels.skippedIDs, d.Unlabelled)))
	}
	if rows := labels.unmatched(); len(rows) > 0 {
		notes = append(notes, fmt.Sprintf("%s of the keys matched no document%s", wording.Count(len(rows), "row"), listed(rows, len(rows))))
	}
	for _, label := range d.LeftOut[:min(len(d.LeftOut), wording.MaxListed)] {
		notes = append(notes, label.At(d.sources[label.ID]))
	}
	if more := len(d.LeftOut) - wording.MaxListed; more > 0 {
		notes = append(notes, fmt.Sprintf("%d more labels were left out in the same way", more))
	}
	return notes
}

// ErrNoSpans is returned when a recipe that learns mentions is given only raw text.
var ErrNoSpans = errors.New("the corpus has no labels: no text has an .ann file beside it, and no file is in a labelled format such as PubTator or CoNLL columns")

func (d *dataset) whyEmpty(labels *labeller) error {
	switch {
	case len(d.Failures) > 0:
		f := d.Failures[0]
		return doc.Advise(fmt.Errorf("no labelled document could be read; %d failed, the first being %s: %s", len(d.Failures), f.Source, f.Cause), f.Setting)
	case labels.keys != nil:
		rows := labels.unmatched()
		return fmt.Errorf("the keys match no document\nThe keys are for%s\nThe documents are%s",
			listed(rows[:min(3, len(rows))], len(rows)), listed(labels.skippedIDs[:min(3, len(labels.skippedIDs))], labels.skipped))
	case labels.ranked:
		return doc.Advise(errors.New("the corpus has no labels: no document has keywords of its own"), doc.SettingKeys)
	}
	return ErrNoSpans
}

// listed returns ": a, b and 5 more", given the first of total names, or nothing if there are none.
func listed(names []string, total int) string {
	if len(names) == 0 {
		return ""
	}
	return ": " + wording.List(names, total)
}
