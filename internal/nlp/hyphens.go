package nlp

import (
	"strings"
	"unicode/utf8"

	"keymill/internal/doc"
)

// joinBrokenWords makes one token of each word that was hyphenated only to fit
// a line. No word is joined across one of edges, which are in order.
func joinBrokenWords(text string, tokens []doc.Token, edges []int) []doc.Token {
	var breaks []int
	for i := 1; i+1 < len(tokens); i++ {
		if tokens[i].Word != "-" {
			continue
		}
		for len(edges) > 0 && edges[0] <= tokens[i-1].Start {
			edges = edges[1:]
		}
		if (len(edges) == 0 || edges[0] > tokens[i+1].Start) && isLineBreakHyphen(text, tokens[i-1:i+2]) {
			breaks = append(breaks, i)
		}
	}
	if len(breaks) == 0 {
		return tokens
	}
	seen := countUsage(tokens, breaks)
	out, from := tokens[:0], 0
	for _, i := range breaks {
		if i-1 < from || !seen.FavoursJoining(tokens[i-1].Word, tokens[i+1].Word) {
			continue
		}
		joined := tokens[i-1]
		joined.End, joined.Word = tokens[i+1].End, joined.Word+tokens[i+1].Word
		out = append(append(out, tokens[from:i-1]...), joined)
		from = i + 2
	}
	return append(out, tokens[from:]...)
}

// isLineBreakHyphen reports whether three tokens could be one word broken over
// two lines. Parts with digits, Greek letters or inner capitals are not.
func isLineBreakHyphen(text string, t []doc.Token) bool {
	if t[0].End != t[1].Start || t[1].End == t[2].Start {
		return false
	}
	if next, ok := nextLine(text, t[1].End); !ok || next != t[2].Start {
		return false
	}
	_, first := utf8.DecodeRuneInString(t[0].Word)
	return len(t[0].Word) > first && isLowerWord(t[0].Word[first:]) && isLowerWord(t[2].Word)
}

// Usage counts a document's words and hyphenated pairs, in lower case.
type Usage map[string]int

// countUsage counts what the document writes away from the hyphens at breaks.
func countUsage(tokens []doc.Token, breaks []int) Usage {
	seen := Usage{}
	for i := range tokens {
		if len(breaks) > 0 && i >= breaks[0]-1 {
			if i > breaks[0] {
				breaks = breaks[1:]
			}
			continue
		}
		word := tokens[i].Word
		if word == "-" && i > 0 && i+1 < len(tokens) {
			word = tokens[i-1].Word + "-" + tokens[i+1].Word
		}
		seen[strings.ToLower(word)]++
	}
	return seen
}

// FavoursJoining reports whether a word that is broken over two lines loses its
// hyphen. It follows the document's own spelling where it has one.
func (u Usage) FavoursJoining(head, tail string) bool {
	head = strings.ToLower(head)
	if joined, hyphenated := u[head+tail], u[head+"-"+tail]; joined+hyphenated > 0 {
		return joined >= hyphenated
	}
	bothWords := len(head) > 3 && len(tail) > 3 && u[head] > 0 && u[tail] > 0
	return !bothWords && !compoundHeads[head] && !compoundTails[tail]
}
