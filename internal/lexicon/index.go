package lexicon

import (
	"cmp"
	"math"
	"slices"
	"sync"
)

// index finds the name that is nearest to a phrase, each taken as a set of words.
// Once it is finished it is safe for concurrent use.
type index struct {
	names []indexedName
	// nameWords holds the words of every name in turn.
	nameWords []int32
	words     []indexedWord
	// numbers has each word's position in words, under every spelling that was met.
	numbers map[string]int32
	// families lists the words by their first letters.
	families map[string][]int32
	// unknownWeight is that of a word that no name has.
	unknownWeight float32
	// tables holds a *[]wordUse with a zero for each word.
	tables sync.Pool
}

type indexedName struct {
	// The name's words are nameWords[start:end], in the order of their numbers.
	start, end int32
	// weight is the sum of theirs.
	weight float32
	origin
}

// origin says what a name stands for, and where it comes from.
type origin struct {
	concept int32
	// source is the position of its lexicon.
	source                int32
	isPreferred, isSymbol bool
}

type indexedWord struct {
	text string
	// names hold the word. The lighter come first.
	names       []int32
	substitutes []similar
	// concepts counts those that have the word. The fewer, the greater its weight.
	concepts  int32
	weight    float32
	isSubtype bool
}

// similar is a word with its likeness to another, up to 1.
type similar struct {
	word     int32
	likeness float32
}

// maxWords is the most that a name or a phrase may have to be linked.
const maxWords = 32

func (x *index) wordsOf(n *indexedName) []int32 { return x.nameWords[n.start:n.end] }

// namesOf returns a concept's first names, once the index is finished.
func (x *index) namesOf(concept int32) []indexedName {
	compare := func(n indexedName, concept int32) int { return int(n.concept - concept) }
	start, _ := slices.BinarySearchFunc(x.names, concept, compare)
	names := x.names[start:min(start+2*namesCompared, len(x.names))]
	end, _ := slices.BinarySearchFunc(names, concept+1, compare)
	return names[:end]
}

func (x *index) add(name string, o origin) {
	start := len(x.nameWords)
	for piece := range pieces(name) {
		x.nameWords = append(x.nameWords, x.number(piece))
	}
	slices.Sort(x.nameWords[start:])
	end := start + len(slices.Compact(x.nameWords[start:]))
	if end == start || end-start > maxWords {
		end = start
	} else {
		x.names = append(x.names, indexedName{start: int32(start), end: int32(end), origin: o})
	}
	x.nameWords = x.nameWords[:end]
}

func (x *index) number(piece string) int32 {
	if number, known := x.numbers[piece]; known {
		return number
	}
	word := wordOf(piece)
	number, known := x.numbers[word]
	if !known {
		number, x.words = int32(len(x.words)), append(x.words, indexedWord{text: word, isSubtype: isSubtype(word)})
		if x.numbers[word] = number; len(word) >= familyLetters && !isSubtype(word) {
			x.families[word[:familyLetters]] = append(x.families[word[:familyLetters]], number)
		}
	}
	x.numbers[piece] = number
	return number
}

// finish weighs the words, and lists the names of each.
func (x *index) finish(concepts int) {
	slices.SortFunc(x.names, func(a, b indexedName) int { return cmp.Or(int(a.concept-b.concept), int(a.start-b.start)) })
	x.learnSubstitutes()
	// A small lexicon says little about which words are rare.
	rarity := func(having int32) float32 { return float32(math.Log1p(float64(max(concepts, 1000)) / float64(having))) }
	for i := range x.words {
		x.words[i].weight = rarity(max(x.words[i].concepts, 1))
	}
	x.unknownWeight = 0.7 * rarity(1)
	// Weights are positive, so they sort as their bits do.
	byWeight := make([]uint64, len(x.names))
	for i := range x.names {
		n := &x.names[i]
		for _, w := range x.wordsOf(n) {
			n.weight += x.words[w].weight
		}
		byWeight[i] = uint64(math.Float32bits(n.weight))<<32 | uint64(i)
	}
	slices.Sort(byWeight)
	for _, entry := range byWeight {
		for _, w := range x.wordsOf(&x.names[int32(entry)]) {
			x.words[w].names = append(x.words[w].names, int32(entry))
		}
	}
	x.tables.New = func() any { return new(make([]wordUse, len(x.words))) }
}

const (
	// Each name is compared with up to namesCompared other names of its concept.
	namesCompared  = 100
	maxSubstitutes = 8
)

// learnSubstitutes finds the words that can replace each other, as "renal" and
// "kidney" can: in several concepts they are all that differs between two names.
func (x *index) learnSubstitutes() {
	pairs := map[[2]int32]int32{}
	for start, end := 0, 0; start < len(x.names); start = end {
		for end < len(x.names) && x.names[end].concept == x.names[start].concept {
			end++
		}
		x.countConcept(x.names[start:end], pairs)
	}
	for pair, count := range pairs {
		a, b := &x.words[pair[0]], &x.words[pair[1]]
		share := float64(count) / float64(min(a.concepts, b.concepts)+2)
		likeness := min(derivedLikeness, float32(1.5*math.Sqrt(share)))
		if count > 1 && likeness > 0.15 && !a.isSubtype && !b.isSubtype {
			a.substitutes, b.substitutes = append(a.substitutes, similar{pair[1], likeness}), append(b.substitutes, similar{pair[0], likeness})
		}
	}
	for i := range x.words {
		w := &x.words[i]
		slices.SortFunc(w.substitutes, func(a, b similar) int { return cmp.Or(cmp.Compare(b.likeness, a.likeness), int(a.word-b.word)) })
		w.substitutes = w.substitutes[:min(len(w.substitutes), maxSubstitutes)]
	}
}

// countConcept counts, once each, the words of one concept's names and the pairs by which they differ.
func (x *index) countConcept(names []indexedName, pairs map[[2]int32]int32) {
	words, own := make([]int32, 0, 64), make([][2]int32, 0, 16)
	for i := range names {
		words = append(words, x.wordsOf(&names[i])...)
		for j := max(0, i-namesCompared); j < i; j++ {
			if pair, ok := soleDifference(x.wordsOf(&names[i]), x.wordsOf(&names[j])); ok {
				own = append(own, pair)
			}
		}
	}
	slices.Sort(words)
	for _, w := range slices.Compact(words) {
		x.words[w].concepts++
	}
	slices.SortFunc(own, func(a, b [2]int32) int { return slices.Compare(a[:], b[:]) })
	for _, pair := range slices.Compact(own) {
		pairs[pair]++
	}
}

// soleDifference returns the word that each of two sorted sets has alone, the lesser first, if each has one.
func soleDifference(a, b []int32) (pair [2]int32, ok bool) {
	if len(a) != len(b) {
		return pair, false
	}
	found := 0
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(a) > 0 && len(b) > 0 && a[0] == b[0]:
			a, b = a[1:], b[1:]
		case found == 2:
			return pair, false
		case len(b) == 0 || len(a) > 0 && a[0] < b[0]:
			pair[found], a, found = a[0], a[1:], found+1
		default:
			pair[found], b, found = b[0], b[1:], found+1
		}
	}
	return pair, found == 2
}
