// Package source lists files, folders, archives, buckets and tables as items,
// in an order that is the same on every run. It streams: nothing is unpacked
// to disk, and only one document is held at a time.
package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"keymill/internal/doc"
)

// Stdin is the input that names standard input.
const Stdin = "-"

// Marks of keymill's own output, which is never listed.
const (
	// IndexFolder is in every folder of results.
	IndexFolder = ".keymill"
	// PartialMark is in the name of a file that is still being written.
	PartialMark = ".keymill-partial-"
)

// Options say what to list. Only Known is required.
type Options struct {
	// Known tells by a file's name whether it is a document: corpus.Known.
	Known func(name string) bool
	// Sidecars asks for the .ann file that lies beside each text.
	Sidecars bool
	// Encoding is that of JSON Lines and CSV files; UTF-8 if empty.
	Encoding string
	Fields   Fields
	// Exclude is a file, folder or s3:// prefix that is passed over when it
	// lies inside an input: the command's own output.
	Exclude string
	// Reserved, if set, reports whether an item may not have the ID that it is
	// offered, although no earlier item of this listing has it.
	Reserved func(doc.Item) bool
	// Stdin is read for the input "-".
	Stdin io.Reader
	// Skipped is told of each file that is neither listed nor mere litter.
	Skipped func(source string, why Reason)
}

// Reason is why a file was skipped. It is shown beside their count.
type Reason string

// The reasons for skipping a file.
const (
	Unknown  Reason = "of an unknown kind"
	Repeated Reason = "repeated"
	Hidden   Reason = "hidden"
	Link     Reason = "only a link"
	NoText   Reason = "no title, abstract or text field; --text-field names another"
	Orphan   Reason = "annotations with no text beside them"
)

// List yields the documents of the inputs, each with an ID of its own. A file,
// row or archive that cannot be read becomes an item with a Problem. An error,
// such as a missing input, ends the listing; inputs are checked before the
// first item.
func List(ctx context.Context, inputs []string, o Options) iter.Seq2[doc.Item, error] {
	return func(yield func(doc.Item, error) bool) {
		l := &lister{Options: o, ctx: ctx, fetcher: NewFetcher(), names: newNamer(o.Reserved), yield: yield}
		if err := l.list(inputs); err != nil && !errors.Is(err, errStopped) {
			yield(doc.Item{}, err)
		}
	}
}

// errStopped unwinds a listing whose consumer has had enough.
var errStopped = errors.New("listing stopped")

type lister struct {
	Options
	ctx     context.Context
	fetcher *Fetcher
	names   *namer
	yield   func(doc.Item, error) bool
}

func (l *lister) list(inputs []string) error {
	listings := make([]func() error, len(inputs))
	for i, input := range inputs {
		var err error
		if listings[i], err = l.find(input); err != nil {
			return err
		}
	}
	for _, listing := range listings {
		if err := listing(); err != nil {
			return unwrapFatal(err)
		}
	}
	return nil
}

// find checks that an input exists, and returns the function that lists it.
func (l *lister) find(input string) (func() error, error) {
	if input == Stdin {
		f := file{path: "stdin", source: Stdin, size: -1, open: opened(l.Stdin), explicit: true}
		return func() error { return l.unnamed(f) }, nil
	}
	if IsS3(input) {
		p, err := l.locate(input)
		return func() error { return l.bucket(p) }, err
	}
	info, err := os.Stat(input)
	if err != nil && strings.Contains(input, "://") {
		return nil, fmt.Errorf("input %s: the only kind of address that is read is s3://", input)
	} else if err != nil {
		return nil, fmt.Errorf("input %s: %w", input, bare(err))
	}
	return func() error { return l.local(filepath.Clean(input), info) }, nil
}

// emit hands over an item unless it repeats an earlier one.
func (l *lister) emit(item doc.Item, n name) error {
	if err := l.ctx.Err(); err != nil {
		return fatal{err}
	}
	item.Source = strings.ToValidUTF8(item.Source, "\uFFFD")
	var fresh bool
	if item.ID, fresh = l.names.assign(item, n); !fresh {
		l.skip(item.Source, Repeated)
		return nil
	}
	if !l.yield(item, nil) {
		return fatal{errStopped}
	}
	return nil
}

func (l *lister) skip(source string, why Reason) {
	if l.Skipped != nil {
		l.Skipped(source, why)
	}
}

// fatal marks an error that ends the listing. Any other error is the problem
// of the file that was being read.
type fatal struct{ error }

func isFatal(err error) bool {
	_, ok := errors.AsType[fatal](err)
	return ok
}

func unwrapFatal(err error) error {
	if f, ok := errors.AsType[fatal](err); ok {
		return f.error
	}
	return err
}

// bare drops the operation and path from an error whose file is named already.
func bare(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
