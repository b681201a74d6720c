package corpus

import (
	"bytes"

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
	return &doc.Document{Text: text}, nil
}

func readRow(row *doc.Row) (*doc.Document, error) {
	return &doc.Document{Title: row.Title, Text: row.Title + "\n\n" + row.Abstract + "\n\n" + row.Text, Keywords: row.Keywords, Derived: true}, checkSize(len(row.Text))
}
