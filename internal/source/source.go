// Package source lists files, folders, archives, buckets and tables as items,
// in an order that is the same on every run. It streams: nothing is unpacked
// to disk, and only one document is held at a time.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/split"
)

// Stdin is the input that names standard input.
const Stdin = "-"

// Every folder of results has these, and they hold no documents.
const (
	IndexFolder  = ".keymill"
	FailuresFile = "failures.jsonl"
)

// Options say what to list.
type Options struct {
	// Sidecars asks for the .ann file that lies beside each text.
	Sidecars bool
	// LoneAnn also lists an .ann file that has no text, as an item with no Data.
	LoneAnn bool
	// FailEmpty gives a Problem to a file or pipe of no bytes, which is most often one that was cut short.
	FailEmpty bool
	// Encoding is that of files which do not state their own; UTF-8 if empty.
	Encoding string
	Fields   split.Fields
	Filter   Filter
	// Exclude is a file, folder or s3:// prefix that is passed over when it
	// lies inside an input: the command's own output.
	Exclude string
	// Keep names the fields of the input to keep with each document.
	Keep []string
	// Deleted, if set, is told of each record that an input withdraws, as PubMed's
	// DeleteCitation does. The item has only what names it and its revision.
	Deleted func(doc.Item)
	// RequesterPays accepts the charges for reading a requester-pays bucket.
	RequesterPays bool
	// Stdin is read for the input "-".
	Stdin io.Reader
	// Estimated, if set, is told before each item how many there seem to be in
	// all, or 0 if that is unknown.
	Estimated func(items int)
	// Skipped is told of each file that is neither listed nor junk such as .DS_Store.
	Skipped func(source string, why Reason)
	// Notice is told what the user should know about a file that was read.
	Notice func(source string, notice error)
}

// Reason is why a file was skipped. It is shown beside their count.
type Reason string

// The reasons for skipping a file.
const (
	Unknown   Reason = "of an unknown kind"
	Repeated  Reason = "repeated"
	Hidden    Reason = "hidden"
	Link      Reason = "only a link"
	NoText    Reason = "no title, abstract or text field"
	NoRecords Reason = "no records"
	Results   Reason = "results of an earlier run"
	Part      Reason = "a figure or another part of a paper's sources"
	Filtered  Reason = "left out by a pattern"
	Replaced  Reason = "PubMed records that were later revised or withdrawn"
	Orphan    Reason = "annotations with no text beside them"
)

// List yields the documents of the inputs, each with an ID of its own. A file,
// row or archive that cannot be read becomes an item with a Problem. An error,
// such as a missing input, ends the listing; inputs are checked before the
// first item.
func List(ctx context.Context, inputs []string, o Options) iter.Seq2[doc.Item, error] {
	return func(yield func(doc.Item, error) bool) {
		l := &lister{Options: o, ctx: ctx, fetcher: NewFetcher(), names: newNamer(), kept: keptFields{}, yield: yield}
		if l.list(inputs); l.err != nil && !errors.Is(l.err, errStopped) {
			yield(doc.Item{}, l.err)
		}
	}
}

// errStopped ends a listing whose consumer has left its loop.
var errStopped = errors.New("listing stopped")

// lister is one listing. A fault in a file becomes an item, so only err ends it.
type lister struct {
	Options
	// err is why the listing has ended early. From then on, its methods do nothing.
	err     error
	ctx     context.Context
	fetcher *Fetcher
	meter   meter
	names   *namer
	kept    keptFields
	yield   func(doc.Item, error) bool
	inputs  []input
	// current is the input being listed, with slashes.
	current string
	// sawSeveralFormats is set once ErrSeveralFormats has been told.
	sawSeveralFormats bool

	copies copies
	// revisions is nil until a versioned record is met. See revisions.go.
	revisions revisions
	// waiting holds the versioned records if there is a pipe among the inputs, and is otherwise nil.
	waiting *versionFile
	// lookingAhead is set on a lister that only fills in revisions.
	lookingAhead bool
}

