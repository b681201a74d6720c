package format

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/bioc"
	"keymill/internal/format/conll"
	"keymill/internal/format/dygie"
	"keymill/internal/format/pubtator"
	"keymill/internal/format/spans"
	"keymill/internal/format/split"
	"keymill/internal/format/standoff"
	"keymill/internal/format/textfile"
	"keymill/internal/format/xmltree"
)

// labelled makes a format's Parse from a parser of records that hold labels.
// The labels are nil for a document that nobody labelled.
func labelled(parse func(record []byte) (*doc.Document, *standoff.Labels, error)) func(Input) (*doc.Document, error) {
	return func(in Input) (*doc.Document, error) {
		if err := textfile.Check(string(in.Data)); err != nil {
			return nil, err
		}
		d, labels, err := parse(in.Data)
		if err == nil && in.Gold && labels != nil {
			labels.Attach(d)
		}
		return d, err
	}
}

var (
	readPubTator = labelled(pubtator.Parse)
	readCoNLL    = labelled(conll.Parse)
	readDyGIE    = labelled(dygie.Parse)
	readBioCJSON = labelled(bioc.ParseJSON)
	readBioCXML  = labelled(func(record []byte) (*doc.Document, *standoff.Labels, error) {
		tree, err := xmltree.Parse(record, "")
		if err != nil {
			return nil, nil, err
		}
		return bioc.ParseXML(tree.Root())
	})
)

func isBioC(head string, o split.Options) bool {
	return hasRoot("collection")(head, o) && (strings.Contains(head, "<document") || strings.Contains(head, "<key"))
}

var biocID = regexp.MustCompile(`<id>\s*([^<&]*?)\s*</id>`)

func splitBioC(r io.Reader, o split.Options, emit func(split.Record) error) error {
	return split.XML(r, o.Encoding, []string{"document"}, func(record split.Record) error {
		if m := biocID.FindSubmatch(record.Data[:min(len(record.Data), 1024)]); m != nil {
			record.ID = string(m[1])
		}
		return emit(record)
	})
}

// readSpans reads a row as any other is read, and the labels that an annotation
// tool has put beside its text.
func readSpans(in Input) (*doc.Document, error) {
	row, record := *in.Row, split.Members(in.Data)
	if row.Text == "" && row.Abstract == "" {
		row.Text = spans.Text(record)
	}
	if row.Title+row.Abstract+row.Text == "" {
		return nil, doc.Advise(errors.New("the row has labels and no text"), doc.SettingFields)
	}
	if err := spans.CheckText(in.Data, row.Text); err != nil {
		return nil, err
	}
	if row.Text == "" { // offsets count the field as it is, and an abstract would be tidied
		row.Abstract, row.Text = "", row.Abstract
	}
	d, err := readRow(&row)
	if err != nil || !in.Gold {
		return d, err
	}
	labels, err := spans.Labels(record)
	if labels != nil {
		for i := range labels.Entities {
			labels.Entities[i].Base = len(d.Text) - len(row.Text)
		}
		labels.Attach(d)
	}
	return d, err
}
