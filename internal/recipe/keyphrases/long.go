package keyphrases

import "slices"

// limits bound a candidate.
type limits struct {
	// units counts its words and compounds if it has a link, and plainUnits if it has none.
	units, plainUnits, links uint8
	tokens                   int
	// anyLink makes a link of every function word.
	anyLink bool
}

// usualUnits is the length beyond which few phrases are keys.
const usualUnits = 5

const relativePronoun = "who"

var (
	version2Limits = limits{units: usualUnits, plainUnits: usualUnits, links: 2, tokens: 10}
	usualLimits    = limits{units: usualUnits, plainUnits: 8, links: 2, tokens: 12}
	// wideLimits are for what the text abbreviates, and for "men who have sex with men".
	wideLimits = limits{units: 9, plainUnits: 9, links: 4, tokens: 14, anyLink: true}
)

// limitsOf returns the limits of the candidates that start with the first of the tokens.
func (t *text) limitsOf(tokens []token) limits {
	switch {
	case t.isVersion2:
		return version2Limits
	case tokens[0].is(opensLongForm) || len(tokens) > 1 && tokens[1].spelling == relativePronoun:
		return wideLimits
	}
	return usualLimits
}

// isLongTerm reports whether a long run of words is surely one term: the text abbreviates it,
// it has been a key, it recurs and somewhere stands alone, or it is a whole noun chunk.
func (t *text) isLongTerm(c *candidate) bool {
	isKnown := c.short != none || c.corpus.Keys > 0
	switch {
	case t.isVersion2 || c.units < usualUnits-1:
		return false
	case c.links > 0:
		return isKnown && (c.units >= usualUnits || t.tokensOf(c)[1].spelling == relativePronoun)
	}
	recurs := c.count > 1 && c.whole > 0 && !mayBeClause(t.tokensOf(c))
	return c.units >= usualUnits && (isKnown || recurs) || c.units > usualUnits && t.isNounChunk(c)
}

// mayBeClause reports whether a word before the last ends as a verb or its plural subject would.
func mayBeClause(tokens []token) bool {
	return slices.ContainsFunc(tokens[:len(tokens)-1], func(t token) bool { return isPlural(t.word) || t.endsIn("ed") })
}

// isFragmentOfLongTerm reports whether a phrase hardly occurs but inside a long term,
// which may hold it twice, as "men who have sex with men" does.
func (t *text) isFragmentOfLongTerm(c, term *candidate) bool {
	return 8*c.count <= 9*term.count*timesIn(t.tokensOf(term), t.tokensOf(c))
}

// raiseLongTerms gives each long term the score of its best fragment, which then yields to it. Few keys
// are long, so the network alone would prefer "eye movement" to "rapid eye movement sleep behavior disorder".
func (t *text) raiseLongTerms(scores []float32) {
	for i, term := range t.kept {
		if !t.isLongTerm(term) {
			continue
		}
		for j, part := range t.kept {
			if scores[j] > scores[i] && t.isFragmentOfLongTerm(part, term) {
				scores[i] = scores[j]
			}
		}
	}
}
