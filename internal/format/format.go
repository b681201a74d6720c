// Package format turns an item into a document, whatever its format.
package format

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"strconv"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/pdf"
	"keymill/internal/format/split"
	"keymill/internal/format/textfile"
)

// Options say how to read an item.
type Options struct {
	// Encoding is that of files which do not state their own. Empty means UTF-8.
	Encoding string
	// Gold reads the labels that came with an item.
	Gold bool
}

// Input is what a format's Parse reads.
type Input struct {
	doc.Item
	Options

	parser *Parser
	// named is the format that the item's name stands for, or plain text.
	named *Format
}

// Parser parses items. It is safe for concurrent use.
type Parser struct {
	// children is nil in a child process, which does the work itself.
	children *children
	// A child that reads PDFs has an engine, which may take memory bytes.
	engine *pdf.Engine
	memory int
}

// NewParser returns a parser, which the caller must close.
func NewParser() *Parser { return &Parser{children: newChildren()} }

// Close ends the parser's child processes, if it has started any.
func (p *Parser) Close() {
	p.children.pdfs.Close()
	p.children.others.Close()
}

// Parse reads an item whose Data has been fetched. An error is that document's
// alone, and gives the cause without repeating the item's Source.
func (p *Parser) Parse(ctx context.Context, item doc.Item, o Options) (*doc.Document, error) {
	d, err := p.read(ctx, item, o)
	if err != nil {
		return nil, err
	}
	d.ID, d.Source, d.Year = item.ID, item.Source, cmp.Or(item.Year, d.Year)
	d.PMID, d.PMIDVersion = cmp.Or(d.PMID, d.Fields["pmid"]), item.PMIDVersion
	d.Fields = keptFields(item, d)
	for _, label := range d.LeftOut {
		d.Warnings = append(d.Warnings, label.At(item.Source))
	}
	return d, nil
}

// keptFields returns the fields that an item asks for. Those that the listing
// did not find may be among what the parser has put in the document.
func keptFields(item doc.Item, d *doc.Document) (kept map[string]string) {
	if len(item.Fields) == 0 {
		return nil
	}
	parsed := map[string]string{"doi": d.DOI, "pmcid": d.PMCID, "title": d.Title, "keywords": strings.Join(d.Keywords, "; ")}
	if d.Year != 0 {
		parsed["year"] = strconv.Itoa(d.Year)
	}
	maps.Copy(parsed, d.Fields)
	kept = map[string]string{}
	for name, value := range item.Fields {
		if value = cmp.Or(value, parsed[textfile.Heading(name)]); value != "" {
			kept[name] = strings.ToValidUTF8(value, "\uFFFD")
		}
	}
	return kept
}

// read turns a reader's panic, and a text that is too long, into an error.
func (p *Parser) read(ctx context.Context, item doc.Item, o Options) (d *doc.Document, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			d, err = nil, fmt.Errorf("the parser crashed: %v", cause)
		}
	}()
	if d, err = p.readByFormat(ctx, item, o); err == nil {
		err = doc.CheckTextSize(len(d.Text))
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

func (p *Parser) readByFormat(ctx context.Context, item doc.Item, o Options) (*doc.Document, error) {
	f := formatOf(item)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case item.Problem != "":
		return nil, doc.Advise(errors.New(item.Problem), item.Setting)
	case item.Row != nil && f == nil:
		return readRow(item.Row)
	case f == nil:
		return p.readUnlisted(ctx, item, o)
	case len(item.Data) == 0 && !cmp.Or(Of(item.Name), f).TakesAnn && f != plainText:
		return nil, ErrEmpty
	case p.usesChild(f, item):
		return p.children.parse(ctx, f, item, o)
	case f.Split != nil || f.DetectJSON != nil:
		o.Encoding = "" // a record was decoded as it was split
	}
	return f.Parse(Input{Item: item, Options: o, parser: p, named: cmp.Or(Of(item.Name), plainText)})
}

// usesChild reports whether a child is to read an item.
func (p *Parser) usesChild(f *Format, item doc.Item) bool {
	return p.children != nil && f.needsChild(int64(len(item.Data)+len(item.Ann)))
}

// readUnlisted reads a file whose content no listing has seen, such as an
// upload. A file of records must hold just one.
func (p *Parser) readUnlisted(ctx context.Context, item doc.Item, o Options) (*doc.Document, error) {
	splitting := split.Options{Name: item.Name, Encoding: o.Encoding}
	f := Detect(item.Name, item.Data, true, splitting)
	if f == nil {
		return nil, fmt.Errorf("%q is not a kind of file that keymill reads", path.Ext(item.Name))
	}
	if f.Split == nil || len(item.Data) == 0 {
		item.Format = f.Name
		return p.read(ctx, item, o)
	}
	if p.usesChild(f, item) {
		return p.children.parse(ctx, f, item, o)
	}
	var only *doc.Item
	err := f.split(bytes.NewReader(item.Data), splitting, func(r split.Record) error {
		if only != nil {
			return fmt.Errorf("%w (%s)", ErrSeveral, f.Name)
		}
		only = new(f.Item(r))
		return nil
	})
	if err != nil || only == nil {
		return nil, cmp.Or(err, errors.New("the file holds no record"))
	}
	only.ID, only.Source = item.ID, item.Source
	return p.Parse(ctx, *only, o)
}

// ErrEmpty is Parse's error for a file of no bytes. An empty text is no error, but a document with no words.
var ErrEmpty = errors.New("the file is empty")

// ErrSeveral is Parse's error for a file of records that was not split.
var ErrSeveral = errors.New("the file holds several documents")
