// Package export reads what bibliographic databases and reference managers
// write: PubMed's XML, text with a tag on each line, and BibTeX.
package export

import (
	"bytes"
	"cmp"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"keymill/internal/format/rows"
	"keymill/internal/format/split"
	"keymill/internal/format/textfile"
)

// Tagged is a format in which a line holds a tag and its value, or goes on with the value above.
type Tagged struct {
	schema rows.Schema
	// opening matches the line by which a file is known, with the rest of the file after it.
	opening *regexp.Regexp
	// cut splits a line into its tag and value, if it starts with a tag.
	cut func(line []byte) (tag, value []byte, ok bool)
	// first is the tag that starts a record, and last the one that ends it, if the format has one.
	first, last string
	// ignored tags stand outside the records. Each line of a list tag is a value of its own.
	ignored, lists []string
	// between, if set, matches the line that numbers a record, which is no part of the value above it.
	between *regexp.Regexp
	// drops, if set, reports whether to leave out a tag's value, given the fields above it.
	drops func(above fields, tag string) bool
	// finish, if set, completes a record.
	finish func(fields, *split.Record)
}

// preamble is how many bytes may stand above an export's first record, such as its provider's name.
const preamble = 500

// Detect reports whether a file starts as this format does.
func (t *Tagged) Detect(head string) bool {
	for line, rest := range split.Opening(head, preamble) {
		if _, _, ok := t.cut([]byte(line[:min(len(line), 8)])); ok && t.opening.MatchString(head[len(head)-len(rest)-len(line):]) {
			return true
		}
	}
	return false
}

// fields holds a record's values by name, in lower case.
type fields map[string][]string

func (f fields) get(name string) []string { return f[name] }

// Split emits each record as a row.
func (t *Tagged) Split(r io.Reader, o split.Options, emit func(split.Record) error) error {
	p := taggedParser{Tagged: t, reader: rows.NewReader(t.schema, o), emit: emit, fields: fields{}, names: map[string]string{}}
	if err := split.Lines(r, o.Encoding, p.add); err != nil {
		return err
	}
	p.dropStrayTags()
	switch {
	case p.start > 0 && t.last != "" && (p.ended || p.records == 0):
		return io.ErrUnexpectedEOF
	case p.start == 0 && p.records == 0 && p.hasText:
		return errNoTags
	}
	return p.flush()
}

type taggedParser struct {
	*Tagged
	reader *rows.Reader
	emit   func(split.Record) error
	// names maps the tags met so far to their lower case.
	names map[string]string

	// The record being read: its first line or 0, its size, and its fault if it has one.
	start, size int
	err         error
	fields      fields
	// tag is that of the value being read.
	tag   string
	value []byte

	records int
	// ended is set once a record has had its last tag.
	ended, hasText bool
	// opensWithFirst is set if the file's first record starts with the format's first tag.
	opensWithFirst bool
}

// plainMarks undoes what a word processor or a web page does to the space and the hyphen after a tag.
var plainMarks = strings.NewReplacer("\u00a0", " ", "–", "-")

func (p *taggedParser) add(number int, line []byte) error {
	rawTag, value, tagged := p.cut(line)
	if start := line[:min(len(line), 10)]; !tagged && slices.ContainsFunc(start, func(c byte) bool { return c >= utf8.RuneSelf }) {
		rawTag, value, tagged = p.cut(append([]byte(plainMarks.Replace(string(start))), line[len(start):]...))
	}
	if !tagged {
		rawTag, value = nil, line
	}
	value = bytes.TrimSpace(value)
	p.hasText = p.hasText || len(value) > 0
	switch tag := p.lowerCase(rawTag); {
	case !tagged && (p.start == 0 || len(value) == 0 || p.between != nil && p.between.Match(value)), slices.Contains(p.ignored, tag):
		return nil
	case !tagged && slices.Contains(p.lists, p.tag):
		p.open(p.tag)
	case !tagged:
		p.value = append(p.value, ' ')
	case tag == p.last:
		p.ended = true
		return p.flush()
	default:
		if tag == p.first {
			p.dropStrayTags()
		}
		if p.records == 0 && p.start == 0 {
			p.opensWithFirst = tag == p.first
		}
		if p.open(tag); p.repeats(tag) {
			if err := p.flush(); err != nil {
				return err
			}
			p.tag = tag
		}
		p.start = cmp.Or(p.start, number)
	}
	if p.size += len(line); p.size > textfile.MaxRowBytes {
		p.err, p.tag, p.value = split.ErrLongRecord, "", nil
		return nil
	}
	p.value = append(p.value, value...)
	return nil
}

// dropStrayTags forgets the tags since the end of a record, such as those that Ovid
// writes there, unless they are the start of another.
func (p *taggedParser) dropStrayTags() {
	has := func(tag string) bool { return p.tag == tag || p.fields[tag] != nil }
	if p.ended && p.opensWithFirst && !has(p.first) && !slices.ContainsFunc(p.schema[rows.Title], has) && !slices.ContainsFunc(p.schema[rows.Abstract], has) {
		clear(p.fields)
		p.start, p.size, p.err, p.tag = 0, 0, nil, ""
	}
}

// repeats reports whether a tag starts another record. MEDLINE that is not
// PubMed's has no PMID, and starts with OWN or PMC.
func (p *taggedParser) repeats(tag string) bool {
	return p.fields[tag] != nil && (tag == p.first || p.Tagged == MEDLINE && (tag == "own" || tag == "pmc"))
}

// lowerCase allocates only for a tag that is new.
func (p *taggedParser) lowerCase(tag []byte) string {
	name, known := p.names[string(tag)]
	if !known {
		name = strings.ToLower(string(tag))
		p.names[string(tag)] = name
	}
	return name
}

// open ends the current value and starts another.
func (p *taggedParser) open(tag string) {
	if p.tag != "" && (p.drops == nil || !p.drops(p.fields, p.tag)) {
		value := string(bytes.TrimSpace(p.value))
		p.fields[p.tag], p.err = append(p.fields[p.tag], value), cmp.Or(p.err, textfile.Check(value))
	}
	p.tag, p.value = tag, p.value[:0]
}

func (p *taggedParser) flush() error {
	if p.start == 0 {
		return nil
	}
	p.open("")
	record := p.reader.Record(p.fields.get)
	nameByBareDOI(&record)
	if record.Line, record.Err = p.start, p.err; p.finish != nil {
		p.finish(p.fields, &record)
	}
	clear(p.fields)
	p.start, p.size, p.err, p.records = 0, 0, nil, p.records+1
	return p.emit(record)
}

// nameByBareDOI drops what surrounds a DOI that is a record's ID.
func nameByBareDOI(r *split.Record) {
	if r.ID != "" && rows.BareDOI(r.ID) == r.Row.DOI {
		r.ID = r.Row.DOI
	}
}
