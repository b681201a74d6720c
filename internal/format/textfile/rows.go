package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Limits on one row of a table.
const (
	MaxRowBytes = 64 << 20
	MaxCells    = 100_000
)

var (
	errOpenQuote = errors.New("a quoted cell starts in this row and is never closed")
	errWideRow   = fmt.Errorf("the row has more than the limit of %d cells", MaxCells)
	errLongRow   = fmt.Errorf("the row is longer than the limit of %d MiB", MaxRowBytes>>20)
)

// Row is a row of a table that is not blank. Its cells have no white space
// around them, and a line break inside one is "\n".
type Row struct {
	Line  int // where the row starts, from 1
	Cells []string
	// Err says, without file or line, why the row cannot be read.
	Err error
}

// rowScanner splits text into rows. Unlike encoding/csv it takes a bare CR as a
// line end, bounds a row's size, and tolerates a stray quote without letting it
// swallow the rows below.
type rowScanner struct {
	in        *bufio.Reader
	separator byte
	lines     int // line ends read so far
	cell      []byte
	// seen[start:at] is the current row so far. More follows it after a rewind.
	seen      []byte
	start, at int
	// unquoted makes quotes ordinary characters.
	unquoted bool
}

// next returns the next row that is not blank, or io.EOF. With any other error
// the row's Line is set.
func (s *rowScanner) next() (Row, error) {
	for {
		row := Row{Line: s.lines + 1}
		if s.start = s.at; s.start >= len(s.seen)/2 {
			s.seen, s.start, s.at = s.seen[:copy(s.seen, s.seen[s.start:])], 0, 0
		}
		var err error
		for end := s.separator; end == s.separator && err == nil; {
			if len(row.Cells) == MaxCells {
				return row, errWideRow
			}
			end, err = s.readCell()
			row.Cells = append(row.Cells, string(bytes.TrimSpace(bytes.TrimRight(s.cell, "\x00"))))
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return row, err
		}
		if slices.ContainsFunc(row.Cells, func(c string) bool { return c != "" }) {
			return row, nil
		}
		if err != nil {
			return row, err
		}
	}
}

// readCell fills s.cell and returns the separator or line end after it.
func (s *rowScanner) readCell() (byte, error) {
	s.cell = s.cell[:0]
	c, err := s.readByte()
	for c == ' ' && err == nil {
		c, err = s.readByte()
	}
	if c == '"' && !s.unquoted {
		c, err = s.readQuoted()
	}
	for err == nil && c != s.separator && c != '\n' {
		s.cell = append(s.cell, c)
		c, err = s.readByte()
	}
	return c, err
}

// readQuoted reads from past an opening quote, and returns the first byte after
// the closing one.
func (s *rowScanner) readQuoted() (byte, error) {
	firstLine := s.lines
	for {
		c, err := s.readByte()
		if errors.Is(err, io.EOF) {
			return 0, errOpenQuote
		} else if err != nil {
			return 0, err
		}
		if c == '"' {
			if c, err = s.readByte(); c != '"' {
				return s.closeQuote(c, err, firstLine)
			}
		}
		s.cell = append(s.cell, c)
	}
}

// closeQuote looks at what follows a closing quote. If the cell goes on, as in
// `"Deep" learning`, the quotes were part of its text.
func (s *rowScanner) closeQuote(c byte, err error, firstLine int) (byte, error) {
	var spaces strings.Builder
	for ; c == ' '; c, err = s.readByte() {
		spaces.WriteByte(c)
	}
	if err != nil || c == s.separator || c == '\n' {
		return c, err
	}
	if s.lines > firstLine {
		return 0, errOpenQuote
	}
	s.cell = fmt.Appendf(nil, `"%s"%s`, s.cell, spaces.String())
	return c, nil
}

// readByte returns every kind of line end as '\n', and 0 with an error.
func (s *rowScanner) readByte() (byte, error) {
	if s.at-s.start == MaxRowBytes {
		return 0, errLongRow
	}
	if s.at == len(s.seen) {
		c, err := s.in.ReadByte()
		if c == '\r' {
			if next, _ := s.in.Peek(1); len(next) == 1 && next[0] == '\n' {
				_, err = s.in.Discard(1)
			}
			c = '\n'
		}
		if err != nil {
			return 0, err
		}
		s.seen = append(s.seen, c)
	}
	c := s.seen[s.at]
	if s.at++; c == '\n' {
		s.lines++
	}
	return c, nil
}

// rewind goes back to the start of a row, and returns how far that is.
func (s *rowScanner) rewind(row Row) int {
	distance := s.at - s.start
	s.at, s.lines = s.start, row.Line-1
	return distance
}

// skipLine moves past the next line end, however far that is.
func (s *rowScanner) skipLine() error {
	for {
		if s.start = s.at; s.at == len(s.seen) {
			s.seen, s.start, s.at = s.seen[:0], 0, 0
		}
		if c, err := s.readByte(); c == '\n' || err != nil {
			return err
		}
	}
}
