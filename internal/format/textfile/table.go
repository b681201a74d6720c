package textfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
)

const (
	sampleBytes = 256 << 10 // how far ahead the separator and header are sought
	sampleRows  = 50
	separators  = "\t,;" // the earlier wins a tie
)

// TableOptions say how to read a table.
type TableOptions struct {
	// Name is the file's name in errors.
	Name     string
	Encoding string
	// IsHeader, if set, recognises the header among the first rows. The rows
	// above it, such as a title, are passed over.
	IsHeader func(cells []string) bool
}

// Table streams the rows of a CSV or TSV file. The separator is a comma,
// semicolon or tab: the one that a "sep=" line names, or else the one that fits.
type Table struct {
	// Header is the row that IsHeader accepted. If there was none it is nil,
	// and Next starts at the first row.
	Header []string

	name string
	rows rowScanner
	// broken is the error of the latest broken row, until a whole row has followed it.
	broken error
	// reread counts the bytes that were read again after broken rows.
	reread int
}

// NewTable reads as far as the end of the header.
func NewTable(r io.Reader, o TableOptions) (*Table, error) {
	decoded, err := NewReader(r, o.Encoding)
	if err != nil {
		return nil, err
	}
	t := &Table{name: o.Name, rows: rowScanner{in: decoded}}
	if t.rows.fill(); t.rows.err != nil && !errors.Is(t.rows.err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", o.Name, t.rows.err)
	}
	sample := t.rows.ahead.Bytes()
	if at, err := check(string(sample)); errors.Is(err, errNotText) {
		return nil, fmt.Errorf("%s:%d: %w", o.Name, 1+bytes.Count(sample[:at], []byte("\n")), err)
	}
	candidates, skip := declaredSeparator(sample)
	best := bestLayout(sample[skip:], candidates, o.IsHeader)
	t.rows.pass(skip)
	t.rows.separator = best.separator
	for range best.header {
		row, err := t.Next()
		if err != nil {
			return nil, err
		}
		t.Header = row.Cells
	}
	return t, nil
}

// Rows yields each row and error of Next, up to the end of the table.
func (t *Table) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for row, err := t.Next(); !errors.Is(err, io.EOF) && yield(row, err); {
			row, err = t.Next()
		}
	}
}

// Next returns the next row that is not blank, or io.EOF. Rows may differ in
// length. Other errors name the file and line. After one that comes with a
// row, whose Err is set, the table can be read on; any other ends it.
func (t *Table) Next() (Row, error) {
	row, size, err := t.rows.peek(true)
	if err == nil && t.joinsRows(t.rows.ahead.Bytes()[:size]) {
		err = errOpenQuote
	}
	switch {
	case errors.Is(err, io.EOF):
		return Row{}, cmp.Or(t.broken, io.EOF) // the file may have been cut inside a cell
	case t.Header != nil && (errors.Is(err, errOpenQuote) || errors.Is(err, errLongRow) || errors.Is(err, errWideRow)):
		row, err = t.recover(row, size, err)
	case err == nil && t.broken != nil && len(row.Cells) != len(t.Header):
		t.rows.pass(size)
		row = Row{Line: row.Line, Err: errAfterBroken}
	case err == nil:
		t.rows.pass(size)
		t.broken = nil
	}
	for _, cell := range row.Cells {
		row.Err = cmp.Or(row.Err, Check(cell))
	}
	if err != nil {
		return Row{}, fmt.Errorf("%s:%d: %w", t.name, row.Line, err)
	} else if row.Err != nil {
		return row, fmt.Errorf("%s:%d: %w", t.name, row.Line, row.Err)
	}
	return row, nil
}

// joinsRows reports whether two stray quotes have joined several rows into one. That
// happens in tabbed text, which often has no quoting. Each of the lines then has all its tabs.
func (t *Table) joinsRows(row []byte) bool {
	tabs := len(t.Header) - 1
	if t.rows.separator != '\t' || tabs < 2 || !bytes.Contains(row, []byte(`"`)) {
		return false
	}
	lines := 0
	for line := range bytes.FieldsFuncSeq(row, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if lines++; bytes.Count(line, []byte("\t")) < tabs {
			return false
		}
	}
	return lines > 1
}

var errAfterBroken = errors.New("the line is not a whole row, and follows a broken one")

// recover fails a broken row alone, by reading on from its second line.
func (t *Table) recover(row Row, size int, cause error) (Row, error) {
	// Rows that each run on to the limit would take quadratic time.
	if t.reread += size; t.reread > 4*MaxRowBytes+1000*t.rows.lines {
		return row, cause
	}
	if t.rows.separator == '\t' { // such files often have no quoting at all
		if plain, size, err := t.rows.peek(false); err == nil && len(plain.Cells) >= len(t.Header) {
			t.rows.pass(size)
			return plain, nil
		}
	}
	if !t.rows.passLine() {
		return row, cause
	}
	t.broken = fmt.Errorf("%s:%d: no whole row follows this broken one", t.name, row.Line)
	return Row{Line: row.Line, Err: cause}, nil
}

// declaredSeparator reads Excel's "sep=;" line. It returns the separators to
// choose from and the length of that line without its end.
func declaredSeparator(sample []byte) (string, int) {
	end := bytes.IndexAny(sample, "\r\n")
	if end < 0 {
		return separators, 0
	}
	line := strings.ToLower(strings.TrimPrefix(string(sample[:end]), `"`))
	if rest, ok := strings.CutPrefix(line, "sep="); ok && rest != "" && rest[0] != '"' && rest[0] != ' ' && rest[0] < 0x80 {
		return rest[:1], end
	}
	return separators, 0
}

// layout is how well one separator fits the start of a table.
type layout struct {
	separator byte
	header    int // the header's place among the rows, from 1; 0 if none
	width     int // of the header
	fit       float64
}

func bestLayout(sample []byte, candidates string, isHeader func([]string) bool) layout {
	best := tryLayout(sample, candidates[0], isHeader)
	for _, separator := range []byte(candidates[1:]) {
		if l := tryLayout(sample, separator, isHeader); l.better(best) {
			best = l
		}
	}
	return best
}

// better trusts a header before the rows, which may be full of punctuation.
func (l layout) better(other layout) bool {
	if l.width != other.width {
		return l.width > other.width
	}
	return l.fit > other.fit
}

func tryLayout(sample []byte, separator byte, isHeader func([]string) bool) layout {
	l := layout{separator: separator}
	rows := rowScanner{separator: separator, ahead: *bytes.NewBuffer(sample), err: io.EOF}
	widths, commonest := map[int]int{}, 0
	for n := 1; n <= sampleRows; n++ {
		// A broken row still counts, or a wrong separator would win and hide the fault.
		row, size, err := rows.peek(true)
		if rows.pass(size); errors.Is(err, io.EOF) {
			break
		}
		// A title of one cell, such as "Keywords", is replaced by a wider header just below.
		if isHeader != nil && (l.header == 0 || l.width == 1 && n <= l.header+3 && filled(row) > 1) && isHeader(row.Cells) {
			l.header, l.width = n, filled(row)
		}
		if width := len(row.Cells); width > 1 {
			widths[width]++
			commonest = max(commonest, widths[width])
			l.fit++
			// The first cell is mostly a name, with no punctuation of its own.
			if !strings.ContainsAny(row.Cells[0], separators) {
				l.fit++
			}
		}
	}
	l.fit += float64(commonest) * 0.9
	return l
}

func filled(row Row) int {
	n := 0
	for _, cell := range row.Cells {
		if cell != "" {
			n++
		}
	}
	return n
}
