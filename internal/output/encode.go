package output

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode"

	"keymill/internal/doc"
)

// header returns what a file of records starts with.
func (o Options) header() []byte {
	if o.Format == CSV {
		return csvHeader(o.Ranked)
	}
	return nil
}

// encode appends a record in any format but brat.
func (o Options) encode(b *bytes.Buffer, r *doc.Record) error {
	switch o.Format {
	case Table:
		writeTable(b, r)
		return nil
	case CSV:
		return writeCSV(b, csvRow(r, o.Ranked))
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
