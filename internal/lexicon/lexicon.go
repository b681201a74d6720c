// Package lexicon reads users' vocabularies, finds their names in text, and
// links phrases to their concepts.
package lexicon

import (
	"fmt"
	"slices"
	"strings"
)

// Lexicon is a vocabulary. In a plain list of phrases, no concept has an ID.
type Lexicon struct {
	// Name is the user's name for it, which may be a type of mention.
	Name     string
	Concepts []Concept
	// Ignored are the labels that a VOSviewer thesaurus replaces by nothing.
	Ignored []string
}

// Concept is one entry of a lexicon. The only white space in its strings is single spaces.
type Concept struct {
	ID, Name           string
	Synonyms, OtherIDs []string
}

// names returns the name, and then the synonyms.
func (c *Concept) names() []string { return append([]string{c.Name}, c.Synonyms...) }

// Phrases returns all names and synonyms, sorted and distinct. A concept with an ID
// also has each inverted name, such as "Leukemia, Myeloid", in the order of running text.
func (l Lexicon) Phrases() []string {
	var phrases []string
	for _, c := range l.Concepts {
		for _, name := range c.names() {
			phrases = append(phrases, name)
			if natural := uninverted(name); natural != "" && c.ID != "" {
				phrases = append(phrases, natural)
			}
		}
	}
	slices.Sort(phrases)
	return slices.Compact(phrases)
}

func countNames(lexicons []Lexicon) (n int) {
	for _, l := range lexicons {
		for _, c := range l.Concepts {
			n += 1 + len(c.Synonyms)
		}
	}
	return n
}

// HasIDs reports whether a lexicon can be linked to. A plain list of phrases cannot.
func (l Lexicon) HasIDs() bool {
	return slices.ContainsFunc(l.Concepts, func(c Concept) bool { return c.ID != "" })
}

// SameID reports whether two IDs are equal, ignoring a prefix that one of them
// lacks, as "MESH:D003920" and "D003920" are.
func SameID(a, b string) bool {
	prefixA, localA := splitID(a)
	prefixB, localB := splitID(b)
	return localA == localB && (prefixA == "" || prefixB == "" || strings.EqualFold(prefixA, prefixB))
}

// splitID cuts an ID after its last colon, or a URI after its last slash or "#".
func splitID(id string) (prefix, local string) {
	cut := strings.LastIndexByte(id, ':') + 1
	if strings.Contains(id, "://") {
		cut = strings.LastIndexAny(id, "/#") + 1
	}
	return id[:cut], id[cut:]
}

// The most names and synonyms that a lexicon may hold, and the length of one.
const maxNames, maxNameBytes = 10_000_000, 64 << 10

// collector gathers the concepts of a file, and merges those with one ID.
type collector struct {
	Lexicon
	// places has each concept's position by its ID, or by its name if it has no ID.
	places map[string]int
	names  int
	// room is how many more bytes the names may have. In RDF they can outgrow their file.
	room int64
}

func newCollector(name string, maxBytes int64) *collector {
	return &collector{Lexicon: Lexicon{Name: name}, places: map[string]int{}, room: 2 * maxBytes}
}

// add takes a concept's names, of which the first that is not blank is preferred.
func (c *collector) add(id string, names, otherIDs []string) error {
	id, names, otherIDs = singleSpaced(id), tidy(names), tidy(otherIDs)
	if len(names) == 0 {
		return nil
	}
	if c.names += len(names); c.names > maxNames {
		return fmt.Errorf("%w: it has more than the limit of %d names", ErrTooLarge, maxNames)
	}
	for _, name := range names {
		if c.room -= int64(len(name)); c.room < 0 {
			return fmt.Errorf("%w: its names expand past the limit", ErrTooLarge)
		} else if len(name) > maxNameBytes {
			return fmt.Errorf("the name %.40q is over the limit of %d KiB", name, maxNameBytes>>10)
		}
	}
	key := id
	if id == "" {
		key = "\t" + names[0]
	}
	if at, known := c.places[key]; known {
		merged := &c.Concepts[at]
		merged.Synonyms, merged.OtherIDs = append(merged.Synonyms, names...), append(merged.OtherIDs, otherIDs...)
		return nil
	}
	c.places[key] = len(c.Concepts)
	c.Concepts = append(c.Concepts, Concept{id, names[0], names[1:], otherIDs})
	return nil
}

// finish drops what a concept lists twice.
func (c *collector) finish() Lexicon {
	for i := range c.Concepts {
		concept := &c.Concepts[i]
		concept.Synonyms, concept.OtherIDs = distinct(concept.Synonyms, concept.Name), distinct(concept.OtherIDs, concept.ID)
	}
	return c.Lexicon
}

// distinct sorts a list, and drops its repeats and one value. It returns nil if nothing is left.
func distinct(list []string, except string) []string {
	slices.Sort(list)
	if list = slices.DeleteFunc(slices.Compact(list), func(s string) bool { return s == except }); len(list) == 0 {
		return nil
	}
	return list
}

// tidy gives a list's strings single spaces, and drops the blank ones.
func tidy(list []string) []string {
	for i, s := range list {
		list[i] = singleSpaced(s)
	}
	return slices.DeleteFunc(list, func(s string) bool { return s == "" })
}

func singleSpaced(s string) string {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == ' ' && (i == 0 || i == len(s)-1 || s[i-1] == ' ') {
			return strings.Join(strings.Fields(s), " ")
		}
	}
	return s
}
