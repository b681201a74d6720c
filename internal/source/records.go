package source

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"keymill/internal/doc"
	"keymill/internal/format"
	"keymill/internal/format/split"
)

// records lists a file of several documents.
func (l *lister) records(f file, kind *format.Format, r io.Reader, o split.Options) {
	empty := true
	err := kind.Records(r, o, func(record split.Record) error {
		empty = false
		item, n := kind.Item(record), f.name()
		item.Source = f.source
		if place := max(record.Line, record.Number); place > 0 {
			mark := ":"
			if record.Line == 0 {
				mark = "#"
			}
			item.Source += mark + strconv.Itoa(place)
			n = name{stem: f.stem() + "-" + strconv.Itoa(place), origin: f.source, isRow: true}
			item.Nameless = record.ID == ""
		}
		switch n.stem = cmp.Or(record.ID, n.stem); {
		case record.Versioned:
			item.ID, item.Versioned, item.Revised = record.ID, true, record.Revised
			l.versioned(version{item, record.Deleted, f.source})
		case record.Copy != nil:
			l.holdCopy(item, n, *record.Copy)
		default:
			l.emit(item, n)
		}
		return l.err
	})
	switch {
	case errors.Is(err, split.ErrNoText) && !f.explicit: // most likely a list of keys or of files
		l.skip(f.source, NoText)
	case empty && err == nil:
		l.skip(f.source, NoRecords)
	default:
		l.listFailure(f, err, true)
	}
}

// ownResults matches the start of the CSV and JSON Lines that extract writes,
// whose rows would pass for documents.
var ownResults = regexp.MustCompile(`^id,keywords,(scores|mentions,relations),title,source,doi,pmcid\b|` +
	`^\{"id":` + jsonString + `,"source":` + jsonString + `(,"(title|doi|pmcid|pmid|arxiv_id|accession_id|skipped)":` + jsonString + `|,"(year|pmid_version)":\d+|,"fields":\{(` + jsonString + `|[:,])*\})*` +
	`,"(keyphrases|mentions)":` +
	`\[(\{"text":` + jsonString + `,"(score|term)":|\{"id":"T1","type":|\][,}])`)

const jsonString = `"([^"\\]|\\.)*"`

// keptFields notes which of the fields to keep have had a value, so that a misspelt one can be pointed out.
type keptFields map[string]bool

// add gives an item an entry for each field, and notes those that it has or that its parser may find.
func (k keptFields) add(item *doc.Item, names []string) {
	if item.Problem != "" || len(names) == 0 {
		return
	}
	if item.Fields == nil {
		item.Fields = map[string]string{}
	}
	for _, name := range names {
		value := item.Fields[name]
		item.Fields[name], k[name] = value, k[name] || value != "" || item.Row == nil
	}
}

func (l *lister) noticeMissingFields() {
	for _, name := range l.Keep {
		if seen, listed := l.kept[name]; listed && !seen {
			l.notice(l.inputs[0].name, fmt.Errorf("no record has a value for the field %q that was to be kept", name))
		}
	}
}
