package lexicon

import (
	"math"
	"slices"
)

// How much a word counts for another that it does not equal.
const (
	// derivedLikeness is for "ischemic" and "ischemia", and is the most for a substitute.
	derivedLikeness  = 0.85
	misspeltLikeness = 0.9
)

const (
	// Shorter words are not taken as misspelt, since one letter often makes another word of them.
	shortestMisspelt = 7
	// maxRelatives and maxCandidates bound the words and the names that are tried for one word.
	maxRelatives, maxCandidates = 500, 5000
)

// queryWord is a word of a phrase, with the index's words that are like it.
type queryWord struct {
	weight    float32
	isSubtype bool
	similar   []similar
	// names counts those that hold a similar word.
	names int
	// covers is the most of a name's weight that the word can cover.
	covers float32
}

// wordUse says which word of the query a word of the index stands for, and how well.
type wordUse struct {
	queryWord int32
	likeness  float32
}

// readings returns a phrase's words. If some of them make a known word when
// joined, as in "thrombo-embolism", it returns that reading too.
func (x *index) readings(phrase string) [][]string {
	var apart, joined []string
	last := ""
	for piece := range pieces(phrase) {
		if number, known := x.numbers[piece]; known {
			apart = append(apart, x.words[number].text)
		} else {
			apart = append(apart, wordOf(piece))
		}
		if whole, known := x.numbers[last+piece]; known && last != "" && !isSubtype(piece) {
			joined[len(joined)-1], last = x.words[whole].text, ""
		} else {
			joined, last = append(joined, apart[len(apart)-1]), piece
		}
		if len(apart) > maxWords {
			return nil
		}
	}
	if len(joined) < len(apart) {
		return [][]string{apart, joined}
	}
	return [][]string{apart}
}

func (x *index) queryWord(word string) queryWord {
	q := queryWord{weight: x.unknownWeight, isSubtype: isSubtype(word)}
	number, known := x.numbers[word]
	if known {
		q.weight, q.similar = x.words[number].weight, append([]similar{{number, 1}}, x.words[number].substitutes...)
	}
	family := x.families[word[:min(len(word), familyLetters)]]
	for _, relative := range family[:min(len(family), maxRelatives)] {
		if other := x.words[relative].text; other != word {
			if l := likeness(word, other, !known); l > 0 {
				q.similar = append(q.similar, similar{relative, l})
			}
		}
	}
	for _, s := range q.similar {
		q.names, q.covers = q.names+len(x.words[s.word].names), max(q.covers, s.likeness*x.words[s.word].weight)
	}
	return q
}

// query is one reading of a phrase.
type query struct {
	// words start with the rarest.
	words  []queryWord
	weight float32
	// uses has an entry for each word of the index.
	uses []wordUse
}

// eachQuery visits the readings of a phrase.
func (x *index) eachQuery(phrase string, visit func(*query)) {
	table := x.tables.Get().(*[]wordUse)
	for _, words := range x.readings(phrase) {
		q := &query{uses: *table}
		slices.Sort(words)
		for _, word := range slices.Compact(words) {
			q.words = append(q.words, x.queryWord(word))
		}
		slices.SortStableFunc(q.words, func(a, b queryWord) int { return a.names - b.names })
		for i, word := range q.words {
			q.weight += word.weight
			for _, w := range word.similar {
				if w.likeness > q.uses[w.word].likeness {
					q.uses[w.word] = wordUse{int32(i), w.likeness}
				}
			}
		}
		visit(q)
		for _, word := range q.words {
			for _, w := range word.similar {
				q.uses[w.word] = wordUse{}
			}
		}
	}
	x.tables.Put(table)
}

// hit is a name that is like a phrase.
type hit struct {
	*indexedName
	// score is the geometric mean of ofName and the same share of the phrase.
	score float32
	// ofName is the share of the name's weight that the phrase covers.
	ofName float32
}

// rivalMargin is how far below the best score a name may still turn out right.
const rivalMargin = 0.25

// near returns the usable names with the best scores, of least or more. If some
// have exactly the phrase's words, it returns only those. It looks names up by one word
// at a time, the rarest first. It skips a name that the remaining words cannot
// bring up to least: if that name is good, an earlier word has found it.
func (x *index) near(q *query, least float32, usable func(hit) bool) (hits []hit) {
	for i, word := range q.words {
		var laterWeight, laterCovers float32
		for _, later := range q.words[i+1:] {
			laterWeight, laterCovers = laterWeight+later.weight, laterCovers+later.covers
		}
		for _, w := range word.similar {
			ofQuery, covers := (laterWeight+w.likeness*word.weight)/q.weight, laterCovers+w.likeness*x.words[w.word].weight
			names := x.words[w.word].names
			for _, name := range names[:min(len(names), maxCandidates)] {
				const rounding = 1e-3
				if best := ofQuery * min(1, covers/x.names[name].weight); best+rounding < least*least {
					break
				}
				h := x.compare(q, &x.names[name])
				if h.score < least || !usable(h) {
					continue
				}
				if hits, least = append(hits, h), max(least, h.score-rivalMargin); h.score == 1 {
					least = 1
				}
			}
		}
	}
	return slices.DeleteFunc(hits, func(h hit) bool { return h.score < least })
}

// compare gives the score 0 to "hepatitis B" for "hepatitis C", and where the
// two share nothing but subtypes, such as "2".
func (x *index) compare(q *query, n *indexedName) hit {
	var covered [maxWords]struct{ likeness, weight float32 }
	nameHasOtherSubtype := false
	for _, w := range x.wordsOf(n) {
		if use := q.uses[w]; use.likeness > covered[use.queryWord].likeness {
			covered[use.queryWord].likeness, covered[use.queryWord].weight = use.likeness, x.words[w].weight
		} else if use.likeness == 0 && x.words[w].isSubtype {
			nameHasOtherSubtype = true
		}
	}
	var ofQuery, ofName float32
	sharesWord := false
	for i := range q.words {
		word, c := &q.words[i], covered[i]
		if c.likeness == 0 && word.isSubtype && nameHasOtherSubtype {
			return hit{indexedName: n}
		}
		ofQuery, ofName = ofQuery+float32(c.likeness*word.weight), ofName+float32(c.likeness*c.weight)
		sharesWord = sharesWord || c.likeness > 0 && !word.isSubtype
	}
	if score := geometricMean(ofQuery/q.weight, ofName/n.weight); sharesWord || score == 1 {
		return hit{n, score, ofName / n.weight}
	}
	return hit{indexedName: n}
}

// geometricMean is rounded to the four places that a record gives.
func geometricMean(a, b float32) float32 {
	return float32(math.Floor(float64(1e4*math.Sqrt(float64(a*b)))+0.5) / 1e4)
}
