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
	// cut parts a line that starts with a tag.
	cut func(line []byte) (tag, value []byte, ok bool)
	// first is the tag that no record has twice, and last the one that ends each, if any does.
	first, last string
	// ignored tags stand outside the records. Each line of a list tag is a value of its own.
	ignored, lists []string
	// finish, if set, completes a record.
	finish func(fields, *split.Record)
}

// The tagged formats.
var (
	MEDLINE = &Tagged{
		schema: rows.Schema{
			rows.ID: {"pmid"}, rows.Title: {"ti", "bti", "tt"}, rows.Abstract: {"ab", "oab"}, rows.Keywords: {"ot"}, rows.PMCID: {"pmc"},
			rows.Year: {"dp", "dep"}, rows.Journal: {"jt", "ta"}, rows.Authors: {"fau", "au"}, rows.PMID: {"pmid"},
		},
		opening: regexp.MustCompile(`^(PMID- *\d+\s+[A-Z][A-Z ]{3}- |OWN - |PMC - PMC\d)`),
		cut:     cutMEDLINE, first: "pmid", finish: finishMEDLINE,
	}
	RIS = &Tagged{
		schema: rows.Schema{
			rows.ID: {"do", "an", "u2", "id"}, rows.Title: {"ti", "t1", "ct", "bt"}, rows.Abstract: {"ab", "n2"}, rows.Keywords: {"kw"},
			rows.DOI: {"do", "di"}, rows.Year: {"py", "y1", "da"}, rows.Journal: {"jf", "t2", "jo", "ja", "j2"}, rows.Authors: {"au", "a1"},
		},
		opening: regexp.MustCompile(`^TY {1,2}- +\w`),
		cut:     cutRIS, first: "ty", last: "er", lists: []string{"kw", "au", "a1"},
		finish: func(f fields, r *split.Record) {
			if f["do"] != nil && r.ID == f["do"][0] {
				r.ID = r.Row.DOI // without the resolver's address
			}
		},
	}
	WebOfScience = &Tagged{
		schema:  rows.WebOfScience,
		opening: regexp.MustCompile(`^(FN [^\r\n]+\s+VR \d|PT [A-Z]\s+[A-Z]{2} \S)`),
		cut:     cutWebOfScience, first: "pt", last: "er", ignored: []string{"fn", "vr", "ef"}, lists: []string{"au", "af", "c1", "cr"},
	}
	EndNote = &Tagged{
		schema: rows.Schema{
			rows.ID: {"%r", "%m"}, rows.Title: {"%t"}, rows.Abstract: {"%x"}, rows.Keywords: {"%k"}, rows.DOI: {"%r"},
			rows.Year: {"%d"}, rows.Journal: {"%j", "%b"}, rows.Authors: {"%a"},
		},
		opening: regexp.MustCompile(`^%0 [^\r\n]+\s+%\S `),
		cut: func(line []byte) (tag, value []byte, ok bool) {
			return line[:min(2, len(line))], line[min(2, len(line)):], len(line) > 2 && line[0] == '%' && line[2] == ' '
		},
		first: "%0", lists: []string{"%k"},
	}
)

func isTag(s []byte) bool {
	return len(s) > 1 && 'A' <= s[0] && s[0] <= 'Z' && !slices.ContainsFunc(s, func(c byte) bool { return (c < 'A' || c > 'Z') && (c < '0' || c > '9') })
}

// cutMEDLINE reads "TI  - value" and "PMID- value".
func cutMEDLINE(line []byte) (tag, value []byte, ok bool) {
	if len(line) < 5 || line[4] != '-' || len(line) > 5 && line[5] != ' ' && string(line[:4]) != "PMID" {
		return nil, nil, false
	}
	tag = bytes.TrimRight(line[:4], " ")
	return tag, line[5:], isTag(tag)
}

