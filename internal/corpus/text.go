package corpus

import (
	"bytes"
	"slices"
	"strings"

	"keymill/internal/corpus/structure"
	"keymill/internal/doc"
	"keymill/internal/textfile"
)

// readText keeps every code point of the file, so that offsets are brat's. That
// includes carriage returns, and the byte order mark of a UTF-8 file.
func readText(data []byte, encoding string) (*doc.Document, error) {
	if err := checkSize(len(data)); err != nil {
		return nil, err
	}
	text, err := textfile.Decode(data, encoding)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(data, []byte(textfile.BOM)) {
		text = textfile.BOM + text
	}
	d := &doc.Document{Text: text}
	structure.Analyze(d)
	return d, nil
}

// readRow joins a row's title, abstract and text with blank lines.
func readRow(row *doc.Row) (*doc.Document, error) {
	if err := checkSize(len(row.Title) + len(row.Abstract) + len(row.Text)); err != nil {
		return nil, err
	}
	d := &doc.Document{Title: strings.Join(strings.Fields(row.Title), " "), Keywords: slices.Clone(row.Keywords), Derived: true}
	add := func(part string) doc.Span {
		if d.Text != "" {
			d.Text += "\n\n"
		}
		d.Text += part
		return doc.Span{Start: len(d.Text) - len(part), End: len(d.Text)}
	}
	if d.Title != "" {
		d.Sections = append(d.Sections, doc.Section{Span: add(d.Title), Kind: doc.Title})
	}
	if abstract := strings.TrimSpace(row.Abstract); abstract != "" {
		d.Sections = append(d.Sections, doc.Section{Span: add(abstract), Kind: doc.Abstract})
	}
	if row.Text != "" {
		add(row.Text)
	}
	if err := textfile.Check(d.Text); err != nil {
		return nil, err
	}
	structure.Analyze(d)
	return d, nil
}
