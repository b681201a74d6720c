package lexicon

import (
	"hash/maphash"
	"iter"
	"slices"
	"sync/atomic"

	"keymill/internal/doc"
	"keymill/internal/nlp"
)

// Matcher finds phrases in sentences. Once its phrases are added it is safe for
// concurrent use.
type Matcher struct {
	fold Fold
	// words numbers the folded words of the phrases, from 1.
	words map[string]int32
	// The phrases form a trie whose root is node 0. First has the node that
	// each word leads to from the root, and next has the other branches.
	first   []int32
	next    map[[2]int32]int32
	nodes   []trieNode
	endings []ending
	buffer  []doc.Token
	// recent is a cache of words' numbers. It is nil while there are few words.
	recent []atomic.Uint64
	seed   maphash.Seed
}

type trieNode struct {
	// lastEnd is the last of the node's endings, or 0.
	lastEnd int32
	// straight is the word that leads to the following node, or 0. Most edges are such.
	straight int32
	// onward has a bit set for each other word that has an edge from here. It saves most lookups in next.
	onward uint32
}

func bitOf(number int32) uint32 { return 1 << (number % 32) }

// ending is a phrase that ends at a node. Those of one node form a ring, in the order of Add.
type ending struct{ phrase, next int32 }

// Fold gives the form in which a word is compared, such as its stem. It gives
// "" for a mark that a phrase may have or lack between its words, such as a hyphen.
type Fold func(word string) string

// Match is a phrase that lies at tokens Start to End, exclusive.
type Match struct{ Phrase, Start, End int }

// NewMatcher returns a matcher with no phrases.
func NewMatcher(fold Fold) *Matcher {
	return &Matcher{fold: fold, words: map[string]int32{}, first: []int32{0}, next: map[[2]int32]int32{}, nodes: []trieNode{{}}, endings: []ending{{}}}
}

// reserve makes room in a new matcher for the given number of phrases.
func (m *Matcher) reserve(phrases int) {
	m.next, m.nodes, m.endings = make(map[[2]int32]int32, phrases), slices.Grow(m.nodes, 3*phrases), slices.Grow(m.endings, phrases)
}

// Add lists a text under a number, which its matches will have as their Phrase.
func (m *Matcher) Add(phrase int, text string) { m.AddWith(phrase, text, m.fold) }

// AddWith is Add for a text that needs another Fold, such as one of stems.
func (m *Matcher) AddWith(phrase int, text string, fold Fold) {
	var node int32
	m.buffer = nlp.TokenizePhrase(m.buffer, text)
	for i := range m.buffer {
		if word := fold(m.buffer[i].Word); word != "" {
			node = m.grow(node, word)
		}
	}
	added := int32(len(m.endings))
	m.endings = append(m.endings, ending{int32(phrase), added})
	if last := m.nodes[node].lastEnd; last != 0 {
		m.endings[added].next, m.endings[last].next = m.endings[last].next, added
	}
	m.nodes[node].lastEnd = added
}

// grow returns the node that a folded word leads to, which it adds if there is none.
func (m *Matcher) grow(from int32, word string) int32 {
	number := m.words[word]
	if number == 0 {
		number, m.first = int32(len(m.first)), append(m.first, 0)
		if m.words[word] = number; number == manyWords {
			m.recent, m.seed = make([]atomic.Uint64, recentWords), maphash.MakeSeed()
		}
	}
	if node := m.follow(from, number); node != 0 {
		return node
	}
	node := int32(len(m.nodes))
	m.nodes = append(m.nodes, trieNode{})
	switch from {
	case 0:
		m.first[number] = node
	case node - 1:
		m.nodes[from].straight = number
	default:
		m.next[[2]int32{from, number}] = node
		m.nodes[from].onward |= bitOf(number)
	}
	return node
}

// follow returns the node that a word leads to, or 0.
func (m *Matcher) follow(from, number int32) int32 {
	switch n := &m.nodes[from]; {
	case from == 0 || number == 0:
		return m.first[number]
	case n.straight == number:
		return from + 1
	case n.onward&bitOf(number) == 0:
		return 0
	}
	return m.next[[2]int32{from, number}]
}

const (
	manyWords, recentWords = 1000, 1 << 16
	// An entry of the cache is a word's number in its low bits, under the high bits of its hash.
	numberMask = 1<<26 - 1
	// skippable is the number of a word that folds to "".
	skippable = numberMask
)

// number returns the number of a word that is not folded yet, or 0 if no phrase has the word.
func (m *Matcher) number(word string) int32 {
	if m.recent == nil {
		return m.lookUp(word)
	}
	hash := maphash.String(m.seed, word)
	slot := &m.recent[hash%recentWords]
	if entry := slot.Load(); entry&^numberMask == hash&^numberMask {
		return int32(entry & numberMask)
	}
	number := m.lookUp(word)
	slot.Store(hash&^numberMask | uint64(number))
	return number
}

func (m *Matcher) lookUp(word string) int32 {
	if folded := m.fold(word); folded != "" {
		return m.words[folded]
	}
	return skippable
}

// All yields every match, nested ones too: by start, then by end, and then in the order of Add.
func (m *Matcher) All(s doc.Sentence) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		for start := range s {
			node, maySkip := int32(0), false
			for end := start; end < len(s); end++ {
				number := m.number(s[end].Word)
				if number == skippable && maySkip {
					maySkip = false
					continue
				} else if number == skippable {
					break
				}
				if node, maySkip = m.follow(node, number), true; node == 0 {
					break
				}
				for last, at := m.nodes[node].lastEnd, m.nodes[node].lastEnd; last != 0; {
					if at = m.endings[at].next; !yield(Match{int(m.endings[at].phrase), start, end + 1}) {
						return
					} else if at == last {
						break
					}
				}
			}
		}
	}
}

// Longest returns the matches that do not overlap, among those that keep accepts
// if it is not nil. The one that starts first wins, and then the longest.
func (m *Matcher) Longest(s doc.Sentence, keep func(Match) bool) []Match {
	var kept []Match
	last := Match{Start: -1}
	for match := range m.All(s) {
		longer := match.Start == last.Start && match.End > last.End
		if !longer && match.Start < last.End || keep != nil && !keep(match) {
			continue
		}
		if longer {
			kept = kept[:len(kept)-1]
		}
		last, kept = match, append(kept, match)
	}
	return kept
}

// Column marks each token B, I or O, by the Longest matches.
func (m *Matcher) Column(s doc.Sentence) []string {
	column := slices.Repeat([]string{"O"}, len(s))
	for _, match := range m.Longest(s, nil) {
		column[match.Start] = "B"
		for i := match.Start + 1; i < match.End; i++ {
			column[i] = "I"
		}
	}
	return column
}
