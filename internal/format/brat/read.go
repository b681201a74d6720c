// Package brat reads and writes brat's standoff annotations: the .ann file that
// lies beside a text. See https://brat.nlplab.org/standoff.html.
package brat

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/standoff"
	"keymill/internal/format/textfile"
)

// Read parses an .ann file, which needs no text beside it. Notes, attributes
// and events are left out. An error is a doc.LabelError with
// the source of the text or of the file.
func Read(source string, data []byte, encoding string) (standoff.Labels, error) {
	text, err := textfile.Decode(data, encoding)
	if err != nil {
		return standoff.Labels{}, doc.Advise(doc.LabelError{Source: source, AnnLine: doc.WholeAnn, Cause: err.Error()}, doc.SettingOf(err))
	}
	r := reader{entities: map[string]int{}, events: map[string]bool{}, concepts: map[string]string{}}
	for line := range strings.Lines(lineEnd.ReplaceAllString(text, "\n$1")) {
		r.line++
		if err := r.readLine(strings.TrimSpace(line)); err != nil {
			return standoff.Labels{}, doc.LabelError{Source: source, AnnLine: r.line, Cause: err.Error()}
		}
	}
	for i, e := range r.file.Entities {
		r.file.Entities[i].Concept = r.concepts[e.ID]
	}
	err = r.checkRelations(source)
	return r.file, err
}

// lineEnd matches a carriage return that an entry follows. Any other lies
// inside a span's text, where brat writes it as it is, or before a line feed.
var lineEnd = regexp.MustCompile(`\r( *(?:[TREAMN#]\d+|\*)[ \t])`)

// maxUnread keeps a wild offset from passing the rest of a file off as surface text.
const maxUnread = 1000

type reader struct {
	file     standoff.Labels
	line     int
	entities map[string]int // the line of each ID
	events   map[string]bool
	concepts map[string]string // of each entity that an N line names
	// unread counts the code points of the last entity's text that its line did not
	// hold. Some tools write a line break in that text as it is, and go on below.
	unread int
}

func (r *reader) readLine(line string) error {
	if line == "" {
		return nil
	}
	id, rest := cutField(line)
	kind := lineKind(id)
	if kind == 0 && r.continueSurface(line) {
		return nil
	}
	r.unread = 0
	switch kind {
	case 'T':
		return r.readEntity(id, rest)
	case 'R':
		return r.readRelation(rest)
	case '*':
		return r.readEquivalence(rest)
	case 'N': // such as "N1<tab>Reference T1 MESH:D003920<tab>Diabetes Mellitus"
		if fields := strings.Fields(rest); len(fields) > 2 {
			r.concepts[fields[1]] = strings.TrimPrefix(fields[2], NoDatabase)
		}
	case 'E':
		r.events[id] = true
	case 0:
		return fmt.Errorf("%.40q is not a brat annotation: a line starts with an ID such as T1, R1 or *, then a tab", line)
	}
	return nil
}

// lineKind returns an ID's first letter, such as T for an entity, or 0 if it is no ID.
func lineKind(id string) byte {
	if id[0] == '*' || id[0] == '#' || strings.IndexByte("TREAMN", id[0]) >= 0 && strings.ContainsAny(id, "0123456789") {
		return id[0]
	}
	return 0
}

func (r *reader) continueSurface(line string) bool {
	length := len([]rune(line))
	if length >= r.unread {
		return false
	}
	r.unread -= length + 1
	r.file.Entities[len(r.file.Entities)-1].Surface += " " + line
	return true
}

func (r *reader) readEntity(id, rest string) error {
	if first, ok := r.entities[id]; ok {
		return fmt.Errorf("%s is already defined on line %d", id, first)
	}
	e := standoff.Entity{AnnLine: r.line, ID: id}
	e.Type, rest = cutField(rest)
	for more := true; more; {
		var start, end int
		var okStart, okEnd bool
		start, rest, okStart = cutNumber(rest)
		end, rest, okEnd = cutNumber(rest)
		if !okStart || !okEnd {
			return fmt.Errorf("%s needs a type, a start and an end, as in \"T1<tab>Task 0 7<tab>parsing\"", id)
		}
		if end < start {
			return fmt.Errorf("%s ends at %d, before its start at %d", id, end, start)
		}
		e.Fragments = append(e.Fragments, [2]int{start, end})
		rest, more = strings.CutPrefix(rest, ";")
	}
	e.Surface = strings.TrimSpace(rest)
	start, end := e.Bounds()
	r.unread = min(end-start-len([]rune(e.Surface)), maxUnread)
	r.entities[id] = r.line
	r.file.Entities = append(r.file.Entities, e)
	return nil
}

func (r *reader) readRelation(rest string) error {
	errForm := errors.New(`a relation needs a type and two arguments, as in "R1<tab>Hyponym-of Arg1:T1 Arg2:T2"`)
	fields := strings.Fields(rest)
	if len(fields) < 3 {
		return errForm
	}
	role, from, okFrom := strings.Cut(fields[1], ":")
	_, to, okTo := strings.Cut(fields[2], ":")
	if !okFrom || !okTo {
		return errForm
	}
	if strings.EqualFold(role, "Arg2") {
		from, to = to, from
	}
	r.file.Relations = append(r.file.Relations, standoff.Relation{AnnLine: r.line, Type: fields[0], Members: []string{from, to}})
	return nil
}

func (r *reader) readEquivalence(rest string) error {
	fields := strings.Fields(rest)
	if len(fields) < 3 {
		return errors.New(`a "*" line needs a type and at least two members, as in "*<tab>Synonym-of T1 T2"`)
	}
	r.file.Relations = append(r.file.Relations, standoff.Relation{AnnLine: r.line, Type: fields[0], Members: fields[1:], Symmetric: true})
	return nil
}

// checkRelations refuses a member that no line defines, and drops events.
func (r *reader) checkRelations(source string) error {
	kept := r.file.Relations[:0]
	for _, rel := range r.file.Relations {
		rel.Members = slices.DeleteFunc(rel.Members, func(id string) bool { return r.events[id] })
		for _, id := range rel.Members {
			if _, ok := r.entities[id]; !ok {
				return doc.LabelError{Source: source, AnnLine: rel.AnnLine, Cause: fmt.Sprintf("the relation names %.40q, which no line defines", id)}
			}
		}
		if len(rel.Members) >= 2 {
			kept = append(kept, rel)
		}
	}
	r.file.Relations = kept
	return nil
}

// cutField splits at the first tab or space: editors turn one into the other.
func cutField(s string) (field, rest string) {
	s = strings.TrimLeft(s, " \t")
	if i := strings.IndexAny(s, " \t"); i >= 0 {
		return s[:i], s[i:]
	}
	return s, ""
}

func cutNumber(s string) (n int, rest string, ok bool) {
	s = strings.TrimLeft(s, " \t")
	end := strings.IndexAny(s, " \t;")
	if end < 0 {
		end = len(s)
	}
	u, err := strconv.ParseUint(s[:end], 10, 31)
	return int(u), s[end:], err == nil
}
