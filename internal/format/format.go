// Package format turns an item into a document, whatever its format.
package format

import (
	"context"
	"errors"
	"fmt"
	"path"

	"keymill/internal/doc"
	"keymill/internal/format/brat"
	"keymill/internal/format/markup"
	"keymill/internal/format/pdf"
)

// Options say how to read an item.
type Options struct {
	// Encoding is that of files which do not state their own. Empty means UTF-8.
	Encoding string
	// Gold reads the .ann file that came with an item.
	Gold bool
}

// Parser parses items. It is safe for concurrent use.
type Parser struct {
	pdfs *pdf.Reader
}

// NewParser returns a parser, which the caller must close.
func NewParser() *Parser { return &Parser{pdfs: pdf.NewReader()} }

// Close ends the processes that read PDFs, if any were started.
func (p *Parser) Close() { p.pdfs.Close() }

// ServeIfChild must come first in every main and TestMain that may parse a PDF.
// It returns at once, unless a Parser started this process to read PDFs.
func ServeIfChild() { pdf.ServeIfChild() }

// Parse reads an item whose Data has been fetched. An error is that document's
// alone, and gives the cause without repeating the item's Source.
func (p *Parser) Parse(ctx context.Context, item doc.Item, o Options) (d *doc.Document, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			d, err = nil, fmt.Errorf("the parser crashed: %v", cause)
		}
	}()
	if item.Problem != "" {
		return nil, doc.Advise(errors.New(item.Problem), item.Setting)
	}
	if d, err = p.read(ctx, item, o); err != nil {
		return nil, err
	}
	if err := doc.CheckTextSize(len(d.Text)); err != nil {
		return nil, err
	}
	d.ID, d.Source = item.ID, item.Source
	if o.Gold && item.HasAnn {
		annotations, err := brat.Read(item.Source, item.Ann, o.Encoding)
		if err != nil {
			return nil, err
		}
		annotations.Attach(d)
	}
	for _, label := range d.LeftOut {
		d.Warnings = append(d.Warnings, label.At(item.Source))
	}
	return d, nil
}

func (p *Parser) read(ctx context.Context, item doc.Item, o Options) (*doc.Document, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if item.Row != nil {
		return readRow(item.Row)
	}
	switch sniff(formatOf(item.Name), item.Data) {
	case plainText:
		return readText(item, o.Encoding)
	case xmlMarkup:
		return markup.Parse(item.Data, o.Encoding)
	case portable:
		return p.pdfs.Parse(ctx, item.Data)
	case treebank:
		return readCoNLLU(item, o.Encoding)
	}
	return nil, fmt.Errorf("%q is not a kind of file that keymill reads", path.Ext(item.Name))
}
