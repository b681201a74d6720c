package export

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/rows"
	"keymill/internal/format/split"
	"keymill/internal/format/textfile"
	"keymill/internal/support/tex"
)

// citeKey is the name under which an entry's key is kept among its fields.
const citeKey = "citekey"

var bibTeXSchema = rows.Schema{
	rows.ID: {citeKey, "doi"}, rows.Title: {"title"}, rows.Abstract: {"abstract", "abstractnote"},
	rows.Keywords: {"authorkeywords", "keywords", "keyword"}, rows.DOI: {"doi"}, rows.PMCID: {"pmcid"}, rows.Year: {"year", "date"},
	rows.Journal: {"journal", "journaltitle", "booktitle"}, rows.Authors: {"author"}, rows.PMID: {"pmid"},
}

var (
	entryStart = regexp.MustCompile(`^@ *([A-Za-z]+)\s*([{(])`)
	// entryLine is stricter, since a line of an abstract may start with "@ home (in bed)".
	entryLine = regexp.MustCompile(`^@([A-Za-z]+\s*([{(]|$)| +[A-Za-z]+\s*[{(][^\s,(){}]*,)`)
	// beforeEntry matches remarks that lead up to an entry on the same line, unless that is a "%" comment.
	beforeEntry = regexp.MustCompile(`(?m)^([^%@\n]*)@[A-Za-z]+\s*[{(][^\s,]*,`)
)

// IsBibTeX reports whether a file starts with an entry, after comments or a short heading.
func IsBibTeX(head string) bool {
	for strings.HasPrefix(head, "%") {
		head = strings.TrimSpace(head[strings.IndexAny(head+"\n", "\r\n"):])
	}
	for line, rest := range split.Opening(head, 80) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "```") || strings.HasPrefix(line, "#") { // Markdown that shows an entry
			return false
		} else if entryStart.MatchString(line) {
			return !endsInProse(line + rest)
		}
	}
	return false
}

// endsInProse is true of a text that shows one entry, such as how to cite it, and then goes on.
func endsInProse(fromEntry string) bool {
	const longestRemark = 100
	if brace := strings.IndexAny(fromEntry, "{("); brace >= 0 && fromEntry[brace] == '{' {
		_, rest, closed := tex.Group(fromEntry[brace:])
		rest = strings.TrimSpace(rest)
		return closed && len(rest) > longestRemark && rest[0] != '%' && rest[0] != ',' && !beforeEntry.MatchString(rest) && rest[0] != '@'
	}
	return false
}

// BibTeX emits each entry as a row. Entries are found by the "@" that starts a
// line, so one with a brace too many fails alone.
func BibTeX(r io.Reader, o split.Options, emit func(split.Record) error) error {
	p := bibParser{reader: rows.NewReader(bibTeXSchema, o), emit: emit, macros: map[string]string{}}
	var lines []byte
	start := 0
	err := split.Lines(r, o.Encoding, func(number int, line []byte) error {
		if text := bytes.TrimSpace(line); bytes.HasPrefix(text, []byte("@")) && entryLine.Match(text) {
			if err := p.entries(string(lines), start, false); err != nil {
				return err
			}
			lines, start, line = lines[:0], number, text
		}
		if start > 0 && len(lines) <= textfile.MaxRowBytes {
			lines = append(append(lines, line...), '\n')
		}
		return nil
	})
	if err != nil {
		return err
	}
	return p.entries(string(lines), start, true)
}

// maxMacro bounds what @string may define, since one macro can double another.
const maxMacro = 4096

const space = " \t\n\u00a0"

var errOpenEntry = errors.New("the entry has a brace or a quote that is never closed")

type bibParser struct {
	reader *rows.Reader
	emit   func(split.Record) error
	macros map[string]string
	// rest is what remains of the text being read, and expanded what its macros have added.
	rest     string
	expanded int
}

// entries reads the text from one "@" at a line's start to the next.
func (p *bibParser) entries(text string, line int, isLast bool) error {
	if len(text) > textfile.MaxRowBytes {
		return p.emit(split.Record{Line: line, Err: split.ErrLongRecord})
	}
	for p.rest, p.expanded = text, 0; ; p.skip(space + ",") {
		p.skipRemarks()
		before, m := p.rest, entryStart.FindStringSubmatch(p.rest)
		if m == nil || strings.EqualFold(m[1], "comment") || strings.EqualFold(m[1], "preamble") {
			return nil
		}
		p.rest = p.rest[len(m[0]):]
		isMacro := strings.EqualFold(m[1], "string")
		closer := "}"
		if m[2] == "(" {
			closer = ")"
		}
		f, err := p.fields(closer, isMacro)
		if isLast && errors.Is(err, errOpenEntry) {
			return io.ErrUnexpectedEOF
		}
		if isMacro && err == nil {
			continue
		}
		record := p.reader.Record(f.plain)
		record.Row.Accession = cmp.Or(record.Row.Accession, rows.LinkedAccession(f["url"]))
		record.Line, record.Err = line, cmp.Or(textfile.Check(before[:len(before)-len(p.rest)]), err)
		if stop := p.emit(record); stop != nil || err != nil {
			return stop
		}
	}
}

