// Package featurize holds what recipes share in turning documents into
// columns: phrase matching, users' lexicons, and corpus frequencies.
package featurize

import (
	"iter"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/nlp"
	"keymill/internal/nlp/stem"
)

// Matcher finds listed phrases in sentences by their Porter stems, whatever
// their letter case and hyphens. Once its phrases are added it is safe for
// concurrent use.
type Matcher struct {
	porter *stem.Stemmer
	// The phrases form a trie whose root is node 0.
	next map[edge]int32
	ends map[int32][]int
}

type edge struct {
	from int32
	stem string
}

// Match is a phrase that lies at tokens Start to End, exclusive.
type Match struct{ Phrase, Start, End int }

// NewMatcher finds the variants of keys. A Match's Phrase is the key's position.
func NewMatcher(porter *stem.Stemmer, keys []doc.Key) *Matcher {
	m := &Matcher{porter: porter, next: map[edge]int32{}, ends: map[int32][]int{}}
	for i, key := range keys {
		for _, variant := range key.Variants {
			m.add(i, variant, key.Stemmed)
		}
	}
	return m
}

func (m *Matcher) add(phrase int, text string, stemmed bool) {
	var node int32
	for _, sentence := range nlp.Tokenize(text) {
		for _, t := range sentence {
			if IsHyphen(t.Word) {
				continue
			}
			e := edge{node, strings.ToLower(t.Word)}
			if !stemmed {
				e.stem = m.porter.Word(t.Word)
			}
			if node = m.next[e]; node == 0 {
				node = int32(len(m.next) + 1)
				m.next[e] = node
			}
		}
	}
	m.ends[node] = append(m.ends[node], phrase)
}

// IsHyphen reports whether a token is a hyphen, or the dash of "Navier–Stokes".
func IsHyphen(word string) bool { return word == "-" || word == "–" }

// All yields every match, nested ones too, by start and then by end.
func (m *Matcher) All(s doc.Sentence) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		for start := range s {
			var node int32
			for end := start; end < len(s); end++ {
				if end > start && IsHyphen(s[end].Word) && !IsHyphen(s[end-1].Word) {
					continue
				}
				if node = m.next[edge{node, m.porter.Word(s[end].Word)}]; node == 0 {
					break
				}
				for _, phrase := range m.ends[node] {
					if !yield(Match{phrase, start, end + 1}) {
						return
					}
				}
			}
		}
	}
}

// Column marks each token B, I or O. Of matches that overlap, the first wins,
// and then the longest.
func (m *Matcher) Column(s doc.Sentence) []string {
	column := make([]string, len(s))
	for i := range column {
		column[i] = "O"
	}
	last := Match{Start: -1}
	for match := range m.All(s) {
		if match.Start == last.Start || match.Start >= last.End {
			last, column[match.Start] = match, "B"
			for i := match.Start + 1; i < match.End; i++ {
				column[i] = "I"
			}
		}
	}
	return column
}
