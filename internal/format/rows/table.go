package rows

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"keymill/internal/format/split"
	"keymill/internal/format/textfile"
)

// header finds the cells of a table's rows by name.
type header struct {
	cells   []string
	columns map[string]int
	schema  Schema
	found   found
}

func newHeader(cells []string, fields split.Fields) *header {
	h := &header{cells: cells, columns: map[string]int{}, schema: usual.with(fields)}
	for i, cell := range slices.Backward(cells) {
		h.columns[textfile.Heading(cell)] = i
	}
	for part, names := range h.schema {
		h.found[part] = slices.ContainsFunc(names, func(name string) bool { _, ok := h.columns[name]; return ok })
	}
	return h
}

func (h *header) record(cells []string) split.Record {
	r, _ := h.schema.record(func(name string) []string {
		if i, ok := h.columns[name]; ok && i < len(cells) {
			return []string{cells[i]}
		}
		return nil
	})
	switch width := len(h.cells); {
	case len(cells) < width && r.Row.Title+r.Row.Abstract+r.Row.Text == "":
		r.Err = fmt.Errorf("the row has no text, and only %d of the header's %d cells", len(cells), width)
	case len(cells) > width && strings.Join(cells[width:], "") != "":
		r.Err = fmt.Errorf("the row has %d cells and the header %d: a cell that holds the separator needs quotes", len(cells), width)
	}
	return r
}

// IsTable reports whether a text's first line is a header that names a text and another part.
func IsTable(head string, o split.Options) bool {
	const longestHeading = 60
	cells := strings.FieldsFunc(head[:max(0, strings.IndexAny(head, "\r\n"))], func(r rune) bool { return strings.ContainsRune(",;\t\"", r) })
	found := newHeader(slices.DeleteFunc(cells, func(cell string) bool { return len(cell) > longestHeading }), o.Fields).found
	return found.text() && slices.Contains(found[slices.Index(found[:], true)+1:], true)
}

// Table splits a CSV or TSV file.
func Table(r io.Reader, o split.Options, emit func(split.Record) error) error {
	isHeader := func(cells []string) bool { return newHeader(cells, o.Fields).found.text() }
	t, err := textfile.NewTable(r, textfile.TableOptions{Name: o.Name, Encoding: o.Encoding, IsHeader: isHeader})
	if err != nil {
		return err
	}
	h := newHeader(t.Header, o.Fields)
	if err := h.found.check(o.Fields); err != nil {
		return err
	}
	for {
		row, err := t.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && row.Err == nil:
			return fmt.Errorf("%w; the rows below were not read", err)
		case slices.Equal(row.Cells, t.Header): // where two exports were joined
			continue
		}
		record := h.record(row.Cells)
		if record.Line = row.Line; row.Err != nil {
			record.Err = row.Err
		}
		if err := emit(record); err != nil {
			return err
		}
	}
}
