package textfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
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
// line end, bounds a row's size, and can look at a broken row again, so that a
// stray quote does not swallow the rows below.
type rowScanner struct {
	in        io.Reader
	separator byte
	// ahead is the text that has been read from in, and not yet passed. err is what ended in.
	ahead bytes.Buffer
	err   error
	// lines counts the line ends that have been passed.
	lines int
}

// fill reads on, the more the longer the current row is.
func (s *rowScanner) fill() {
	_, s.err = io.CopyN(&s.ahead, s.in, int64(min(max(s.ahead.Len(), sampleBytes), MaxRowBytes/4)))
}

// pass moves past size bytes.
func (s *rowScanner) pass(size int) {
	text := s.ahead.Next(size)
	s.lines += bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n"))
}

// peek passes blank rows, and returns the next other one and its size, or io.EOF.
// Without quoting, quotes are ordinary characters.
func (s *rowScanner) peek(quoting bool) (row Row, size int, err error) {
	for {
		text := s.ahead.Bytes()[:min(s.ahead.Len(), MaxRowBytes)]
		row.Line = s.lines + 1
		row.Cells, size, err = cutRow(text, s.separator, quoting)
		switch mayGoOn := size == len(text) && (err != nil || !bytes.HasSuffix(text, []byte("\n"))); {
		case mayGoOn && len(text) < s.ahead.Len():
			return row, size, errLongRow
		case mayGoOn && s.err == nil:
			s.fill()
		case mayGoOn && (size == 0 || !errors.Is(s.err, io.EOF)):
			return row, size, s.err
		case err != nil || cmp.Or(row.Cells...) != "":
			return row, size, err
		default:
			s.pass(size)
		}
	}
}

// passLine moves past the next line end, however far that is. It reports whether there is one.
func (s *rowScanner) passLine() bool {
	for ; ; s.fill() {
		s.ahead.Next(indexOrEnd(s.ahead.Bytes(), "\r\n"))
		if s.ahead.Len() >= len("\r\n") || s.err != nil {
			size := lineEndSize(s.ahead.Bytes())
			s.pass(size)
			return size > 0
		}
	}
}

// cutRow returns the cells of the first row of a text, and its size with its line end.
func cutRow(text []byte, separator byte, quoting bool) (cells []string, size int, err error) {
	ends := string([]byte{separator, '\r', '\n'})
	for rest := text; len(cells) < MaxCells; rest = rest[1:] {
		var cell string
		if rest = bytes.TrimLeft(rest, " "); quoting && bytes.HasPrefix(rest, []byte(`"`)) {
			cell, rest, err = cutQuoted(rest[1:], ends)
		}
		if err != nil {
			return append(cells, cell), len(text) - len(rest), err
		}
		end := indexOrEnd(rest, ends)
		cells, rest = append(cells, strings.TrimSpace(strings.TrimRight(cell+string(rest[:end]), "\x00"))), rest[end:]
		if size = len(text) - len(rest); len(rest) == 0 || rest[0] != separator {
			return cells, size + lineEndSize(rest), nil
		}
	}
	return cells, size + 1, errWideRow
}

var plainLineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// cutQuoted reads from just past an opening quote to the closing one. If the cell
// goes on, as in `"Deep" learning`, the quotes were part of its text.
func cutQuoted(text []byte, ends string) (cell string, rest []byte, err error) {
	rest = text
	for doubled := true; doubled; rest, doubled = bytes.CutPrefix(rest, []byte(`"`)) {
		var closed bool
		if _, rest, closed = bytes.Cut(rest, []byte(`"`)); !closed {
			return "", nil, errOpenQuote
		}
	}
	if cell = strings.ReplaceAll(string(text[:len(text)-len(rest)-1]), `""`, `"`); strings.Contains(cell, "\r") {
		cell = plainLineEnds.Replace(cell)
	}
	switch after := bytes.TrimLeft(rest, " "); {
	case len(after) == 0 || strings.IndexByte(ends, after[0]) >= 0:
		return cell, after, nil
	case strings.Contains(cell, "\n"):
		return cell, after[1:], errOpenQuote
	}
	return `"` + cell + `"`, rest, nil
}

func indexOrEnd(text []byte, anyOf string) int {
	if i := bytes.IndexAny(text, anyOf); i >= 0 {
		return i
	}
	return len(text)
}

// lineEndSize measures the line end that a text starts with, unless it is empty.
func lineEndSize(text []byte) int {
	if bytes.HasPrefix(text, []byte("\r\n")) {
		return 2
	}
	return min(len(text), 1)
}
