package encoder

import "keymill/internal/doc"

// A window holds at most maxWindow pieces. Longer ones add little context, and
// attention's cost for each piece grows with their length.
const minWindow, maxWindow = 8, 256

// maxWordPieces is how many of a token's pieces are read.
const maxWordPieces = 32

// word is a token as the encoder reads it.
type word struct {
	pieces         []int
	startsSentence bool
}

func (m *Model) split(sentences []doc.Sentence) []word {
	var words []word
	for _, s := range sentences {
		for i, t := range s {
			pieces := m.tokenizer.split(t.Word, i == 0 || s[i-1].End != t.Start)
			words = append(words, word{pieces[:min(len(pieces), maxWordPieces, m.Window-2)], i == 0})
		}
	}
	return words
}

// windows cuts words into runs of at most limit pieces. It cuts between
// sentences where it can, and as near as it can to equal lengths.
func windows(words []word, limit int) [][]word {
	left := 0
	for _, w := range words {
		left += len(w.pieces)
	}
	var runs [][]word
	for left > limit {
		ideal := left / ((left + limit - 1) / limit)
		// The first fit words have size pieces. The best cut so far is after cut words, with cutSize pieces.
		miss := func(size int) int { return max(size-ideal, ideal-size) }
		fit, size, cut, cutSize := 0, 0, 0, 0
		for size+len(words[fit].pieces) <= limit {
			fit, size = fit+1, size+len(words[fit].pieces)
			if words[fit].startsSentence && miss(size) < miss(cutSize) {
				cut, cutSize = fit, size
			}
		}
		if cut == 0 {
			cut, cutSize = fit, size
		}
		runs, words, left = append(runs, words[:cut]), words[cut:], left-cutSize
	}
	if len(words) > 0 {
		runs = append(runs, words)
	}
	return runs
}
