// Package crf is the model side of a linear-chain conditional random field:
// CRF++ templates and column files, the trained Model, and the Tagger that
// applies it.
//
// A template's rule, applied at one token, gives a string called an attribute.
// A model holds one weight for each attribute and label, or for each attribute
// and pair of labels if the rule is a bigram rule.
package crf

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// MaxRow is how far from the current token a rule may look. It is CRF++'s
// limit, so that CRF++ can apply every model.
const MaxRow = 8

const byteOrderMark = "\xef\xbb\xbf"

// Template is a parsed CRF++ template, or Wapiti's patterns.
type Template struct {
	// Name is the file that errors cite.
	Name string
	// Rules holds the unigram rules and then the bigram rules, each in the
	// order of the file. A rule that is written twice counts twice.
	Rules []Rule
	// Views holds each way in which the rules read a column.
	Views []*View
	// Patterns holds Wapiti's patterns as its models list them, and is nil for CRF++.
	Patterns []string
}

// IsWapiti reports whether the template is Wapiti's patterns.
func (t *Template) IsWapiti() bool { return t.Patterns != nil }

// view returns the template's View that equals v, and adds it if there is none.
func (t *Template) view(v View) *View {
	for _, known := range t.Views {
		if v.Number = known.Number; v == *known {
			return known
		}
	}
	v.Number, t.Views = len(t.Views), append(t.Views, &v)
	return &v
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
type Cell struct {
	Row, Column int
	View        *View
}

// ParseTemplate reads a CRF++ template. Blank lines, lines that start with # and
// white space around a line are ignored.
func ParseTemplate(name string, src []byte) (*Template, error) {
	lines, err := templateLines(name, src)
	if err != nil {
		return nil, err
	}
	return NewTemplate(name, lines)
}

// Parser returns ParsePatterns for Wapiti, and ParseTemplate otherwise.
func Parser(wapiti bool) func(name string, src []byte) (*Template, error) {
	if wapiti {
		return ParsePatterns
	}
	return ParseTemplate
}

func templateLines(name string, src []byte) ([]string, error) {
	text := strings.TrimPrefix(string(src), byteOrderMark)
	if strings.Contains(text, "\x00") {
		return nil, fmt.Errorf("%s: %w", name, errNUL)
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.Trim(line, " \t")
	}
	return lines, nil
}

// NewTemplate parses the template lines that a model holds. It trims
// nothing: CRF++ keeps a trailing space or carriage return in the rule, and so
// in the attributes of the model that it trains.
func NewTemplate(name string, lines []string) (*Template, error) {
	t := &Template{Name: name}
	var unigrams, bigrams []Rule
	for i, line := range lines {
		if line == "" || line[0] == '#' {
			continue
		}
		rule, err := t.parseRule(line)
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
	t.Rules = slices.Concat(unigrams, bigrams)
	return t, nil
}

// cellSyntax is %x[row,column]. Like CRF++, it takes no plus sign or space.
var cellSyntax = regexp.MustCompile(`^x\[(-?\d{1,9}),(\d{1,5})\]`)

func (t *Template) parseRule(line string) (Rule, error) {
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
		macro := cellSyntax.FindStringSubmatch(rest)
		if macro == nil {
			return Rule{}, fmt.Errorf("expected %%x[row,column], such as %%x[-1,0], at %.40q", "%"+rest)
		}
		row, _ := strconv.Atoi(macro[1]) // cellSyntax has checked both
		column, _ := strconv.Atoi(macro[2])
		if row < -MaxRow || row > MaxRow {
			return Rule{}, fmt.Errorf("row %d is too far away: rows go from -%d to %d", row, MaxRow, MaxRow)
		}
		rule.Cells, line = append(rule.Cells, Cell{row, column, t.view(View{Column: column})}), rest[len(macro[0]):]
	}
}

// Check reports the first rule that reads beyond the given number of feature columns.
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
	for _, view := range t.Views {
		columns = max(columns, view.Column+1)
	}
	return columns
}

// String returns the rules, one a line. Templates that differ only in comments
// and spacing give the same string.
func (t *Template) String() string {
	if t.IsWapiti() {
		return strings.Join(t.Patterns, "\n") + "\n"
	}
	var b strings.Builder
	for _, rule := range t.Rules {
		b.WriteString(rule.Source + "\n")
	}
	return b.String()
}
