// Package crf is the model side of a linear-chain conditional random field:
// CRF++ templates and column files, the trained Model, and the Tagger that
// applies it.
//
// A template's rule, applied at one token, gives a string called an attribute.
// A model holds one weight for each attribute and label, or for each attribute
// and pair of labels if the rule is a bigram rule.
package crf

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxRow is how far from the current token a rule may look. It is CRF++'s
// limit, so that CRF++ can apply every model.
const MaxRow = 8

const byteOrderMark = "\xef\xbb\xbf"

// Template is a parsed CRF++ template.
type Template struct {
	// Name is the file that errors cite.
	Name string
	// Rules holds the unigram rules and then the bigram rules, each in the
	// order of the file. A rule that is written twice counts twice.
	Rules []Rule
}

// Rule is one line of a template. Its attribute at a token is
// Text[0] + Cells[0] + Text[1] + ... + Text[len(Cells)].
type Rule struct {
	Source string
	Line   int
	// Bigram rules apply at every token but the first of a sequence.
	Bigram bool
	Text   []string
	Cells  []Cell
}

// Cell is the macro %x[Row,Column]. Row counts from the current token.
type Cell struct{ Row, Column int }

// ParseTemplate reads a template. Blank lines, lines that start with # and
// white space around a line are ignored.
func ParseTemplate(name string, src []byte) (*Template, error) {
	text := strings.TrimPrefix(string(src), byteOrderMark)
	if strings.Contains(text, "\x00") {
		return nil, fmt.Errorf("%s: %w", name, errNUL)
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.Trim(line, " \t")
	}
	return NewTemplate(name, lines)
}

// NewTemplate is ParseTemplate for the lines that a model holds. It trims
// nothing: CRF++ keeps a trailing space or carriage return in the rule, and so
// in the attributes of the model that it trains.
func NewTemplate(name string, lines []string) (*Template, error) {
	var unigrams, bigrams []Rule
	for i, line := range lines {
		if line == "" || line[0] == '#' {
			continue
		}
		rule, err := parseRule(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
		rule.Line = i + 1
		if rule.Bigram {
			bigrams = append(bigrams, rule)
		} else {
			unigrams = append(unigrams, rule)
		}
	}
	if len(unigrams)+len(bigrams) == 0 {
		return nil, fmt.Errorf("%s: the template has no line that starts with U or B", name)
	}
	return &Template{Name: name, Rules: slices.Concat(unigrams, bigrams)}, nil
}

func parseRule(line string) (Rule, error) {
	if line[0] != 'U' && line[0] != 'B' {
		return Rule{}, fmt.Errorf("a template line starts with a capital U, a capital B or #, not %.40q", line)
	}
	if strings.ContainsAny(line, "\x00\n") {
		return Rule{}, fmt.Errorf("the rule %.40q holds a NUL byte or a newline", line)
	}
	rule := Rule{Source: line, Bigram: line[0] == 'B'}
	for {
		text, rest, found := strings.Cut(line, "%")
		rule.Text = append(rule.Text, text)
		if !found {
			return rule, nil
		}
		macro, after, closed := strings.Cut(rest, "]")
		cell, ok := parseCell(macro)
		if !closed || !ok {
			return Rule{}, fmt.Errorf("expected %%x[row,column], such as %%x[-1,0], at %.40q", "%"+rest)
		}
		if cell.Row < -MaxRow || cell.Row > MaxRow {
			return Rule{}, fmt.Errorf("row %d is too far away: rows go from -%d to %d", cell.Row, MaxRow, MaxRow)
		}
		rule.Cells = append(rule.Cells, cell)
		line = after
	}
}

// parseCell reads "x[row,column". Like CRF++, it takes no plus sign or space.
func parseCell(macro string) (Cell, bool) {
	numbers, ok := strings.CutPrefix(macro, "x[")
	rowText, columnText, _ := strings.Cut(numbers, ",")
	row, rowErr := strconv.Atoi(rowText)
	column, columnErr := strconv.ParseUint(columnText, 10, 16)
	return Cell{row, int(column)}, ok && errors.Join(rowErr, columnErr) == nil && rowText[0] != '+'
}

// Check reports the first rule that reads beyond so many feature columns.
func (t *Template) Check(columns int) error {
	for _, rule := range t.Rules {
		for _, cell := range rule.Cells {
			if cell.Column >= columns {
				return fmt.Errorf("%s:%d: there is no feature column %d: the data has %d, numbered from 0, and the label is not one of them",
					t.Name, rule.Line, cell.Column, columns)
			}
		}
	}
	return nil
}

// Columns returns how many leading columns the template needs.
func (t *Template) Columns() int {
	columns := 0
	for _, rule := range t.Rules {
		for _, cell := range rule.Cells {
			columns = max(columns, cell.Column+1)
		}
	}
	return columns
}

// String returns the rules, one a line. Templates that differ only in comments
// and spacing give the same string.
func (t *Template) String() string {
	var b strings.Builder
	for _, rule := range t.Rules {
		b.WriteString(rule.Source)
		b.WriteByte('\n')
	}
	return b.String()
}

// Append appends the rule's attribute at one token of a column-major sequence.
func (r *Rule) Append(dst []byte, columns [][]string, token int) []byte {
	dst = append(dst, r.Text[0]...)
	for i, cell := range r.Cells {
		column := columns[cell.Column]
		switch row := token + cell.Row; {
		case row < 0:
			dst = append(dst, Boundary(row)...)
		case row >= len(column):
			dst = append(dst, Boundary(row-len(column)+1)...)
		default:
			dst = append(dst, column[row]...)
		}
		dst = append(dst, r.Text[i+1]...)
	}
	return dst
}

// Boundary returns what a cell outside a sequence reads: "_B-1" at distance -1,
// just before the first token, and "_B+1" at distance 1, just after the last.
// The distance is at most MaxRow either way.
func Boundary(distance int) string {
	const names = "_B-8_B-7_B-6_B-5_B-4_B-3_B-2_B-1_B+0_B+1_B+2_B+3_B+4_B+5_B+6_B+7_B+8"
	return names[4*(distance+MaxRow):][:4]
}
