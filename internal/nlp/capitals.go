package nlp

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"keymill/internal/doc"
)

// respellCapitals changes the words of sentences that are all in capitals, as many
// titles are. Otherwise every word would look like an acronym. A word gets the
// spelling that it has in the other sentences, or else lower case.
func respellCapitals(sentences []doc.Sentence) {
	var capitals []doc.Sentence
	spellings := map[string]string{}
	for _, s := range sentences {
		if inCapitals(s) {
			capitals = append(capitals, s)
			for _, t := range s {
				spellings[strings.ToLower(t.Word)] = ""
			}
		}
	}
	if capitals == nil {
		return
	}
	findSpellings(spellings, sentences)
	for _, s := range capitals {
		for i := range s {
			lower := strings.ToLower(s[i].Word)
			switch own := spellings[lower]; {
			case lower != "a" && len(lower) == 1, strings.ContainsFunc(lower, unicode.IsDigit): // "T cell", "H2O"
			case strings.ContainsFunc(s[i].Word, unicode.IsLower), strings.ContainsAny(lower, "&.") && len(lower) < 5: // "pH", "R&D", "E."
			case own == "" || capitalConnectives[s[i].Word]:
				s[i].Word = lower
			default:
				s[i].Word = own
			}
		}
	}
}

// inCapitals reports whether a sentence is words in capitals, perhaps with a few
// such as "pH" among them. A list of acronyms has no connective and few long words.
func inCapitals(s doc.Sentence) bool {
	words, longest, connective := 0, 0, false
	for i := range s {
		switch word := s[i].Word; {
		case consistsOf(word, unicode.IsUpper):
			if len(word) > 3 && strings.ContainsAny(word, "AEIOUY") {
				words, longest = words+1, max(longest, len(word))
			}
			connective = connective || capitalConnectives[word]
		case len(word) > 2 && isLowerWord(word[1:]), englishWords[word]:
			return false
		}
	}
	return longest > 4 && connective || longest > 5 && words > 1
}

// findSpellings sets each of the map's words, which are in lower case, to its
// spelling in the middle of an ordinary sentence. Lower case wins over any other.
func findSpellings(spellings map[string]string, sentences []doc.Sentence) {
	// Few words are wanted, so most are skipped by their first letter and their length.
	var wanted [utf8.RuneSelf]uint64
	for word := range spellings {
		wanted[word[0]%utf8.RuneSelf|' '] |= 1 << (len(word) % 64)
	}
	for _, s := range sentences {
		isProse := slices.ContainsFunc(s, func(t doc.Token) bool { return isLowerWord(t.Word) }) && !inCapitals(s)
		for i := 1; i < len(s); i++ {
			word := s[i].Word
			if isASCII(word) && wanted[word[0]|' ']&(1<<(len(word)%64)) == 0 {
				continue
			}
			lower, isDefined := strings.ToLower(word), s[i-1].Word == "(" && i+1 < len(s) && s[i+1].Word == ")"
			if old, ok := spellings[lower]; ok && old != lower && (isProse || isDefined) {
				spellings[lower] = word
			}
		}
	}
}
