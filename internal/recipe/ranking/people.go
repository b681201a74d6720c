package ranking

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"keymill/internal/doc"
)

// People knows the surnames that a document shows to be those of its authors,
// or of authors that it cites. It reads the document on first use.
type People struct {
	d        *doc.Document
	surnames map[string]bool
}

// NewPeople returns the people of a tokenized document.
func NewPeople(d *doc.Document) *People { return &People{d: d} }

// Has reports whether a phrase only names people: "Buchert", "Thomas Buchert" or
// "Shachnai and Tamir", but not "Buchert averaging" or "Navier–Stokes equations".
func (p *People) Has(phrase doc.Sentence) bool {
	for i := range phrase {
		if word := phrase[i].Word; !isCapitalised(word) && !isInitials(word) && word != "and" && word != "-" && word != "–" {
			return false
		}
	}
	if p.surnames == nil {
		p.surnames = findSurnames(p.d)
	}
	return p.surnames[phrase[len(phrase)-1].Word]
}

// findSurnames looks in the clutter, which holds author lines, citations and the
// authors of references, for the words beside initials or before "et al.".
func findSurnames(d *doc.Document) map[string]bool {
	surnames, clutter := map[string]bool{}, d.Clutter
	for _, s := range d.Sentences {
		word := func(i int) string {
			if i < 0 || i >= len(s) {
				return ""
			}
			return s[i].Word
		}
		for i := range s {
			for len(clutter) > 0 && clutter[0].End <= s[i].Start {
				clutter = clutter[1:]
			}
			if len(clutter) == 0 || clutter[0].Start > s[i].Start || !isCapitalised(s[i].Word) {
				continue
			}
			next := i + 1
			if word(next) == "," {
				next++
			}
			// A journal's name has initials too, but a volume or more words follow it.
			afterInitials := isInitials(word(i-1)) && strings.HasSuffix(word(i-1), ".") && word(i-1) != "J." && strings.Contains(", and & et (", word(i+1))
			if afterInitials || word(next) == "et" || isInitials(word(next)) && (strings.HasSuffix(word(next), ".") || strings.Contains(",.(", word(next+1))) {
				surnames[s[i].Word] = true
			}
		}
	}
	return surnames
}

func isCapitalised(word string) bool {
	first, size := utf8.DecodeRuneInString(word)
	last, _ := utf8.DecodeLastRuneInString(word)
	return unicode.IsUpper(first) && unicode.IsLower(last) && len(word) > size+1
}

// isInitials is true of "T.", "J.R." and "JB".
func isInitials(word string) bool {
	letters := strings.ReplaceAll(word, ".", "")
	return letters != "" && len(letters) <= 2 && strings.Trim(letters, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}
