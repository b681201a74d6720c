// Package results puts extraction's records in a stream, a file, a folder or a
// bucket, and reads them back. A folder remembers what it holds, so that a rerun
// adds only what is missing.
package results

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format"
	"keymill/internal/format/archive"
	"keymill/internal/output"
	"keymill/internal/source"
)

// Destination is where results go, and in what format.
type Destination struct {
	Format output.Format
	// Path is a file, folder or s3:// address. Empty means standard output.
	Path   string
	Folder bool
	// Guessed is set if a file gets JSON Lines although neither its extension nor the user said so.
	Guessed bool
}

// fileExtension leaves out the "5" of a folder named "run-1.5".
var fileExtension = regexp.MustCompile(`^\.[a-z][a-z0-9]{0,6}$|^\.pubtator$`)

var formatOfExtension = map[string]output.Format{".csv": output.CSV, ".pubtator": output.PubTator}

// Choose takes a format and a path, either of which may be empty. A path is a
// folder if it is one already, ends in a slash or has no extension.
func Choose(formatName, out string, terminal bool) (Destination, error) {
	d := Destination{Format: output.Format(strings.ToLower(formatName)), Path: out}
	if out == "-" {
		d.Path = ""
	}
	if strings.Contains(out, "://") && !source.IsS3(out) {
		return d, fmt.Errorf("cannot write to %s: the only kind of address that is written is s3://", out)
	}
	ext := strings.ToLower(path.Ext(filepath.ToSlash(d.Path)))
	if source.IsS3(out) && !strings.Contains(out[len("s3://"):], "/") {
		ext = "" // a bucket's name may hold dots
	}
	if info, err := os.Stat(d.Path); err == nil {
		d.Folder = info.IsDir()
	} else {
		d.Folder = d.Path != "" && (d.Format == output.Brat || !fileExtension.MatchString(ext))
	}
	if d.Folder {
		ext = ""
	}
	if d.Format == "" {
		d.Format = cmp.Or(formatOfExtension[ext], output.JSONLines)
		if terminal && d.Path == "" {
			d.Format = output.Table
		}
		d.Guessed = d.Format == output.JSONLines && !slices.Contains([]string{"", ".jsonl", ".ndjson", ".json"}, ext)
	}
	return d, d.check(ext)
}

func (d Destination) check(ext string) error {
	namesOtherFormat := d.Guessed && ext != ".txt" && format.Of(ext) != nil
	if namesOtherFormat || archive.Of(ext) != nil || slices.Contains([]string{".tsv", ".xls", ".xlsx", ".parquet", ".xml", ".html", ".pdf", ".ann"}, ext) {
		return fmt.Errorf("cannot write to %s: keymill does not write a %s file; name a .jsonl or .csv file, or a folder", d.Path, ext)
	}
	switch d.Format {
	case output.JSONLines, output.CSV:
	case output.Table, output.PubTator:
		if d.Folder {
			return fmt.Errorf("the %s format goes to standard output or one file, not to a folder", d.Format)
		}
	case output.Brat:
		if !d.Folder {
			return errors.New("brat has two files a document, so its results must go to a folder")
		}
	default:
		return fmt.Errorf("unknown format %q: choose table, jsonl, csv, brat or pubtator", d.Format)
	}
	return nil
}

// Options describe the run whose results are written.
type Options struct {
	Destination
	Stdout io.Writer
	// Inputs are the run's arguments, which are never overwritten.
	Inputs []string
	// Ranked is set if records hold keyphrases, and not mentions and relations.
	Ranked bool
	// Fields names the kept fields, which get a CSV column each.
	Fields []string
	// Model and Extraction are the model's name and the version of extraction,
	// for people who read the manifest.
	Model, Extraction string
	// Settings is a digest of all that decides a record, apart from its
	// document. A folder's results count only while it stays the same.
	Settings string
	// Prune removes from a folder the records of documents that the inputs do not hold.
	Prune bool
	// Preview lists the inputs ahead of the run. It is nil if they can be read only once.
	Preview func(context.Context, source.Options) iter.Seq2[doc.Item, error]

	workingFolder string
}

func (o Options) encoder() output.Encoder {
	return output.Encoder{Format: o.Format, Ranked: o.Ranked, Fields: o.Fields}
}

// Result is the outcome for one item: a record or a failure.
type Result struct {
	Record  *doc.Record  `json:"record,omitempty"`
	Failure *doc.Failure `json:"failure,omitempty"`
	// Warnings describe input that was read but not used.
	Warnings []string `json:"warnings,omitempty"`
}

func (r Result) id() string {
	if r.Record != nil {
		return r.Record.ID
	}
	return r.Failure.ID
}

// Failed returns the result for a document that gave no record.
func Failed(id, source string, cause error) Result {
	return Result{Failure: new(doc.NewFailure(id, source, cause))}
}

// Report counts what the output holds apart from one record for each document of the run.
type Report struct {
	// Gone counts the earlier records that were kept although their documents are
	// gone from the inputs or could not be read, and Others those of other inputs.
	Gone, Others int
	// Pruned and Withdrawn count the earlier records that were removed, and
	// Renamed those that were replaced under another ID.
	Pruned, Withdrawn, Renamed int
	// Repeated counts a folder's records beyond one for each paper.
	Repeated int
	// Unchanged is set if every document failed, and an earlier file was left as it was.
	Unchanged bool
	// Backups is where replaced parts were saved because they might hold corrections.
	Backups string
}

// Writer takes one run's results. The goroutine that lists items may call
// Covers and Withdraw while another calls Write.
type Writer interface {
	// Covers reports whether an item's result is there already. It must be
	// asked of every item, before its result is written.
	Covers(item doc.Item) bool
	// Withdraw takes an input's deletion of a PubMed record. It holds in later runs too.
	Withdraw(item doc.Item)
	// Write adds results in order. One that cannot be written without harming
	// a user's file is turned into a failure, in place.
	Write(results []Result) error
	// Commit makes the output complete.
	Commit() (Report, error)
	// Close discards a file that has not been committed, and unlocks a folder.
	Close()
}

// Open checks that the destination can be written, and changes nothing there
// that a reader would see.
func Open(ctx context.Context, o Options) (w Writer, err error) {
	if o.Path == "" {
		return newStream(o, direct(o.Stdout, func() {})), nil
	}
	defer o.nameIn(&err)
	if o.workingFolder, err = os.Getwd(); err != nil {
		return nil, err
	}
	if err := refuseToOverwriteInputs(ctx, o); err != nil {
		return nil, err
	}
	if o.Folder {
		return openFolder(ctx, o)
	}
	file, err := openFile(ctx, o.Path)
	if err != nil {
		return nil, err
	}
	return newStream(o, file), nil
}

// nameIn adds the destination to an error, if there is one.
func (d Destination) nameIn(err *error) {
	if *err != nil {
		*err = fmt.Errorf("cannot write to %s: %w", d.Path, *err)
	}
}