func (l *lister) list(names []string) {
	l.inputs = make([]input, len(names))
	for i, name := range names {
		if l.inputs[i], l.err = l.find(name); l.err != nil {
			return
		}
	}
	if l.Estimated != nil {
		ctx, cancel := context.WithCancel(l.ctx)
		defer cancel()
		go l.measure(ctx)
	}
	l.readInputs()
	l.emitCopies()
	l.emitWaiting()
	l.noticeMissingFields()
}

// stop ends the listing, unless err is nil.
func (l *lister) stop(err error) { l.err = cmp.Or(l.err, err) }

// stopped reports whether the listing has ended early, which it also does when its context ends.
func (l *lister) stopped() bool {
	l.stop(l.ctx.Err())
	return l.err != nil
}

// input is standard input, a local file or folder with its info, or an object or prefix in a bucket.
type input struct {
	name string
	info fs.FileInfo
	s3   s3Input
}

// find checks that an input exists.
func (l *lister) find(name string) (in input, err error) {
	in.name = name
	if name == Stdin {
		return in, nil
	}
	if IsS3(name) {
		in.s3, err = l.locate(name)
		return in, err
	}
	if in.info, err = os.Stat(name); err != nil && strings.Contains(name, "://") {
		return in, fmt.Errorf("input %s: the only kind of address that is read is s3://", name)
	} else if err != nil {
		return in, fmt.Errorf("input %s: %w", name, withoutPath(err))
	}
	return in, nil
}

func (l *lister) readInputs() {
	for _, in := range l.inputs {
		l.current = path.Clean(filepath.ToSlash(in.name))
		switch {
		case l.stopped():
		case in.name == Stdin:
			l.visit(file{path: "stdin", source: Stdin, size: -1, open: opened(l.Stdin), explicit: true})
		case in.s3.object != nil:
			l.object(in.s3)
		case in.info == nil:
			l.current += "/*"
			l.prefix(in.s3)
		case in.info.IsDir():
			l.current += "/*"
			excluded, _ := os.Stat(l.Exclude) // nil if there is nothing to exclude yet
			l.folder(filepath.Clean(in.name), "", []fs.FileInfo{in.info}, excluded)
		default:
			l.local(filepath.Clean(in.name), in.info)
		}
	}
}

// emit hands over an item unless it repeats an earlier one.
func (l *lister) emit(item doc.Item, n name) {
	if l.stopped() || l.lookingAhead {
		return
	}
	item.Source = validUTF8(item.Source)
	l.kept.add(&item, l.Keep)
	if l.names.isRepeat(item, n) {
		l.skip(item.Source, Repeated)
		return
	}
	if !l.sawSeveralFormats && item.Problem == "" && l.names.hasOtherFormat(n) {
		l.sawSeveralFormats = true
		l.notice(item.Source, ErrSeveralFormats)
	}
	item.ID, item.OwnID = l.names.assign(n), validUTF8(n.stem)
	if l.meter.listed++; l.Estimated != nil {
		l.Estimated(l.meter.estimate())
	}
	if !l.yield(item, nil) {
		l.stop(errStopped)
	}
}

func (l *lister) skip(source string, why Reason) {
	if l.Skipped != nil && l.err == nil {
		l.Skipped(source, why)
	}
}

// ErrSeveralFormats is the notice for the first file that differs from another in its extension alone.
var ErrSeveralFormats = doc.Advise(errors.New("this paper is here in more than one format, and each gives a record"), doc.SettingInclude)

func (l *lister) notice(source string, err error) {
	if l.Notice != nil && l.err == nil {
		l.Notice(source, err)
	}
}

// withoutPath drops the operation and path from an error whose file is named already.
func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

// OpenInput opens a file, or standard input for "-". The name is what errors call it.
func OpenInput(path string) (file fs.File, name string, err error) {
	if path == Stdin {
		return stayingOpen{os.Stdin}, "standard input", nil
	}
	file, err = os.Open(path)
	return file, path, err
}

type stayingOpen struct{ fs.File }

func (stayingOpen) Close() error { return nil }
