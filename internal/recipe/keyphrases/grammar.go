package keyphrases

import (
	"slices"
	"strings"

	"keymill/internal/doc"
)

// A text of under shortText tokens has too few repeats to show which runs of
// words are terms, so it is tagged. Longer ones are not, for speed.
const shortText = 80

// ExtraLayers asks for the tags and chunks of a short text.
func (x *extractor) ExtraLayers(d *doc.Document) doc.Layers {
	length := 0
	for _, s := range d.Sentences {
		length += len(s)
	}
	return when(!x.isVersion2 && length < shortText, doc.Tags|doc.Chunks)
}

// isRuledOutByTags reports whether no occurrence of a phrase is tagged as a noun phrase.
// The tagger errs too, so a high score overrules it, and so do a long term and several words that recur or were a key.
func (t *text) isRuledOutByTags(phrase scored) bool {
	const sureScore = 0.25
	if phrase.logOdds > logOdds(sureScore) || t.isLongTerm(phrase.candidate) || (phrase.count > 1 || phrase.corpus.Keys > 0) && len(t.tokensOf(phrase.candidate)) > 1 {
		return false
	}
	return !slices.ContainsFunc(phrase.spans[:phrase.spanCount], func(s span) bool {
		e := t.excerpts[slices.IndexFunc(t.excerpts, func(e excerpt) bool { return int32(s.end) <= e.end })]
		return hasNounTags(t.tokens[s.start:s.end], t.passages[e.passage].Tokens)
	})
}

// hasNounTags reports whether some tokens of a passage end in a noun and hold no verb.
func hasNounTags(tokens []token, passage doc.Sentence) bool {
	for _, t := range tokens {
		tagged := passage[t.at]
		// A participle may be part of a term, as in "sliding window", and any verb part of a compound.
		isModifier := (tagged.Tag == "VBG" || tagged.Tag == "VBN") && !strings.HasSuffix(tagged.Chunk, "VP")
		if strings.HasPrefix(tagged.Tag, "VB") && !isModifier && !t.is(joinedLeft|joinedRight) {
			return false
		}
	}
	last := tokens[len(tokens)-1]
	tag := passage[last.at].Tag
	endsInSign := last.is(symbol) || last.shape&nonWord != 0 // "vitamin A", "poly(lactic acid)"
	return endsInSign || strings.HasPrefix(tag, "NN") || tag == "VBG" || tag == "CD" || tag == "FW"
}

// isNounChunk reports whether a candidate of a short text is all of a noun chunk but for a determiner.
func (t *text) isNounChunk(c *candidate) bool {
	o := t.occurrences[c.lastOccurrence]
	passage := t.passages[o.Passage].Tokens
	continues := func(i int32) bool { return int(i) < len(passage) && passage[i].Chunk == "I-NP" }
	for i := o.Start + 1; i < o.End; i++ {
		if !continues(i) {
			return false
		}
	}
	return t.length < shortText && !continues(o.End) && (!continues(o.Start) || c.leftWhole > 0)
}
