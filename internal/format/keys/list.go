package keys

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"keymill/internal/doc"
	"keymill/internal/format/structure"
)

var (
	// A list of strings as Python or JSON writes it: pandas puts one in a cell.
	quoted     = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`)
	quotedList = regexp.MustCompile(`^\[\s*(?:(?:` + quoted.String() + `)\s*,?\s*)*\]$`)
	unescape   = strings.NewReplacer(`\'`, `'`, `\"`, `"`, `\\`, `\`, `\n`, " ", `\t`, " ", `\xa0`, " ")

	// What comes along when a list is copied from a paper. The dot in
	// "CuSO4·5H2O" has no space around it.
	listLabel = regexp.MustCompile(`(?i)^(key ?(words?|phrases?)|index terms)\s*[:—–]`)
	listDot   = regexp.MustCompile(`\s[·•∙⋅]\s`)
	listMark  = regexp.MustCompile(`(?m)^[ \t]*([-*•–]|\d{1,2}[.)])[ \t]+`)

	// noValue is what spreadsheets, R and people put in a cell that has none.
	noValue = []string{"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "None", "-", "–", "—"}
)

// list is the keys in one cell or line. Those of a JSON or Python list are
// ready. Any others are a text that is still to be split.
type list struct {
	ready []string
	text  string
}

// readList removes from a cell all that is neither a key nor a separator.
func readList(cell string) list {
	if cell = strings.TrimSpace(cell); quotedList.MatchString(cell) {
		var l list
		for _, item := range quoted.FindAllString(cell, -1) {
			key, err := strconv.Unquote(item)
			if err != nil {
				key = unescape.Replace(item[1 : len(item)-1])
			}
			l.ready = append(l.ready, structure.WithoutTags(key))
		}
		return l
	}
	if cell = strings.TrimSpace(structure.WithoutTags(cell)); slices.Contains(noValue, cell) {
		return list{}
	}
	return list{text: strings.TrimSpace(listMark.ReplaceAllString(listLabel.ReplaceAllString(cell, ""), ""))}
}

// separators always separate two keys. A comma does only where none of them is in use.
const separators = ";|\r\n\t"

// isSeparated reports whether the keys are set apart by anything but commas.
func (l list) isSeparated() bool { return l.ready != nil || len(Form{}.split(l, false)) > 1 }

// split returns a list's keys, untidied. Unless the separator is stated, it
// cuts neither the comma of "1,3-butadiene" nor the semicolon of "t(9;22)".
func (f Form) split(l list, atCommas bool) []string {
	if l.ready != nil {
		return l.ready
	} else if f.Separator != "" {
		return strings.Split(strings.NewReplacer("\r", f.Separator, "\n", f.Separator).Replace(l.text), f.Separator)
	}
	text := listDot.ReplaceAllString(l.text, ";")
	isDigit := func(i int) bool { return i >= 0 && i < len(text) && text[i]-'0' < 10 }
	var keys []string
	start := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '(':
			i += bracketed(text[i:])
		case strings.IndexByte(separators, c) >= 0, c == ',' && atCommas && (!isDigit(i-1) || !isDigit(i+1)):
			keys, start = append(keys, text[start:i]), i+1
		}
	}
	return append(keys, text[start:])
}

// bracketed returns the place of the bracket that closes the one which s opens
// with, or 0 if it is not close by on the same line.
func bracketed(s string) int {
	const longest = 60
	if end := 1 + strings.IndexAny(s[1:min(len(s), longest)], "()\r\n\t"); s[end] == ')' {
		return end
	}
	return 0
}

// parseList reads one document's keys: one a line, or all on one line.
func (f Form) parseList(text string) []doc.Key {
	l := readList(text)
	var keys []doc.Key
	for _, key := range f.split(l, !l.isSeparated()) {
		keys = appendKey(keys, key)
	}
	return keys
}

// Split returns the keywords in one cell.
func Split(cell string) []string {
	var keywords []string
	for _, key := range (Form{}).parseList(cell) {
		keywords = append(keywords, key.Variants[0])
	}
	return keywords
}

// Tidy returns keywords that are separate already, without markup and blank ones.
func Tidy(ready []string) []string {
	var keywords []string
	for _, key := range ready {
		if key = tidy(structure.WithoutTags(key)); key != "" {
			keywords = append(keywords, key)
		}
	}
	return keywords
}

// tidy also drops the full stop with which a list often ends.
func tidy(key string) string {
	words := strings.FieldsFunc(key, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return strings.TrimRight(strings.Join(words, " "), ". ")
}

// appendKey tidies the variants, and adds no key if all are blank.
func appendKey(keys []doc.Key, variants ...string) []doc.Key {
	var key doc.Key
	for _, v := range variants {
		if v = tidy(v); v != "" {
			key.Variants = append(key.Variants, v)
		}
	}
	if key.Variants == nil {
		return keys
	}
	return append(keys, key)
}
