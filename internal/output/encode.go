package output

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode"

	"keymill/internal/doc"
	"keymill/internal/format/textfile"
)

// header returns what a file of records starts with.
func (o Options) header() []byte {
	if o.Format != CSV {
		return nil
	}
	b := bytes.NewBufferString(textfile.BOM) // without which Excel does not read UTF-8
	_ = writeCSV(b, o.csvColumns())          // to memory
	return b.Bytes()
}

// encode appends a record in any format but brat.
func (o Options) encode(b *bytes.Buffer, r *doc.Record) error {
	switch o.Format {
	case Table:
		writeTable(b, r)
		return nil
	case CSV:
		return writeCSV(b, o.csvRow(r))
	}
	return writeJSONLine(b, r)
}

// writeJSONLine also escapes the controls that JSON allows, as the line may
// well be shown on a terminal.
func writeJSONLine(b *bytes.Buffer, v any) error {
	start := b.Len()
	e := json.NewEncoder(b)
	e.SetEscapeHTML(false)
	if err := e.Encode(v); err != nil {
		return err
	}
	if !bytes.ContainsFunc(b.Bytes()[start:], isRawControl) {
		return nil
	}
	line := string(b.Bytes()[start:])
	b.Truncate(start)
	for _, r := range line {
		if isRawControl(r) {
			fmt.Fprintf(b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return nil
}

func isRawControl(r rune) bool {
	return r >= 0x7f && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}
