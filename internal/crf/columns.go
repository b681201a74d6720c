package crf

import (
	"fmt"
	"io"
	"slices"

	"keymill/internal/support/wording"
)

// Sequence is one block of rows of a column file.
type Sequence struct {
	// Columns[c][t] is column c of token t.
	Columns [][]string
	// Text is the rows in clean form: a tab between cells, a newline after each row.
	// Under Wapiti's patterns it is the rows as they were typed.
	Text string
	// Line is the line of the first row.
	Line int
}

// Len returns the number of tokens.
func (s *Sequence) Len() int { return len(s.Columns[0]) }

// Reader streams a CRF++ column file: a token a line, spaces or tabs between
// its cells, and blank lines between sequences. Cells are bytes, in any
// encoding that keeps ASCII. Every row must have as many cells as the first.
type Reader struct {
	// Ragged lets the number of columns change from one sequence to the next.
	Ragged bool

	lineReader
	// width is the number of columns, as first seen on widthLine.
	width, widthLine int
	// Under Wapiti's patterns, rows may differ in length, so each is cut to keep cells.
	// If labelled, the last cell kept is the row's label. typed holds the rows uncut.
	keep     int
	labelled bool
	typed    []byte

	text     []byte  // the sequence so far, in clean form
	ends     []int32 // where each cell ends in text
	sequence Sequence
}

// NewReader returns a Reader whose errors cite name.
func NewReader(name string, r io.Reader) *Reader {
	return &Reader{lineReader: newLineReader(name, r)}
}

// NewReader returns a Reader of the files that go with the template. Under Wapiti's
// patterns, rows may differ in length, and a Sequence has only the columns that the
// patterns read and, if labelled, each row's last cell.
func (t *Template) NewReader(name string, in io.Reader, labelled bool) *Reader {
	r := NewReader(name, in)
	if t.IsWapiti() {
		if r.keep, r.labelled = max(t.Columns(), 1), labelled; labelled {
			r.keep++
		}
	}
	return r
}

// Read returns the next sequence, or io.EOF after the last. It reads no further
// than the blank line that ends the sequence. The next call reuses the Sequence
// and its slices, but the strings stay valid: they are parts of Text.
func (r *Reader) Read() (*Sequence, error) {
	if err := r.scan(); err != nil {
		return nil, err
	}
	s := &r.sequence
	s.Text, s.Line = string(r.text), r.Line
	tokens := len(r.ends) / r.width
	s.Columns = resize(s.Columns, r.width)
	for c := range s.Columns {
		s.Columns[c] = resize(s.Columns[c], tokens)
	}
	start := int32(0)
	for t := range tokens {
		for c, end := range r.ends[t*r.width:][:r.width] {
			s.Columns[c][t] = s.Text[start:end]
			start = end + 1
		}
	}
	if r.keep > 0 {
		s.Text = string(r.typed)
	}
	return s, nil
}

// Each visits the remaining sequences. An error of visit's gains the sequence's file and line.
func (r *Reader) Each(visit func(*Sequence) error) error { return each(&r.lineReader, r.Read, visit) }

// scan fills text and ends with the next sequence.
func (r *Reader) scan() error {
	r.text, r.ends, r.typed = r.text[:0], r.ends[:0], r.typed[:0]
	return r.readSequence(MaxSequenceBytes, r.addRow)
}

// addRow appends the cells of a line that has no trailing white space.
func (r *Reader) addRow(line []byte) error {
	before, n := len(r.ends), len(r.text)
	text := resize(r.text, n+len(line)+1)
	cellStart := n
	for _, c := range line {
		if c == ' ' || c == '\t' {
			if n == cellStart {
				continue
			}
			r.ends = append(r.ends, int32(n))
			c, cellStart = '\t', n+1
		}
		text[n] = c
		n++
	}
	text[n] = '\n'
	r.text, r.ends = text[:n+1], append(r.ends, int32(n))

	if r.keep > 0 {
		r.typed = append(append(r.typed, line...), '\n')
		if err := r.cutRow(before); err != nil {
			return err
		}
	}
	width := len(r.ends) - before
	if before == 0 && (r.width == 0 || r.Ragged) {
		r.width, r.widthLine = width, r.line
	}
	if width != r.width {
		return fmt.Errorf("the row has %s, but line %d has %d", wording.Count(width, "column"), r.widthLine, r.width)
	}
	return nil
}

// cutRow cuts the last row, whose cells' ends start at ends[first], to keep cells.
func (r *Reader) cutRow(first int) error {
	width, last := len(r.ends)-first, first+r.keep-1
	switch {
	case width < r.keep && r.labelled:
		return fmt.Errorf("the row has %s, but the patterns and a label need %d", wording.Count(width, "column"), r.keep)
	case width < r.keep:
		return fmt.Errorf("the row has %s, but the patterns read %d", wording.Count(width, "column"), r.keep)
	case r.labelled:
		label := r.text[r.ends[len(r.ends)-2]+1:]
		r.text = append(r.text[:r.ends[last-1]+1], label...)
	default:
		r.text = append(r.text[:r.ends[last]], '\n')
	}
	r.ends = append(r.ends[:last], int32(len(r.text)-1))
	return nil
}

// resize returns s with length n. It keeps the elements, and reuses the memory.
func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		s = slices.Grow(s[:cap(s)], n-cap(s))
	}
	return s[:n]
}

// AppendRows appends a column-major sequence, and the blank line after it, to a
// column file. Each cell is written as CleanCell gives it.
func AppendRows(dst []byte, columns [][]string) []byte {
	if len(columns) == 0 || len(columns[0]) == 0 {
		return dst
	}
	for t := range columns[0] {
		for _, column := range columns {
			dst = append(append(dst, CleanCell(column[t])...), '\t')
		}
		dst[len(dst)-1] = '\n'
	}
	return append(dst, '\n')
}

// CleanCell returns a cell as a column file can hold it: an empty cell, and each
// space, tab, line end or NUL, becomes "_". A Tagger reads cells the same way.
func CleanCell(cell string) string {
	if cell == "" {
		return "_"
	}
	var clean []byte
	for i := range len(cell) {
		if c := cell[i]; c <= ' ' && (c == 0 || isLineEnd(c)) {
			if clean == nil {
				clean = []byte(cell)
			}
			clean[i] = '_'
		}
	}
	if clean == nil {
		return cell
	}
	return string(clean)
}
