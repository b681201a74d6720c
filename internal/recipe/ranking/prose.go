package ranking

import (
	"unicode"

	"keymill/internal/featurize"
)

// HasProse is false of a text that has no keyphrases to give: one word, only
// formulas, or mostly another script than the Latin one that the models know.
func HasProse(passages []featurize.Passage) bool {
	const enoughWords = 1000
	words, latinBytes, otherBytes := 0, 0, 0
	for _, p := range passages {
		for i, t := range p.Tokens {
			latin, other := scripts(t.Word)
			otherBytes += other
			// Neither "sin(x)" nor "\alpha" is a word.
			call := i+1 < len(p.Tokens) && p.Tokens[i+1].Start == t.End && p.Tokens[i+1].Word == "("
			if latin >= 3 && !call && (i == 0 || p.Tokens[i-1].Word != `\`) {
				words, latinBytes = words+1, latinBytes+latin
			}
		}
		if words > enoughWords {
			break
		}
	}
	return words >= 2 && 2*latinBytes > otherBytes
}

// scripts counts a word's Latin letters, and the bytes of its other letters.
func scripts(word string) (latin, otherBytes int) {
	for _, r := range word {
		switch {
		case !unicode.IsLetter(r):
		case r <= unicode.MaxASCII || unicode.Is(unicode.Latin, r):
			latin++
		default:
			otherBytes += len(string(r))
		}
	}
	return latin, otherBytes
}
