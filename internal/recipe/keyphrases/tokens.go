package keyphrases

import (
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/nlp"
)

// token is a word in its place. The hyphens of a compound are not tokens, so
// "multi-agent systems" and "multi agent system" are one candidate.
type token struct {
	*word
	// at is the position in the passage's own tokens.
	at    int32
	marks marks
}

// marks say what part a token can play in a candidate.
type marks uint8

const (
	// These join it to its neighbour in a compound: "real-time", "in vivo", "E. coli".
	joinedLeft marks = 1 << iota
	joinedRight
	// No candidate holds a barrier.
	barrier
	// A link can only stand inside a candidate.
	link
	// A symbol cannot carry a candidate: the "T" of "T cell", the "2" of "type 2 diabetes".
	symbol
	// opensLongForm is on the "support" of "support vector machine (SVM)".
	opensLongForm
)

func (t token) is(m marks) bool { return t.marks&m != 0 }

// appendTokens appends the tokens of a passage, without the full stop at its end.
func (v *vocabulary) appendTokens(tokens []token, s doc.Sentence) []token {
	if n := len(s) - 1; n > 0 && s[n].Word == "." {
		s = s[:n]
	}
	v.sentence = v.sentence[:0]
	for i := range s {
		v.sentence = append(v.sentence, v.word(s[i].Word))
	}
	passage := len(tokens)
	for i := 0; i < len(s); {
		first := len(tokens)
		tokens, i = v.appendCompound(tokens, s, i)
		compound := tokens[first:]
		marks := marksOf(compound, s)
		if compound[0].spelling == "et" && first > passage {
			barAuthor(tokens[passage:first])
		}
		for j := range compound {
			compound[j].marks = marks | when(j > 0, joinedLeft) | when(j+1 < len(compound), joinedRight)
		}
	}
	return tokens
}

// barAuthor bars the name that comes before "et al."
func barAuthor(before []token) {
	for i := len(before) - 1; i >= 0; i-- {
		if before[i].marks |= barrier; !before[i].is(joinedLeft) {
			return
		}
	}
}

// appendCompound appends the word at s[i] and all that is joined to it, and returns where that ends.
func (v *vocabulary) appendCompound(tokens []token, s doc.Sentence, i int) ([]token, int) {
	for {
		for end := nlp.CompoundEnd(s, i); i < end; i++ {
			if !featurize.IsHyphen(s[i].Word) || i+1 == end {
				tokens = append(tokens, token{word: v.sentence[i], at: int32(i)})
			}
		}
		last := tokens[len(tokens)-1]
		switch {
		case i == len(s) || last.shape&nonWord != 0 && last.spelling != ")":
			return tokens, i
		case s[i-1].End == s[i].Start && joins(v.sentence[i-1:], s[i:]):
			i++
		case !isCharge(s[i-1:]) && !isFixedPair(last.word, v.sentence[i]):
			return tokens, i
		}
	}
}

// joins reports whether words[0] is followed by a hyphen and another word, or by the slash of "TCP/IP" or "C57BL/6".
func joins(words []*word, after doc.Sentence) bool {
	w, hyphen := words[0], featurize.IsHyphen(after[0].Word)
	if len(after) < 2 || !hyphen && after[0].Word != "/" || w.spelling == ")" && !hyphen {
		return false
	}
	next, tight := words[2].shape, after[0].End == after[1].Start
	if !hyphen {
		isCode := func(s shape) bool { return s&acronym != 0 || s&(capitalised|substantial) == capitalised }
		return tight && isCode(w.shape) && next&nonWord == 0 && (isCode(next) || next&number != 0)
	}
	// A line may break after the hyphen, but "pre- and post-" is not one word.
	return next&nonWord == 0 && (tight || next&function == 0)
}

// isCharge reports whether the second token is the sign of "Ca2+" or "CD4+".
func isCharge(s doc.Sentence) bool {
	return s[1].Word == "+" && s[0].End == s[1].Start && (len(s) == 2 || s[1].End < s[2].Start || strings.Contains("-,.;)", s[2].Word))
}

func isFixedPair(first, second *word) bool {
	return second.shape&pairEnd != 0 && slices.Contains(fixedPairs, strings.ToLower(first.spelling+" "+second.spelling))
}

// marksOf classifies a word or a compound.
func marksOf(compound []token, s doc.Sentence) marks {
	first, last := compound[0], compound[len(compound)-1]
	var all shape
	for _, t := range compound {
		all |= t.shape
	}
	switch {
	case first.at > 0 && s[first.at-1].Word == `\`, last.stem == "n't":
		return barrier
	case len(compound) > 1:
		if all&substantial == 0 && all&(capitalised|hasDigit) != capitalised|hasDigit { // "k-ε" but not "3-D"
			return when(all&hasDigit != 0, barrier) | symbol
		}
		return 0
	case first.spelling == "A" && first.at > 0: // "vitamin A"
		return symbol
	case all&linking != 0, first.spelling == "'s", first.spelling == "&":
		return link
	case all&(function|nonWord) != 0:
		return barrier
	case all&numbered != 0 && int(last.at)+1 < len(s) && s[last.at+1].Word[0]-'0' < 10:
		return barrier
	case all&substantial == 0 || all&roman != 0:
		return symbol
	}
	return 0
}
