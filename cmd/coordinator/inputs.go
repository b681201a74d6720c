package main

import (
	"context"
	"fmt"
	"iter"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"keymill/internal/doc"
	"keymill/internal/format"
	"keymill/internal/format/archive"
	"keymill/internal/format/split"
	"keymill/internal/source"
)

// inputFlags list the INPUT arguments of every command that takes documents.
type inputFlags struct {
	fields        split.Fields
	requesterPays bool
	skipped       source.Skips
}

func (in *inputFlags) addFlags(flags *pflag.FlagSet) {
	const where = "`name` of the column or JSON field that holds a row's "
	flags.StringVar(&in.fields.ID, "id-field", "", where+`ID (default "id")`)
	flags.StringVar(&in.fields.Title, "title-field", "", where+`title (default "title")`)
	flags.StringVar(&in.fields.Abstract, "abstract-field", "", where+`abstract (default "abstract")`)
	flags.StringVar(&in.fields.Text, "text-field", "", where+`text (default "text")`)
	flags.StringVar(&in.fields.Keywords, "keywords-field", "", where+`keywords (default "keywords")`)
	flags.BoolVar(&in.requesterPays, "requester-pays", false, "accept the charges for reading inputs from a requester-pays S3 bucket")
}

// list yields the documents of the inputs, and an error if there are none. It
// fills in o from the command line; callers set Sidecars and Exclude.
func (in *inputFlags) list(ctx context.Context, a *app, inputs []string, o source.Options) iter.Seq2[doc.Item, error] {
	o.RequesterPays, o.Encoding, o.Fields, o.Stdin, o.Skipped = in.requesterPays, a.encoding, in.fields, os.Stdin, in.skipped.Add
	return func(yield func(doc.Item, error) bool) {
		empty := true
		for item, err := range source.List(ctx, inputs, o) {
			if empty = false; !yield(item, err) {
				return
			}
		}
		if empty {
			lines := append([]string{"no documents in " + strings.Join(inputs, ", ")}, in.notes()...)
			in.skipped = nil
			yield(doc.Item{}, fmt.Errorf("%s\n%s", strings.Join(lines, "\n"), readableKinds()))
		}
	}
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

// notes returns a printable line for each kind of file that was skipped. Call
// it when the listing has ended.
func (in *inputFlags) notes() []string { return in.skipped.Notes() }
