// Package brat reads and writes brat's standoff annotations: the .ann file that
// lies beside a text. See https://brat.nlplab.org/standoff.html.
package brat

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"keymill/internal/format/textfile"
)

// File holds the entries of an .ann file as written, in order. Notes,
// attributes, normalisations and events are left out.
type File struct {
	Name      string
	Entities  []Entity
	Relations []Relation
}

// Entity is a "T" line. Its offsets count code points.
type Entity struct {
	Line     int
	ID, Type string
	// Start and End enclose all the Fragments, of which there is mostly one.
	Start, End int
	Fragments  [][2]int
	Surface    string
}

// Relation is an "R" line, whose Members are its two arguments, or a Symmetric
// "*" line, with two or more in the order written. Each is an Entity's ID.
type Relation struct {
	Line      int
	Type      string
	Members   []string
	Symmetric bool
}

// Read parses an .ann file, which needs no text beside it. Errors give name:line.
func Read(name string, data []byte, encoding string) (*File, error) {
	text, err := textfile.Decode(data, encoding)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	r := reader{file: File{Name: name}, entities: map[string]int{}, events: map[string]bool{}}
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		r.line++
		if err := r.readLine(strings.TrimSpace(line)); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, r.line, err)
		}
	}
	if err := r.checkRelations(); err != nil {
		return nil, err
	}
	return &r.file, nil
}

// maxUnread keeps a wild offset from passing the rest of a file off as surface text.
const maxUnread = 1000

type reader struct {
	file     File
	line     int
	entities map[string]int // the line of each ID
	events   map[string]bool
	// unread is the end of the last entity's surface text, in code points, that
	// its line did not hold. Some tools write a line break there as it is.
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
	case 'E':
		r.events[id] = true
	case 0:
		return fmt.Errorf("%.40q is not a brat annotation: a line starts with an ID such as T1, R1 or *, then a tab", line)
	}
	return nil
}

// lineKind returns the letter that tells what an ID stands for, or 0.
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
	e := Entity{Line: r.line, ID: id}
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
	e.Start, e.End = e.Fragments[0][0], e.Fragments[0][1]
	for _, f := range e.Fragments {
		e.Start, e.End = min(e.Start, f[0]), max(e.End, f[1])
	}
	if len(e.Fragments) == 1 {
		r.unread = min(e.End-e.Start-len([]rune(e.Surface)), maxUnread)
	}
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
	r.file.Relations = append(r.file.Relations, Relation{Line: r.line, Type: fields[0], Members: []string{from, to}})
	return nil
}

func (r *reader) readEquivalence(rest string) error {
	fields := strings.Fields(rest)
	if len(fields) < 3 {
		return errors.New(`a "*" line needs a type and at least two members, as in "*<tab>Synonym-of T1 T2"`)
	}
	r.file.Relations = append(r.file.Relations, Relation{Line: r.line, Type: fields[0], Members: fields[1:], Symmetric: true})
	return nil
}

// checkRelations refuses a member that no line defines, and drops events.
func (r *reader) checkRelations() error {
	kept := r.file.Relations[:0]
	for _, rel := range r.file.Relations {
		rel.Members = slices.DeleteFunc(rel.Members, func(id string) bool { return r.events[id] })
		for _, id := range rel.Members {
			if _, ok := r.entities[id]; !ok {
				return fmt.Errorf("%s:%d: the relation names %.40q, which no line defines", r.file.Name, rel.Line, id)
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
