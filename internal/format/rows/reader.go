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

// Getter returns the values of a record's field, or nil if it has no such
// field. The name is spelt as textfile.Heading does.
type Getter func(name string) []string

// Reader makes documents of the records of one file.
type Reader struct {
	schema Schema
	o      split.Options
	// from has the field that each part of the latest record was read from.
	// found has the parts for which that record had a field, even an empty one.
	from  [parts]string
	found found
	// records counts those read, and noticed has the fields reported as unread.
	records int
	noticed map[string]bool
}

// NewReader returns a reader for a format with fixed field names. Those that
// the user named, perhaps for another input, count only where a record has them.
func NewReader(s Schema, o split.Options) *Reader {
	return &Reader{schema: s.with(o.Fields, true), o: o}
}

// newOpenReader returns a reader for a format whose fields may have any names.
func newOpenReader(s Schema, o split.Options) *Reader {
	return &Reader{schema: s.with(o.Fields, false), o: o, noticed: map[string]bool{}}
}

// Record returns the document in a record's fields.
func (r *Reader) Record(get Getter) split.Record {
	r.from, r.found = [parts]string{}, found{}
	r.records++
	first := func(part int) string { return strings.TrimSpace(cmp.Or(r.values(get, part)...)) }
	text := func(part int) string { return join(r.values(get, part), "\n\n") }
	record := split.Record{ID: first(ID), Year: doc.YearIn(first(Year)), Row: &doc.Row{
		Title: text(Title), Abstract: text(Abstract), Text: text(Text),
		Keywords: keywords(r.values(get, Keywords)),
		DOI:      BareDOI(first(DOI)), PMCID: barePMCID(first(PMCID)), PMID: BarePMID(first(PMID)),
	}}
	record.Row.ArXiv, record.Row.Accession = arXivID(first(ArXiv), record.ID, get), idIn(accessionPattern, first(Accession), record.ID)
	if r.from[Abstract] == invertedAbstract || r.from[Abstract] == "indexedabstract" {
		record.Row.Abstract, record.Err = uninvert(record.Row.Abstract)
	}
	if record.Row.Title == "" && strings.HasPrefix(record.ID, "https://openalex.org/W") { // elsewhere, a person has this field
		record.Row.Title = cmp.Or(get("displayname")...)
	}
	for _, name := range r.o.Keep {
		values := get(textfile.Heading(name))
		if part := slices.Index(partNames[:], textfile.Heading(name)); values == nil && part >= 0 {
			values = r.values(get, part)
		}
		if record.Fields == nil {
			record.Fields = map[string]string{}
		}
		record.Fields[name] = join(values, "; ")
	}
	return record
}

func (r *Reader) values(get Getter, part int) []string {
	for i, name := range r.schema[part] {
		values := get(name)
		r.found[part] = r.found[part] || values != nil && (name != description || i == 0)
		if slices.ContainsFunc(values, isValue) {
			r.from[part] = name
			return values
		}
	}
	return nil
}

// isValue is false for an empty field, and for what R, pandas, SQL and Excel write in one.
func isValue(field string) bool {
	switch field {
	case "", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null":
		return false
	}
	return true
}

func join(values []string, separator string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(values), func(v string) bool { return v == "" }), separator)
}

// keywords takes a list's items as they are, unless one is itself a list.
func keywords(values []string) []string {
	if len(values) > 1 && !slices.ContainsFunc(values, func(v string) bool { return strings.ContainsAny(v, ";|\n\t") }) {
		return keys.Tidy(values)
	}
	return keys.Split(strings.Join(values, ";"))
}

// found is the set of parts that a header or some records have a field for.
type found [parts]bool

func (f found) text() bool { return f[Title] || f[Abstract] || f[Text] }

func (f found) count() (n int) {
	for _, has := range f {
		if has {
			n++
		}
	}
	return n
}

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
