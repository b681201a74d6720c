package pipeline

import (
	"context"
	"iter"
	"slices"
	"sync/atomic"

	"keymill/internal/doc"
	"keymill/internal/jobs"
	"keymill/internal/model"
	"keymill/internal/model/modelstore"
	"keymill/internal/recipe"
	"keymill/internal/results"
	"keymill/internal/shard"
	"keymill/internal/source"
	"keymill/internal/store"
	"keymill/internal/support/parallel"
)

// An input of up to smallItems and smallBytes takes less time to extract than a job takes to start.
const smallItems, smallBytes = 32, 16 << 20

// ExtractOptions are all that decides a record, beside the model and the document.
type ExtractOptions struct {
	recipe.Options
	Encoding string `json:"encoding,omitempty"`
	WithText bool   `json:"with_text,omitempty"`
	// Keep names the fields of the input that go into each record.
	Keep []string `json:"keep,omitempty"`
}

// Lister lists a command's inputs.
type Lister func(context.Context, source.Options) iter.Seq2[doc.Item, error]

// ExtractRequest says what to extract, with what, and where to.
type ExtractRequest struct {
	File    modelstore.File
	Model   *model.Model
	Options ExtractOptions
	// Output needs only its destination, inputs and Prune. The rest is filled in.
	Output results.Options
	// List lists Output.Inputs, with options that it may add to. Preview does
	// the same and tells the user nothing. It is not called if they can be read only once.
	List, Preview Lister
}

// ExtractSummary says what became of the documents.
type ExtractSummary struct {
	// Extracted documents were written by this run, and Covered ones by an earlier.
	Extracted, Covered int
	// Resumed counts the documents whose results an interrupted run had left.
	Resumed  int
	Failures []doc.Failure
	// Unread counts the failures that ended the reading of an archive or a file of records.
	Unread int
	// Skipped lists the sources of the records that the model left empty, by its reason.
	Skipped map[string][]string
	// Unkept names the fields that were to be kept, and that no record of this run has.
	Unkept []string
	Notes  []string
	results.Report
}

// Extraction is one run of a model over inputs. Open it, run it in one of the
// two ways, and close it.
type Extraction struct {
	ExtractRequest
	Summary ExtractSummary
	// Small is set if the whole input is small enough for RunHere.
	Small bool

	// job is nil until the extraction is run.
	job     *jobs.Job
	out     results.Writer
	listing chan listedItem
	stop    context.CancelFunc
	// head is what was taken from the listing to judge its size.
	head []listedItem
	// total is the listing's estimate of its length.
	total atomic.Int64
}

type listedItem struct {
	item    doc.Item
	covered bool
	err     error
}

// OpenExtraction checks the inputs and the output, and lists the first items.
func OpenExtraction(ctx context.Context, r ExtractRequest) (*Extraction, error) {
	r.Output.Ranked, r.Output.Model = r.Model.Ranked, r.File.Name
	r.Output.Fields, r.Output.Extraction = r.Options.Keep, ExtractionVersion()
	r.Output.Settings = store.Key("sha256", r.Output.Extraction, r.File.Bundle, r.Options)
	if r.Preview != nil && !slices.ContainsFunc(r.Output.Inputs, source.IsPipe) {
		r.Output.Preview = func(ctx context.Context, o source.Options) iter.Seq2[doc.Item, error] {
			return r.Preview(ctx, r.listOptions(o))
		}
	}
	out, err := results.Open(ctx, r.Output)
	if err != nil {
		return nil, err
	}
	x := &Extraction{ExtractRequest: r, out: out, listing: make(chan listedItem)}
	x.Summary.Skipped, x.Summary.Unkept = map[string][]string{}, slices.Clone(r.Options.Keep)
	ctx, x.stop = context.WithCancel(ctx)
	go x.list(ctx)
	for size := int64(0); len(x.head) <= smallItems && size <= smallBytes; {
		next, more := x.next(ctx)
		if next.err != nil {
			x.Close()
			return nil, next.err
		}
		if x.Small = !more; x.Small {
			break
		}
		x.head, size = append(x.head, next), size+shard.Size(next.item)
	}
	return x, nil
}

