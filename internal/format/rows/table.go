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

// Header reads the rows of a table by the names of its columns.
type Header struct {
	reader  *Reader
	cells   []string
	columns map[string]int
	found   found
	// rows counts those that have been read.
	rows int
}

// NewHeader takes the names of the columns. With ownIDs, a table that has no
// "id" column names its rows by an identifier such as the DOI.
func NewHeader(cells []string, o split.Options, ownIDs bool) *Header {
	h := &Header{cells: cells, columns: map[string]int{}}
	for i, cell := range slices.Backward(cells) {
		h.columns[textfile.Heading(cell)] = i
	}
	has := func(name string) bool { _, ok := h.columns[name]; return ok }
	schema := usual
	switch {
	case has("ti") && !has("title") && !has("abstract") && !has("text") && (has("pt") || has("ut") || has("ab")):
		schema = WebOfScience
	case ownIDs, has("itemtitle") && !has("title"): // Springer's
		schema = usual.withOwnIDs()
	}
	h.reader = newOpenReader(schema, o)
	h.record(len(cells), func(int) []string { return []string{} })
	h.found = h.reader.found
	return h
}

// Check returns an error unless the header has text, and every field that the user named.
func (h *Header) Check() error { return h.found.check(h.reader.o.Fields) }

// IsSure reports whether the header names a text and another part, as a row of data hardly would.
func (h *Header) IsSure() bool { return h.found.text() && h.found.count() > 1 }

// HasText reports whether the header names a title, an abstract or a text.
func (h *Header) HasText() bool { return h.found.text() }

func (h *Header) record(columns int, column func(int) []string) split.Record {
	return h.reader.Record(func(name string) []string {
		if i, ok := h.columns[name]; ok && i < columns {
			return column(i)
		}
		return nil
	})
}

// Record returns the document in a row. column and size return a column's values and their bytes.
func (h *Header) Record(columns int, column func(int) []string, size func(int) int) split.Record {
	r := h.record(columns, column)
	h.rows++
	h.checkMissing(min(columns, len(h.cells)), column)
	for i, name := range h.cells[:min(columns, len(h.cells))] {
		h.reader.checkUnread(r.Row, name, size(i), func() string { return strings.Join(column(i), " ") })
	}
	return r
}

// CheckRow returns an error if a table's first row shows that the table is turned on its side,
// as Embase's is by default. It then has a title where the header should be.
func (h *Header) CheckRow(cells []string) error {
	names := []string{"TITLE", "ORIGINAL (NON-ENGLISH) TITLE", "AUTHOR NAMES", "AUTHOR ADDRESSES", "SOURCE", "SOURCE TITLE", "PUBLICATION YEAR", "ABSTRACT"}
	if h.rows == 0 && h.cells[0] == "TITLE" && slices.Contains(names, cells[0]) {
		return errors.New(`the table has a row for each field: export the records as RIS, or with "Fields by: Column"`)
	}
	return nil
}

// Row is Record for a row of single values.
func (h *Header) Row(cells []string) split.Record {
	return h.Record(len(cells), func(i int) []string { return cells[i : i+1] }, func(i int) int { return len(cells[i]) })
}

// IsTable reports whether a text has a header on its first line, or under a short title.
func IsTable(head string, o split.Options) bool {
	const longestHeading = 60
	for line, rest := range split.Opening(head, 200) {
		at := strings.IndexAny(line, ",;\t")
		if at < 0 || at > longestHeading || line[0] == '{' {
			continue
		}
		// A line of prose may list "title, abstract, keywords". A table goes on with a row.
		next, _, _ := strings.Cut(strings.TrimLeft(rest, "\r\n"), "\n")
		cells := strings.FieldsFunc(line, func(r rune) bool { return r == rune(line[at]) || r == '"' })
		if (line[at] == '\t' || strings.Contains(next, `"`) || strings.Count(next, line[at:at+1]) >= len(cells)-1) &&
			NewHeader(slices.DeleteFunc(cells, func(cell string) bool { return len(cell) > longestHeading }), o, false).IsSure() {
			return true
		}
	}
	return false
}

// Table splits a CSV or TSV file.
func Table(r io.Reader, o split.Options, emit func(split.Record) error) error {
	isHeader := func(cells []string) bool { return NewHeader(cells, o, false).HasText() }
	t, err := textfile.NewTable(r, textfile.TableOptions{Name: o.Name, Encoding: o.Encoding, IsHeader: isHeader})
	if err != nil {
		return err
	}
	h := NewHeader(t.Header, o, false)
	if err := h.Check(); err != nil {
		return err
	}
	for row, err := range t.Rows() {
		switch {
		case err != nil && row.Err == nil:
			return fmt.Errorf("%w; the rows below were not read", err)
		case slices.Equal(row.Cells, t.Header): // where two exports were joined
			continue
		case slices.Equal(row.Cells, []string{"```"}): // the table was copied out of Markdown
			continue
		}
		if row.Err == nil {
			if err := h.CheckRow(row.Cells); err != nil {
				return err
			}
		}
		record := h.Row(row.Cells)
		switch cells, width := len(row.Cells), len(t.Header); {
		case row.Err != nil:
			record.Err = row.Err
		case cells < width && record.Row.Title+record.Row.Abstract+record.Row.Text == "":
			record.Err = fmt.Errorf("the row has no text, and only %d of the header's %d cells", cells, width)
		case cells > width && strings.Join(row.Cells[width:], "") != "":
			record.Err = fmt.Errorf("the row has %d cells and the header %d: a cell that holds the separator needs quotes", cells, width)
		}
		record.Line = row.Line
		if err := emit(record); err != nil {
			return err
		}
	}
	return nil
}
