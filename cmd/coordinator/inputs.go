package main

import (
	"context"
	"fmt"
	"iter"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"keymill/internal/doc"
	"keymill/internal/format"
	"keymill/internal/format/archive"
	"keymill/internal/format/split"
	"keymill/internal/pipeline"
	"keymill/internal/source"
)

// inputFlags list the INPUT arguments of every command that takes documents.
type inputFlags struct {
	fields        split.Fields
	filter        source.Filter
	requesterPays bool
	skipped       source.Skips
	notices       []doc.Failure
}

func (in *inputFlags) addFlags(flags *pflag.FlagSet) {
	const where = "`name` of the column or JSON field that holds a row's "
	flags.StringVar(&in.fields.ID, "id-field", "", where+`ID (default "id")`)
	flags.StringVar(&in.fields.Title, "title-field", "", where+`title (default "title")`)
	flags.StringVar(&in.fields.Abstract, "abstract-field", "", where+`abstract (default "abstract")`)
	flags.StringVar(&in.fields.Text, "text-field", "", where+`text (default "text")`)
	flags.StringVar(&in.fields.Keywords, "keywords-field", "", where+`keywords (default "keywords")`)
	flags.StringArrayVar(&in.filter.Include, "include", nil, "read only the files that match this `pattern`, such as '*.xml' (repeatable)")
	flags.StringArrayVar(&in.filter.Exclude, "exclude", nil, "leave out the files, folders and archives that match this `pattern` (repeatable)")
	flags.BoolVar(&in.requesterPays, "requester-pays", false, "accept the charges for reading inputs from a requester-pays S3 bucket")
}

// lister returns what yields the documents of the inputs, and an error if there
// are none. It adds the flags to its options, and each listing counts skipped files anew.
func (in *inputFlags) lister(a *app, inputs []string) pipeline.Lister {
	return func(ctx context.Context, o source.Options) iter.Seq2[doc.Item, error] {
		o.Encoding, o.Fields, o.Filter, o.RequesterPays = a.encoding, in.fields, in.filter, in.requesterPays
		o.Stdin, o.Skipped, o.Notice = os.Stdin, in.skipped.Add, in.notice
		return func(yield func(doc.Item, error) bool) {
			if err := in.filter.Check(); err != nil {
				yield(doc.Item{}, usage(err))
				return
			}
			empty, o, deleted := true, o, o.Deleted
			if in.skipped = nil; deleted != nil { // an update that only withdraws records is not empty
				o.Deleted = func(item doc.Item) { empty = false; deleted(item) }
			}
			for item, err := range source.List(ctx, inputs, o) {
				if empty = false; !yield(item, err) {
					return
				}
			}
			if empty {
				lines := append([]string{"no documents in " + strings.Join(inputs, ", ")}, in.notes()...)
				yield(doc.Item{}, fmt.Errorf("%s\n%s", strings.Join(lines, "\n"), readableKinds()))
			}
		}
	}
}

func (in *inputFlags) corpus(a *app, inputs []string) pipeline.Corpus {
	return pipeline.Corpus{List: in.lister(a, inputs), Repeatable: !slices.Contains(inputs, source.Stdin), Encoding: a.encoding}
}

// another returns the same flags, for a listing that keeps notes of its own.
func (in *inputFlags) another() *inputFlags {
	return &inputFlags{fields: in.fields, filter: in.filter, requesterPays: in.requesterPays}
}

// readableKinds names the formats and containers, for help and errors.
func readableKinds() string {
	var formats, containers []string
	for _, f := range format.Table {
		formats = append(formats, f.Name)
	}
	for _, k := range archive.Kinds {
		containers = append(containers, k.Name)
	}
	return wrap("Formats: "+strings.Join(formats, ", ")+".") + "\n" + wrap("They may lie in folders, in buckets and in archives: "+strings.Join(containers, ", ")+".")
}

// wrap breaks a text into lines of at most 80 characters.
func wrap(text string) string {
	return strings.TrimSpace(regexp.MustCompile(`(.{1,80}) `).ReplaceAllString(text+" ", "$1\n"))
}

const maxNotices = 20

// notice keeps a warning about a file that was read, unless an earlier file had the same.
func (in *inputFlags) notice(source string, err error) {
	n := doc.NewFailure("", source, err)
	if len(in.notices) < maxNotices && !slices.ContainsFunc(in.notices, func(shown doc.Failure) bool { return shown.Cause == n.Cause }) {
		in.notices = append(in.notices, n)
	}
}

// notes returns a printable line for each kind of file that was skipped, and
// for each notice. Call it when the listing has ended.
func (in *inputFlags) notes() []string {
	lines := in.skipped.Notes()
	if in.skipped[source.NoText] != nil {
		lines = append(lines, "if such a table holds documents, "+advice[doc.SettingFields])
	}
	for _, n := range in.notices {
		lines = append(lines, doc.Printable(describeFailure(n)))
	}
	return lines
}
