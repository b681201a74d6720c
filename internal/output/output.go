// Package output encodes records as JSON Lines, CSV, a table, PubTator or brat's
// files, and decodes them again. Package results decides where they go.
package output

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"unicode"
	"unicode/utf8"

	"keymill/internal/doc"
	"keymill/internal/format/pubtator"
	"keymill/internal/format/textfile"
)

// Format is how records are written.
type Format string

// The formats.
const (
	Table     Format = "table"
	JSONLines Format = "jsonl"
	CSV       Format = "csv"
	Brat      Format = "brat"
	PubTator  Format = "pubtator"
)

// NeedsText reports whether the format is written from a record's Text.
func (f Format) NeedsText() bool { return f == Brat || f == PubTator }

// Encoder writes records in any format but brat.
type Encoder struct {
	Format Format
	// Ranked is set if records hold keyphrases, and not mentions and relations.
	Ranked bool
	// Fields names the kept fields, which get a CSV column each.
	Fields []string
}

// Header returns what a file of records starts with.
func (e Encoder) Header() []byte {
	if e.Format != CSV {
		return nil
	}
	b := bytes.NewBufferString(textfile.BOM) // without which Excel does not read UTF-8
	writeRow(b, e.csvColumns())
	return b.Bytes()
}

// Encode appends a record.
func (e Encoder) Encode(b *bytes.Buffer, r *doc.Record) error {
	switch e.Format {
	case Table:
		writeTable(b, r)
	case PubTator:
		b.Write(pubtator.Write(r))
	case CSV:
		writeRow(b, e.csvRow(r))
	default:
		return WriteJSONLine(b, r)
	}
	return nil
}

// Single returns a whole file that holds one record. For brat, which needs the
// record's Text, that is a zip archive of a folder's files.
func Single(format Format, r *doc.Record) ([]byte, error) {
	if format == Brat {
		return bratArchive(r)
	}
	e := Encoder{Format: format, Ranked: r.Keyphrases != nil, Fields: slices.Sorted(maps.Keys(r.Fields))}
	b := bytes.NewBuffer(e.Header())
	err := e.Encode(b, r)
	return b.Bytes(), err
}

// WriteJSONLine writes a value as a line of JSON. It also escapes the controls
// that JSON allows, as the line may well be shown on a terminal.
func WriteJSONLine(w io.Writer, v any) error {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	if err := e.Encode(v); err != nil {
		return err
	}
	line := b.Bytes()
	for at := bytes.IndexFunc(line, isRawControl); at >= 0; at = bytes.IndexFunc(line, isRawControl) {
		control, size := utf8.DecodeRune(line[at:])
		if _, err := fmt.Fprintf(w, `%s\u%04x`, line[:at], control); err != nil {
			return err
		}
		line = line[at+size:]
	}
	_, err := w.Write(line)
	return err
}

func isRawControl(r rune) bool {
	return r >= 0x7f && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}

// WithID returns an encoded record under another ID. A brat record does not hold its own.
func WithID(format Format, record []byte, old, id string) []byte {
	if old == id || format == Brat {
		return record
	}
	start := func(id string) []byte {
		var b bytes.Buffer
		if format == CSV {
			writeRow(&b, []string{textCell(id), ""})
		} else {
			b.WriteString(`{"id":`)
			_ = WriteJSONLine(&b, id)
		}
		return bytes.TrimRight(b.Bytes(), "\r\n")
	}
	return append(start(id), bytes.TrimPrefix(record, start(old))...)
}
