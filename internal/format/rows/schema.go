// Package rows reads documents that come as named fields: the rows of tables,
// JSON objects, and the records of exports.
package rows

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/keys"
	"keymill/internal/format/split"
	"keymill/internal/format/textfile"
)

// The parts of a document.
const (
	ID = iota
	Title
	Abstract
	Text
	Keywords
	DOI
	PMCID
	parts
)

// Schema lists the fields that may hold each part, the best first, as
// textfile.Heading spells them.
type Schema [parts][]string

var usual = Schema{
	ID:       {"id"},
	Title:    {"title", "articletitle", "documenttitle"},
	Abstract: {"abstract", "abstractnote", "abstracttext", "summary"},
	Text:     {"text", "fulltext", "body", "bodytext", "content"},
	Keywords: {"keywords", "keyphrases", "authorkeywords"},
	DOI:      {"doi"},
	PMCID:    {"pmcid"},
}

// Getter returns the values of a record's field, or nil if it has no such field.
type Getter func(name string) []string

func given(f split.Fields) [parts]string {
	return [parts]string{f.ID, f.Title, f.Abstract, f.Text, f.Keywords}
}

// with puts the fields that the user named in place of the schema's.
func (s Schema) with(f split.Fields) Schema {
	for part, name := range given(f) {
		if name = textfile.Heading(name); name == "" {
			continue
		}
		// A field that the user has given one part is not read again as running text.
		for _, other := range []int{Abstract, Text} {
			if given(f)[other] == "" && slices.Contains(s[other], name) {
				s[other] = slices.DeleteFunc(slices.Clone(s[other]), func(usual string) bool { return usual == name })
			}
		}
		s[part] = []string{name}
	}
	return s
}

// found is the set of parts that a header or some records have a field for.
type found [parts]bool

func (f found) text() bool { return f[Title] || f[Abstract] || f[Text] }

// check returns an error unless there is text, and every field that the user named.
func (f found) check(fields split.Fields) error {
	if !f.text() {
		return split.ErrNoText
	}
	for part, name := range given(fields) {
		if name != "" && !f[part] {
			return fmt.Errorf("no field is named %q", name)
		}
	}
	return nil
}

// record draws a document from its fields, and says which parts had one.
func (s *Schema) record(get Getter) (split.Record, found) {
	var values [parts][]string
	var has found
	for part, names := range s {
		for _, name := range names {
			v := get(name)
			has[part] = has[part] || v != nil
			if slices.ContainsFunc(v, func(text string) bool { return text != "" }) {
				values[part] = v
				break
			}
		}
	}
	first := func(part int) string { return strings.TrimSpace(cmp.Or(values[part]...)) }
	joined := func(part int) string {
		return strings.Join(slices.DeleteFunc(values[part], func(text string) bool { return text == "" }), "\n\n")
	}
	return split.Record{ID: first(ID), Row: &doc.Row{
		Title: joined(Title), Abstract: joined(Abstract), Text: joined(Text),
		Keywords: keys.Split(strings.Join(values[Keywords], ";")), DOI: first(DOI), PMCID: first(PMCID),
	}}, has
}
