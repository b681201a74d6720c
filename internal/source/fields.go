package source

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"keymill/internal/doc"
)

// Fields name the columns or JSON members of a document that is a row. An
// empty one stands for the usual names. Letter case, spaces, "_" and "-" make
// no difference.
type Fields struct {
	ID, Title, Abstract, Text, Keywords string
}

// The parts of a row.
const (
	idPart = iota
	titlePart
	abstractPart
	textPart
	keywordsPart
	doiPart
	pmcidPart
	parts
)

func (f Fields) given() [parts]string {
	return [parts]string{f.ID, f.Title, f.Abstract, f.Text, f.Keywords}
}

// names returns the folded names that each part may have, the best first.
func (f Fields) names() [parts][]string {
	names := [parts][]string{
		{"id"},
		{"title", "articletitle", "documenttitle"},
		{"abstract", "abstractnote", "abstracttext", "summary"},
		{"text", "fulltext", "body", "bodytext", "content"},
		{"keywords", "keyphrases", "authorkeywords"},
		{"doi"},
		{"pmcid"},
	}
	for part, name := range f.given() {
		if name == "" {
			continue
		}
		// A field that the user has given one part is not read again as running text.
		for _, other := range []int{abstractPart, textPart} {
			if f.given()[other] == "" {
				names[other] = slices.DeleteFunc(names[other], func(usual string) bool { return usual == fold(name) })
			}
		}
		names[part] = []string{fold(name)}
	}
	return names
}

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == ' ' || r == '_' || r == '-' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// columns returns each part's place in a header, or -1.
func (f Fields) columns(header []string) (columns [parts]int) {
	for part, names := range f.names() {
		for _, name := range names {
			columns[part] = slices.IndexFunc(header, func(cell string) bool { return fold(cell) == name })
			if columns[part] >= 0 {
				break
			}
		}
	}
	return columns
}

func (f Fields) isHeader(cells []string) bool {
	c := f.columns(cells)
	return max(c[titlePart], c[abstractPart], c[textPart]) >= 0
}

// headsTable reports whether a text's first line is a header of several columns.
func (f Fields) headsTable(text []byte) bool {
	line, _, _ := strings.Cut(strings.ReplaceAll(string(text), "\r", "\n"), "\n")
	cells := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(",;\t\"", r) })
	found := 0
	for _, column := range f.columns(cells) {
		if column >= 0 {
			found++
		}
	}
	return found > 1 && f.isHeader(cells)
}

// errNoText says what to do about rows in which no text was found.
func (f Fields) errNoText() error {
	return fmt.Errorf("no field is named %s, %s or %s: name the right ones with --title-field, --abstract-field or --text-field",
		cmp.Or(f.Title, "title"), cmp.Or(f.Abstract, "abstract"), cmp.Or(f.Text, "text"))
}

// checkGiven returns an error if a field that the user named was not found.
func (f Fields) checkGiven(found func(part int) bool) error {
	for part, name := range f.given() {
		if name != "" && !found(part) {
			return fmt.Errorf("no field is named %q", name)
		}
	}
	return nil
}

// textless deals with a table that holds no documents. In a folder or archive
// it is most likely a list of keys or of files.
func (l *lister) textless(f file) error {
	if f.explicit {
		return l.Fields.errNoText()
	}
	l.skip(f.source, NoText)
	return nil
}

// row is a parsed line or row, or the reason why it is none.
type row struct {
	doc.Row
	id      string
	line    int
	problem error
}

func (l *lister) emitRow(f file, r row) error {
	line := strconv.Itoa(r.line)
	item := doc.Item{Source: f.source + ":" + line, Row: &r.Row}
	if r.problem != nil {
		item.Row, item.Problem = nil, r.problem.Error()
	}
	if r.id == "" {
		r.id = f.stem() + "-" + line
	}
	return l.emit(item, name{stem: r.id, origin: f.source, line: r.line})
}
