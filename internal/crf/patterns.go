package crf

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ParsePatterns reads Wapiti's patterns. A comment runs from # to the end of its line,
// and a line that starts with % is one too, as in GROBID's templates.
func ParsePatterns(name string, src []byte) (*Template, error) {
	lines, err := templateLines(name, src)
	if err != nil {
		return nil, err
	}
	for i, line := range lines {
		line, _, _ = strings.Cut(line, "#")
		lines[i] = strings.TrimRight(line, " \t")
	}
	return NewPatterns(name, lines)
}

// NewPatterns parses the patterns that a model holds, which have no comments.
//
// Wapiti calls what a pattern gives an observation. Its attribute is U or B and then
// the observation. A pattern that starts with * becomes two rules, one of each kind.
func NewPatterns(name string, lines []string) (*Template, error) {
	t := &Template{Name: name}
	var bigrams []Rule
	for i, line := range lines {
		if line == "" || line[0] == '%' {
			continue
		}
		rule, err := t.parsePattern(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
		rule.Line, t.Patterns = i+1, append(t.Patterns, rule.Source)
		if rule.Source[0] != 'b' {
			t.Rules = append(t.Rules, rule.withKind("U"))
		}
		if rule.Source[0] != 'u' {
			bigrams = append(bigrams, rule.withKind("B"))
		}
	}
	if t.Rules = append(t.Rules, bigrams...); len(t.Rules) == 0 {
		return nil, fmt.Errorf("%s: there is no pattern, which is a line that starts with u, b or *", name)
	}
	return t, nil
}

func (r Rule) withKind(kind string) Rule {
	r.Bigram, r.Text = kind == "B", slices.Clone(r.Text)
	r.Text[0] = kind + r.Text[0]
	return r
}

// macroSyntax has the groups command, @, row, column and quoted expression.
var macroSyntax = regexp.MustCompile(`^%([xXtTmM])\[(@?) *([-+]?\d{1,9}), *(\d{1,4})(,"(?:[^"\\]|\\.)*")?\]`)

func (t *Template) parsePattern(line string) (Rule, error) {
	if !strings.ContainsAny(line[:1], "uUbB*") || strings.ContainsAny(line, "\x00\n") {
		return Rule{}, fmt.Errorf("a pattern is one line that starts with u, b or *, not %.40q", line)
	}
	rule := Rule{Source: strings.ToLower(line[:1]) + line[1:]}
	for rest := rule.Source; ; {
		text, _, found := strings.Cut(rest, "%")
		if rule.Text, rest = append(rule.Text, text), rest[len(text):]; !found {
			return rule, nil
		}
		macro := macroSyntax.FindStringSubmatch(rest)
		if macro == nil || strings.EqualFold(macro[1], "x") != (macro[5] == "") {
			return Rule{}, fmt.Errorf(`expected %%x[row,column], %%t[row,column,"expression"] or %%m[row,column,"expression"] at %.40q`, rest)
		}
		cell, err := t.patternCell(macro[1], macro[2] == "@", macro[3], macro[4], macro[5])
		if err != nil {
			return Rule{}, err
		}
		rule.Cells, rest = append(rule.Cells, cell), rest[len(macro[0]):]
	}
}

func (t *Template) patternCell(command string, absolute bool, rowText, columnText, quoted string) (cell Cell, err error) {
	cell.Row, _ = strconv.Atoi(rowText) // macroSyntax has checked both
	cell.Column, _ = strconv.Atoi(columnText)
	view := View{Column: cell.Column, wapiti: true, absolute: absolute, test: strings.EqualFold(command, "t"), lower: command[0] < 'a'}
	if absolute || max(cell.Row, -cell.Row) > MaxRow {
		view.shift, cell.Row = cell.Row, 0
	}
	if quoted != "" {
		if view.expression, err = compileExpression(quoted[2 : len(quoted)-1]); err != nil {
			return cell, fmt.Errorf("the expression %.40s: %w", quoted[1:], err)
		}
	}
	cell.View = t.view(view)
	return cell, nil
}

// classes spells Wapiti's classes of characters for package regexp.
var classes = map[rune]string{
	'a': "[[:alpha:]]", 'd': "[[:digit:]]", 'l': "[[:lower:]]", 'p': "[[:punct:]]", 's': "[[:space:]]", 'u': "[[:upper:]]", 'w': "[[:alnum:]]",
	'A': "[[:^alpha:]]", 'D': "[[:^digit:]]", 'L': "[[:^lower:]]", 'P': "[[:^punct:]]", 'S': "[[:^space:]]", 'U': "[[:^upper:]]", 'W': "[[:^alnum:]]",
}

// compileExpression translates one of Wapiti's regular expressions, in which * takes
// as little as it can.
func compileExpression(source string) (*regexp.Regexp, error) {
	var out strings.Builder
	text, repeatable := []rune(bytesAsRunes(source)), false
	for i := 0; i < len(text); i++ {
		c, atom := text[i], ""
		switch {
		case c == '^' && i == 0, c == '$' && i == len(text)-1:
			out.WriteRune(c)
		case (c == '*' || c == '?') && !repeatable:
			return nil, errors.New("a * or ? must follow a character, or have a backslash before it")
		case c == '*':
			out.WriteString("*?")
		case c == '?':
			out.WriteByte('?')
		case c == '.':
			atom = "."
		case c == '\\': // never the last, by macroSyntax
			i++
			atom = cmp.Or(classes[text[i]], regexp.QuoteMeta(string(text[i])))
		default:
			atom = regexp.QuoteMeta(string(c))
		}
		out.WriteString(atom)
		repeatable = atom != ""
	}
	return regexp.Compile(out.String())
}
