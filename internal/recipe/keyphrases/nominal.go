package keyphrases

import (
	"slices"
	"strings"

	"keymill/internal/recipe/ranking"
)

// Keys are matched by their stems, so the network learns that "perform" is as
// good as "performance". These rules keep verbs, adverbs and adjectives off the list.

// nounScore says how likely a spelling is to be a noun, by how often it ends a training key.
type nounScore uint8

const (
	unchecked nounScore = iota
	// A noun, or a word too rare to judge.
	mayEndKey
	// Next to no key ends in it, though its stem is common in keys: "perform", but also "electron".
	seldomEndsKey
	// It seldom ends a key, and has the ending of another part of speech: "anonymously", "neural".
	neverEndsKey
)

var (
	otherEndings = strings.Fields("ly ed ing al ic ous ive ent ant ar ble ful ary ate ize ise")
	determiners  = strings.Fields("a an the this that these those its their our")
)

func (c counts) nounScoreOf(w *word) nounScore {
	const enoughKeys, negligible = 8, 200
	keys := c.of(asWord, w.hash).Keys
	switch {
	case keys < enoughKeys || w.shape&(acronym|substantial) != substantial || c.of(asEnding, w.singularHash()).Keys > min(2, keys/negligible):
		return mayEndKey
	case slices.ContainsFunc(otherEndings, w.endsIn):
		return neverEndsKey
	}
	return seldomEndsKey
}

// isNominal reports whether an occurrence ends in a noun. A doubtful word counts
// as one unless an object or more of a phrase follows it.
func (d *describer) isNominal(o ranking.Occurrence) bool {
	tokens := d.passages[o.Passage].Tokens
	last := d.word(tokens[o.End-1].Word)
	if last.nounScore == unchecked {
		last.nounScore = d.counts.nounScoreOf(last)
	}
	if last.nounScore == seldomEndsKey && int(o.End) < len(tokens) {
		next := d.word(tokens[o.End].Word)
		return next.shape&(function|nonWord) != 0 && !slices.Contains(determiners, next.spelling)
	}
	return last.nounScore != neverEndsKey
}

// isNounPhrase reports whether a candidate ends in a noun somewhere, and holds no verb.
func (d *describer) isNounPhrase(c *candidate) bool {
	at := c.lastOccurrence
	for at != none && !d.isNominal(d.occurrences[at].Occurrence) {
		at = d.occurrences[at].previous
	}
	return at != none && !d.isClause(c)
}

// isClause is true of "coating limits signal drift". A word in -s that another
// follows is a verb or its subject, but in terms that are known or that recur,
// such as "least squares method".
func (d *describer) isClause(c *candidate) bool {
	if c.count > 1 || c.corpus.Documents+c.corpus.Keys > 0 {
		return false
	}
	tokens := d.tokensOf(c)
	for i, t := range tokens[:len(tokens)-1] {
		isLowerCase := t.shape&acronym == 0 && (t.shape&capitalised == 0 || t.at == 0)
		if isLowerCase && isPlural(t.word) && !t.is(^opensLongForm) && !tokens[i+1].is(link) && !slices.ContainsFunc(singularEndings, t.endsIn) {
			return true
		}
	}
	return false
}

var singularEndings = strings.Fields("ics us is as")

// looksLikeTerm reports whether a candidate somewhere stands alone, or is a name,
// or has several words that recur together, here or in the training corpus.
func (t *text) looksLikeTerm(c *candidate) bool {
	tokens := t.tokensOf(c)
	return c.whole > 0 || tokens[0].asName > 0 || len(tokens) > 1 && (c.count > 1 || c.corpus.Documents+c.corpus.Keys > 0)
}
