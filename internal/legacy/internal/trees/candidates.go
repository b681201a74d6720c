package trees

import (
	"slices"

	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/recipe/ranking"
)

const (
	maxUnits = 5
	// earlyWords is how far into a text a phrase that occurs once is still considered.
	earlyWords = 1200
)

// candidate is a phrase with its variants, and what its occurrences have in common.
type candidate struct {
	hash uint64
	// pattern holds the classes of its units where it first occurs.
	pattern     [maxUnits]class
	units       uint8
	shape       shape
	occurrences []ranking.Occurrence
	// order is the number of candidates that occurred before it. It breaks ties.
	order int
	// Positions in words: of the first and last occurrence, and of the first whole one.
	first, last, firstWhole int32

	count  int32
	inZone [ranking.Zones]int32
	early  int32
	// sections counts the sections that hold it, and stretches has a bit for each sixteenth of the text.
	sections, lastSection int32
	stretches             uint16
	// These count the occurrences that no modifier precedes, that no noun follows, and both.
	leftWhole, rightWhole, whole int32
	// wholeInLead counts the whole occurrences in the title and abstract, and wholeEarly those among the earlyWords.
	wholeInLead, wholeEarly int32
	// These count occurrences by their form and their neighbours.
	nominal, capitalised, plural, definite, indefinite, afterPreposition, listed, introduced, subject, cited, beforeOf, explained int32

	// loose counts the occurrences whose first word may be no part of a term, and ofOwnWork those in a sentence about the paper.
	loose, ofOwnWork, wholeInTitle int32
	// firstInBody is its first position after the abstract.
	firstInBody int32
	// titleShares adds up, over its occurrences, the share of the passage's words that are in the title.
	titleShares float32

	// prefix and suffix are the candidates that lack its last and its first unit.
	prefix, suffix *candidate
	// extensions counts the candidates that are one unit longer, and
	// commonestExtension the occurrences of the commonest.
	extensions, commonestExtension int32
	// short is its abbreviation, and long what it abbreviates.
	short, long *candidate

	// These are set once it is scored: its features, and its log-odds of being a key.
	features []float32
	logOdds  float64
	// bag is a hash of its words in any order.
	bag uint64
}

// pool collects a text's candidates.
type pool struct {
	*text
	all    []*candidate
	byHash map[uint64]*candidate
	// occurred counts the candidates that have an occurrence.
	occurred int
}

// findCandidates returns those that are worth scoring.
func (t *text) findCandidates() (kept []*candidate) {
	if !ranking.HasProse(t.passages) {
		return nil
	}
	p := &pool{text: t, byHash: map[uint64]*candidate{}}
	for i, passage := range t.passages {
		p.addPassage(int32(i), cutUnits(passage.Tokens, t.words[i]))
	}
	for _, c := range p.all {
		for _, part := range []*candidate{c.prefix, c.suffix} {
			if part != nil {
				part.extensions++
				part.commonestExtension = max(part.commonestExtension, c.count)
			}
		}
		// Its later extensions are not counted yet, as they were not when the models were trained.
		if c.worthScoring() {
			kept = append(kept, c)
		}
	}
	return kept
}

func (c *candidate) worthScoring() bool {
	inText := c.count - c.inZone[ranking.InReferences]
	switch {
	case c.nominal == 0 || inText == 0:
		return false
	case c.units == 1 && 10*c.nominal < c.count: // one "thinning" among many a "thin"
		return false
	case c.units > 1 && c.count > 3 && c.rightWhole == 0 && 3*c.commonestExtension > 2*c.count: // "embryonic stem"
		return false
	case c.loose == c.count && c.count < 3:
		return false
	case c.inZone[ranking.InTitle]+c.inZone[ranking.InAbstract] > 0 || c.short != nil:
		return true
	case c.units == 1:
		return c.count >= 3
	}
	return c.count >= 2 || c.first < earlyWords && c.rightWhole > 0
}

// addPassage adds each run of units that could be a noun phrase or a part of one.
func (p *pool) addPassage(passage int32, units []unit) {
	// ending[n] is the candidate of n units that ends at this unit, and previous[n] at the one before.
	var ending, previous [maxUnits + 1]*candidate
	around := surroundingsOf(p.words[passage])
	for end := range units {
		previous, ending = ending, [maxUnits + 1]*candidate{}
		l, links, sum := noLetters(), 0, shape(0)
		if last := units[end].class; last == outside || last.joinsOnly() {
			continue
		}
		for start := end; start >= 0 && end-start < maxUnits; start-- {
			u, n := &units[start], end-start+1
			if u.class == link {
				links++
			}
			if u.class == outside || links > 1 {
				break
			}
			l, sum = u.then(l), sum|u.shape
			if u.class == link || u.class == possessive || isFormula(units[start:end+1]) || u.class == symbol && u.shape&number != 0 {
				continue
			}
			c := p.find(l.hash, units[start:end+1], sum)
			if c.count == 0 {
				c.prefix, c.suffix = previous[n-1], ending[n-1]
			}
			ending[n] = c
			p.record(c, passage, around, units, start, end)
		}
		p.findAbbreviation(passage, units[end].end, ending[1:])
	}
}

// isFormula reports whether a run of units has several symbols, or is one symbol.
func isFormula(units []unit) bool {
	symbols := 0
	for _, u := range units {
		if u.class == symbol {
			symbols++
		}
	}
	return symbols > 1 || symbols == len(units)
}

// find returns the candidate with a hash, and adds it if it is new.
func (p *pool) find(hash uint64, units []unit, sum shape) *candidate {
	if p.byHash[hash] == nil {
		c := &candidate{hash: hash, units: uint8(len(units)), shape: sum, lastSection: -1}
		for i, u := range units {
			c.pattern[i] = u.class
		}
		p.byHash[hash], p.all = c, append(p.all, c)
	}
	return p.byHash[hash]
}

// tokensOf returns a candidate's first occurrence.
func (t *text) tokensOf(c *candidate) doc.Sentence {
	o := c.occurrences[0]
	return t.passages[o.Passage].Tokens[o.Start:o.End]
}

// wordsOf returns the words of a candidate's first occurrence, without hyphens and "of".
func (t *text) wordsOf(c *candidate) []*word {
	o := c.occurrences[0]
	return slices.DeleteFunc(slices.Clone(t.words[o.Passage][o.Start:o.End]), func(w *word) bool {
		return featurize.IsHyphen(w.stem) || w.stem == "of" && o.End-o.Start > 1
	})
}