func (p *bibParser) skip(set string) { p.rest = strings.TrimLeft(p.rest, set) }

// skipRemarks moves to the next entry, since BibTeX ignores the text between two.
func (p *bibParser) skipRemarks() {
	if strings.HasPrefix(p.rest, "@") {
		return
	}
	if at := beforeEntry.FindStringSubmatchIndex(p.rest); at != nil {
		p.rest = p.rest[at[3]:]
	}
}

// word reads up to one of the stops.
func (p *bibParser) word(stops string) string {
	end := strings.IndexAny(p.rest, stops)
	if end < 0 {
		end = len(p.rest)
	}
	word := strings.TrimSpace(p.rest[:end])
	p.rest = p.rest[end:]
	return word
}

// fields reads an entry from its key to its closing brace or parenthesis.
func (p *bibParser) fields(closer string, isMacro bool) (fields, error) {
	f, start := fields{}, p.rest
	if key := p.word(",=" + closer); strings.HasPrefix(p.rest, "=") {
		p.rest = start // the entry has no key
	} else {
		f[citeKey] = []string{key}
	}
	for {
		for p.skip(space + ","); strings.HasPrefix(p.rest, "%"); p.skip(space + ",") {
			p.word("\n")
		}
		name := p.word("={" + closer)
		switch {
		case p.rest == "":
			return f, errOpenEntry
		case name == "" && p.rest[0] == closer[0]:
			p.rest = p.rest[1:]
			return f, p.checkEnd()
		case strings.ContainsAny(name, ",\"\n"): // it is the rest of the value above, and then a name
			return f, fmt.Errorf("%.40q follows the end of a value: a quote or a brace closes too early", name)
		case p.rest[0] != '=':
			return f, fmt.Errorf(`the entry lacks "=" after %.40q, or has a brace too many`, name)
		}
		value, err := p.value(closer)
		if err != nil {
			return f, err
		}
		if name = textfile.Heading(name); isMacro && len(value) <= maxMacro {
			p.macros[name] = value
		}
		f[name] = append(f[name], value)
	}
}

var strayField = regexp.MustCompile(`^\s*,\s*[\w-]+\s*=`)

// checkEnd refuses an entry that a stray brace has closed before its last fields.
func (p *bibParser) checkEnd() error {
	if strayField.MatchString(p.rest) {
		return errors.New("the entry has a closing brace too many")
	}
	return nil
}

// value reads from "=": text in braces or quotes, numbers and macros, joined by "#".
func (p *bibParser) value(closer string) (string, error) {
	var value strings.Builder
	for more := true; more; more = strings.HasPrefix(p.rest, "#") {
		p.rest = p.rest[1:]
		p.skip(space)
		var part string
		ok := true
		switch {
		case strings.HasPrefix(p.rest, "{"):
			part, p.rest, ok = tex.Group(p.rest)
		case strings.HasPrefix(p.rest, `"`):
			part, p.rest, ok = quoted(p.rest)
		default:
			word := p.word(",#\n" + closer)
			part = cmp.Or(p.macros[textfile.Heading(word)], word)
			p.expanded += len(part)
		}
		if !ok {
			return "", errOpenEntry
		} else if p.expanded > textfile.MaxRowBytes {
			return "", split.ErrLongRecord
		}
		value.WriteString(part)
		p.skip(space)
	}
	return value.String(), nil
}

// quoted is tex.Group for text in quotes, where one in braces or after a backslash ends nothing.
func quoted(s string) (inside, rest string, ok bool) {
	for i, depth := 1, 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\':
			i++
		case c == '{':
			depth++
		case c == '}':
			depth--
		case c == '"' && depth <= 0:
			return s[1:i], s[i+1:], true
		}
	}
	return "", s, false
}

var bibMarks = strings.NewReplacer("{", "", "}", "", `\&`, "&", `\%`, "%", `\_`, "_", `\#`, "#", `\$`, "$")

// plain returns a field as the words that it would print. Databases write
// abstracts with no thought of TeX, so a "$" or "~" alone is taken as it stands.
func (f fields) plain(name string) (values []string) {
	for _, value := range f[name] {
		if name != citeKey && name != "doi" && name != "url" {
			value = tex.Field(value)
		}
		if strings.ContainsAny(value, `{\`) {
			value = bibMarks.Replace(value)
		}
		if strings.Contains(value, "\n") {
			value = doc.OneLine(value)
		}
		values = append(values, value)
	}
	return values
}