// cutRIS reads "TI  - value". Some publishers write one space, which counts
// only after the tags that matter: an abstract's line may be "HR - hazard ratio".
func cutRIS(line []byte) (tag, value []byte, ok bool) {
	tag, rest := line[:min(2, len(line))], line[min(2, len(line)):]
	if value, ok = bytes.CutPrefix(rest, []byte("  -")); !ok {
		value, ok = bytes.CutPrefix(rest, []byte(" -"))
		ok = ok && strings.Contains("TY ER TI T1 T2 T3 AB N1 N2 KW DO PY Y1 Y2 DA AU A1 A2 AD AN ID JF JO JA J2 VL IS SP EP SN UR L1 L2 PB CY LA DB M3", string(tag))
	}
	return tag, value, ok && isTag(tag)
}

// cutWebOfScience reads "TI value".
func cutWebOfScience(line []byte) (tag, value []byte, ok bool) {
	tag, value, _ = bytes.Cut(line, []byte(" "))
	return tag, value, len(tag) == 2 && isTag(tag)
}

func finishMEDLINE(f fields, r *split.Record) {
	for _, id := range slices.Concat(f["aid"], f["lid"]) {
		if doi, ok := strings.CutSuffix(id, " [doi]"); ok {
			r.Row.DOI = cmp.Or(r.Row.DOI, doi)
		}
	}
	for i, keyword := range r.Row.Keywords {
		r.Row.Keywords[i] = strings.TrimPrefix(keyword, "*") // the mark of a major topic
	}
	r.Versioned, r.Revised = r.ID != "" && r.ID == cmp.Or(f["pmid"]...), digits([]byte(cmp.Or(f["lr"]...)))
}

// preamble is how many bytes may stand above an export's first record, such as its provider's name.
const preamble = 500

// Detect reports whether a file starts as this format does.
func (t *Tagged) Detect(head string, _ split.Options) bool {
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
}

// retyped undoes what a word processor or a web page does to the space and the hyphen after a tag.
var retyped = strings.NewReplacer("\u00a0", " ", "–", "-")

func (p *taggedParser) add(number int, line []byte) error {
	rawTag, value, tagged := p.cut(line)
	if start := line[:min(len(line), 10)]; !tagged && slices.ContainsFunc(start, func(c byte) bool { return c >= utf8.RuneSelf }) {
		rawTag, value, tagged = p.cut(append([]byte(retyped.Replace(string(start))), line[len(start):]...))
	}
	if !tagged {
		value = line
	}
	value = bytes.TrimSpace(value)
	p.hasText = p.hasText || len(value) > 0
	switch tag := p.name(rawTag, tagged); {
	case !tagged && (p.start == 0 || len(value) == 0), slices.Contains(p.ignored, tag):
		return nil
	case !tagged && slices.Contains(p.lists, p.tag):
		p.open(p.tag)
	case !tagged:
		p.value = append(p.value, ' ')
	case tag == p.last:
		p.ended = true
		return p.flush()
	default:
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

// repeats reports whether a tag starts another record. MEDLINE that is not
// PubMed's has no PMID, and starts with OWN or PMC.
func (p *taggedParser) repeats(tag string) bool {
	return p.fields[tag] != nil && (tag == p.first || p.Tagged == MEDLINE && (tag == "own" || tag == "pmc"))
}

func (p *taggedParser) name(tag []byte, tagged bool) string {
	name, known := p.names[string(tag)]
	if !known && tagged {
		name = strings.ToLower(string(tag))
		p.names[string(tag)] = name
	}
	if !tagged {
		return ""
	}
	return name
}

// open ends the current value and starts another.
func (p *taggedParser) open(tag string) {
	if p.tag != "" {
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
	if record.Line, record.Err = p.start, p.err; p.finish != nil {
		p.finish(p.fields, &record)
	}
	clear(p.fields)
	p.start, p.size, p.err, p.records = 0, 0, nil, p.records+1
	return p.emit(record)
}
