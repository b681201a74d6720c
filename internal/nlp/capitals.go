package nlp

import (
	"slices"
	"strings"
	"unicode"

	"keymill/internal/doc"
)

// undoCapitals respells the sentences that are set in capitals, as many titles
// are, whose every word would pass for an acronym. A word is spelled as the
// other sentences have it, or else in lower case.
func undoCapitals(sentences []doc.Sentence) {
	if !slices.ContainsFunc(sentences, inCapitals) {
		return
	}
	spellings := ownSpellings(sentences)
	for _, s := range sentences {
		if !inCapitals(s) {
			continue
		}
		for i := range s {
			lower := strings.ToLower(s[i].Word)
			switch own := spellings[lower]; {
			case lower != "a" && len(lower) == 1, strings.ContainsFunc(lower, unicode.IsDigit): // "T cell", "H2O"
			case own == "" || capitalConnectives[s[i].Word]:
				s[i].Word = lower
			default:
				s[i].Word = own
			}
		}
	}
}

// inCapitals is false of a list of acronyms, which has no connective.
func inCapitals(s doc.Sentence) bool {
	long, connective := false, false
	for i := range s {
		word := s[i].Word
		if strings.ContainsFunc(word, func(r rune) bool { return 'a' <= r && r <= 'z' }) {
			return false
		}
		long, connective = long || len(word) > 4 && consistsOf(word, unicode.IsUpper), connective || capitalConnectives[word]
	}
	return long && connective
}

// ownSpellings maps words in lower case to a spelling that owes nothing to its
// place. Lower case wins over any other.
func ownSpellings(sentences []doc.Sentence) map[string]string {
	spellings := map[string]string{}
	for _, s := range sentences {
		isRunning := slices.ContainsFunc(s, func(t doc.Token) bool { return isLowerWord(t.Word) })
		for i := 1; i < len(s); i++ {
			isDefined := s[i-1].Word == "(" && i+1 < len(s) && s[i+1].Word == ")"
			if lower := strings.ToLower(s[i].Word); (isRunning || isDefined) && spellings[lower] != lower {
				spellings[lower] = s[i].Word
			}
		}
	}
	return spellings
}