// listOptions adds to o what every listing of the run needs.
func (r ExtractRequest) listOptions(o source.Options) source.Options {
	o.Sidecars, o.Exclude, o.Keep = r.Options.Given != recipe.GivenNothing, r.Output.Path, r.Options.Keep
	o.FailEmpty = true
	return o
}

// list has a goroutine to itself, so that Ctrl-C need not wait for a read of
// standard input to return.
func (x *Extraction) list(ctx context.Context) {
	items := x.List(ctx, x.listOptions(source.Options{
		Deleted:   x.out.Withdraw,
		Estimated: func(n int) { x.total.Store(int64(n)) },
	}))
	for item, err := range items {
		select {
		case x.listing <- listedItem{item, err == nil && x.out.Covers(item), err}:
		case <-ctx.Done():
			return // the channel stays open, since closing it would mean that the listing is complete
		}
	}
	close(x.listing)
}

func (x *Extraction) next(ctx context.Context) (next listedItem, more bool) {
	select {
	case next, more = <-x.listing:
		return next, more
	case <-ctx.Done():
		return listedItem{err: ctx.Err()}, true
	}
}

// pending yields the items that the output lacks, and keeps the job's total.
func (x *Extraction) pending(ctx context.Context) iter.Seq2[doc.Item, error] {
	return func(yield func(doc.Item, error) bool) {
		for count := 0; ; count++ {
			var next listedItem
			var more bool
			if count < len(x.head) {
				next, x.head[count] = x.head[count], listedItem{}
			} else if next, more = x.next(ctx); !more {
				x.job.Update(func(s *jobs.Status) { s.Total = count })
				return
			}
			x.job.Update(func(s *jobs.Status) { s.Total = int(x.total.Load()) })
			if next.item.Unread {
				x.Summary.Unread++
			}
			if next.covered {
				x.Summary.Covered++
				x.job.Advance(1)
			} else if !yield(next.item, next.err) || next.err != nil {
				return
			}
		}
	}
}

// RunHere extracts a small input in this process, with no server and no store.
func (x *Extraction) RunHere(job *jobs.Job, threads int) error {
	x.job = job
	host := NewHost(nil, threads)
	defer host.Close()
	job.Stage("extract", "documents", len(x.head))
	var items []doc.Item
	for item, err := range x.pending(job.Context()) {
		if err != nil {
			return err
		}
		items = append(items, item)
	}
	batch, err := parallel.Map(job.Context(), threads, items, func(ctx context.Context, item doc.Item) (results.Result, error) {
		defer job.Advance(1)
		return host.extractItem(ctx, x.Model, item, x.Options)
	})
	if err != nil {
		return err
	}
	if err := x.write(batch); err != nil {
		return err
	}
	return x.commit()
}

func (x *Extraction) write(batch []results.Result) error {
	if err := x.out.Write(batch); err != nil {
		return err
	}
	for _, r := range batch {
		x.Summary.Notes = append(x.Summary.Notes, r.Warnings...)
		if f := r.Failure; f != nil {
			x.Summary.Failures = append(x.Summary.Failures, *f)
			x.job.DocumentFailed(f.Source, f.Cause)
			continue
		}
		x.Summary.Extracted++
		x.Summary.Unkept = slices.DeleteFunc(x.Summary.Unkept, func(name string) bool { return r.Record.Fields[name] != "" })
		if why := r.Record.Skipped; why != "" {
			x.Summary.Skipped[why] = append(x.Summary.Skipped[why], r.Record.Source)
			x.job.Update(func(s *jobs.Status) { s.Skipped++ })
		}
	}
	return nil
}

func (x *Extraction) commit() (err error) {
	if err := x.job.Commit(x.job.Context()); err != nil {
		return err
	}
	x.Summary.Report, err = x.out.Commit()
	return err
}

// Close ends the listing, and discards output that is not complete.
func (x *Extraction) Close() {
	x.stop()
	x.out.Close()
}
