// Package keys reads gold keyphrases in the forms in which people keep them,
// and finds the keys that belong to a document.
package keys

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"keymill/internal/doc"
	"keymill/internal/format/archive"
)

// Entry holds the keys of one document.
type Entry struct {
	// ID is the document's name as the user wrote it.
	ID string
	// Place is the file, and the line if there is one.
	Place string
	Keys  []doc.Key
}

// Set is the content of a key file or folder. It is safe for concurrent use.
type Set struct {
	// Entries are in the order of their first row, and their IDs are distinct.
	Entries []Entry

	// Each index gives a position in Entries: by the ID as written, by its
	// normal form, and by what is left of that when folders are dropped.
	exact, whole, tails index
}

// index maps a name to an entry, or to ambiguous if two entries share it.
type index map[string]int

const ambiguous = -1

func (x index) add(name string, entry int) {
	if earlier, ok := x[name]; ok && earlier != entry {
		entry = ambiguous
	}
	x[name] = entry
}

// NewSet indexes entries, and joins those that have the same ID. It takes over the slice.
func NewSet(entries []Entry) *Set {
	s := &Set{Entries: entries[:0], exact: make(index, len(entries)), whole: make(index, len(entries)), tails: index{}}
	for _, e := range entries {
		if at, ok := s.exact[e.ID]; ok {
			s.Entries[at].Keys = append(s.Entries[at].Keys, e.Keys...)
			continue
		}
		at := len(s.Entries)
		e.Keys = slices.Clip(e.Keys)
		s.Entries, s.exact[e.ID] = append(s.Entries, e), at
		for _, name := range []string{normal(e.ID), withoutExtension(normal(e.ID))} {
			s.whole.add(name, at)
			for _, tail := range tails(name)[1:] {
				s.tails.add(tail, at)
			}
		}
	}
	return s
}

// Find returns the position in Entries of a document's keys, given its ID and
// Source. A row may name the document in any letter case, with or without its
// extension and folders. A name that fits two rows equally finds neither.
func (s *Set) Find(id, source string) (int, bool) {
	if at, ok := s.exact[id]; ok {
		return at, true
	}
	id, source = normal(id), normal(source)
	names := []string{id, withoutExtension(id)}
	// The source of a row of a table is the table, which does not name the row.
	if withoutExtension(path.Base(source)) == withoutExtension(path.Base(id)) {
		names = slices.Concat(tails(source), names, tails(withoutExtension(source)))
	}
	for _, name := range slices.Concat(names, tails(withoutExtension(id))) {
		if at, ok := s.whole[name]; ok {
			return at, at != ambiguous
		}
	}
	for _, name := range []string{id, withoutExtension(id)} {
		if at, ok := s.tails[name]; ok {
			return at, at != ambiguous
		}
	}
	return 0, false
}

func normal(name string) string {
	return strings.TrimPrefix(strings.ReplaceAll(strings.ToLower(norm.NFC.String(name)), `\`, "/"), "./")
}

// withoutExtension drops a document's extension. Other endings are part of names such as
// "2101.00123" and "smith.2019".
func withoutExtension(name string) string {
	name = archive.TrimCompression(name)
	switch ext := path.Ext(name); ext {
	case ".txt", ".text", ".md", ".markdown", ".pdf", ".xml", ".nxml", ".tei", ".jats", ".conllu", ".final", ".tex", ".tar", ".html", ".htm", ".docx":
		return withoutExtension(strings.TrimSuffix(name, ext))
	}
	return name
}

// tails returns "a/b/c", "b/c" and "c".
func tails(name string) []string {
	all := []string{name}
	for {
		_, rest, ok := strings.Cut(name, "/")
		if !ok {
			return all
		}
		all, name = append(all, rest), rest
	}
}
