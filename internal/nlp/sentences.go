package nlp

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"keymill/internal/doc"
)

// MaxSentence is the most tokens in a sentence. A longer stretch, usually a
// table or a list, is cut at a comma or semicolon if one is near.
const MaxSentence = 250

// A full stop does not end a sentence if it is in brackets of up to longestParenthesis tokens.
const longestParenthesis = 40

// MaxTokens is the most tokens that a document may have if it is annotated
// whole, as one that is trained on is. The Parts of a document have fewer.
const MaxTokens = 600_000

// ErrTooLong refuses a document of more than MaxTokens.
var ErrTooLong = fmt.Errorf("the text has more than the limit of %d words and marks for one labelled document: divide it", MaxTokens)

func isTooLong(d *doc.Document) bool {
	if len(d.Text) <= MaxTokens {
		return false
	}
	var tokens []doc.Token
	total := 0
	for _, part := range d.Parts() {
		tokens = scan(tokens[:0], part.Text, 0)
		if total += len(tokens); total > MaxTokens {
			return true
		}
	}
	return false
}

// Tokenize divides text into sentences of tokens, in time linear in its length.
func Tokenize(text string) []doc.Sentence { return tokenize(text, nil) }

// TokenizePhrase returns the tokens of Tokenize without dividing them into
// sentences. It reuses the memory of buffer.
func TokenizePhrase(buffer []doc.Token, text string) []doc.Token {
	return joinBrokenWords(text, scan(buffer[:0], text, 0), nil)
}

func tokenize(text string, sections []doc.Section) []doc.Sentence {
	var edges []int
	for _, s := range sections {
		edges = append(edges, s.Start, s.End)
	}
	edges = append(edges, len(text))

	tokens := make([]doc.Token, 0, min(len(text), doc.MaxPartBytes)/4+1)
	start := 0
	for _, end := range edges {
		tokens = scan(tokens, text[:end], start)
		start = end
	}
	tokens = joinBrokenWords(text, tokens, edges)

	var sentences []doc.Sentence
	start = 0
	for _, end := range blockEnds(text, tokens, sections, edges) {
		sentences = splitBlock(sentences, tokens[start:end])
		start = end
	}
	return sentences
}

// blockEnds lists the token positions at which the layout ends a sentence.
func blockEnds(text string, tokens []doc.Token, sections []doc.Section, edges []int) []int {
	var ends []int
	lines := findLines(text, tokens)
	wrap := wrapWidth(tokens, lines)
	for i, l := range lines {
		start, end := tokens[l.first].Start, tokens[l.end-1].End
		for len(sections) > 0 && sections[0].End < end {
			sections = sections[1:]
		}
		var in doc.Section
		if len(sections) > 0 && sections[0].Start <= start {
			in = sections[0]
		}
		isHeading := in.Heading != "" && text[start:end] == in.Heading
		if l.blankAfter || in.Kind != doc.Title && (isHeading || l.endsBlock(tokens, lines[i+1], wrap)) {
			ends = append(ends, l.end)
		}
	}
	for _, edge := range edges {
		i, _ := slices.BinarySearchFunc(tokens, edge, func(t doc.Token, edge int) int { return t.Start - edge })
		ends = append(ends, i)
	}
	slices.Sort(ends)
	return ends
}

// splitBlock appends the sentences of a heading or paragraph.
func splitBlock(sentences []doc.Sentence, block []doc.Token) []doc.Sentence {
	for len(block) > 0 {
		n := sentenceLength(block)
		sentences = append(sentences, block[:n:n])
		block = block[n:]
	}
	return sentences
}

// sentenceLength returns the number of tokens in the first sentence of block.
func sentenceLength(block []doc.Token) int {
	limit := min(len(block), MaxSentence)
	for i := 0; i < limit; i++ {
		word := block[i].Word
		if word == "(" || word == "[" {
			i += parenthesisLength(block[i:limit])
		} else if last := word[len(word)-1]; last == '.' || last == '?' || last == '!' || word == "。" {
			if end := closingMarksEnd(block[:limit], i+1); end < len(block) && endsSentence(block, i, end) {
				return end
			}
		}
	}
	if len(block) > MaxSentence {
		for i := MaxSentence; i > MaxSentence/2; i-- {
			if word := block[i-1].Word; word == "," || word == ";" {
				return i
			}
		}
	}
	return limit
}

// parenthesisLength returns how many tokens to pass over after the opening bracket
// tokens[0]: all but the last before the closing one, which may be a full stop.
func parenthesisLength(tokens []doc.Token) int {
	for i := 2; i < min(len(tokens), longestParenthesis); i++ {
		if word := tokens[i].Word; word == ")" || word == "]" {
			return i - 2
		}
	}
	return 0
}

// closingMarksEnd passes over the closing quotes, brackets and citation numbers that
// directly follow a full stop.
func closingMarksEnd(tokens []doc.Token, i int) int {
	for i < len(tokens) && tokens[i].Start == tokens[i-1].End && !startsWith(tokens[i].Word, unicode.IsLetter) {
		i++
	}
	return i
}

// endsSentence reports whether the mark that ends block[stop], with the
// closing marks up to end, closes the sentence that began at block[0].
func endsSentence(block []doc.Token, stop, end int) bool {
	word, last, next := block[stop].Word, &block[end-1], &block[end]
	switch {
	case word == "。":
		return true
	case isLowerWord(next.Word), strings.Contains(",;:)]", next.Word), strings.Contains(",;:", last.Word):
		return false
	case len(word) > 1: // an abbreviation or an ellipsis
		return !linkingAbbreviations[word] && (sentenceStarters[next.Word] || word == "etc." && startsWith(next.Word, unicode.IsUpper))
	case last.End == next.Start: // a name, or a lost space
		return sentenceStarters[next.Word]
	}
	return !isNumbering(block[:stop])
}

// isNumbering reports whether tokens are the number of a heading or an item.
func isNumbering(tokens []doc.Token) bool {
	return len(tokens) == 1 && consistsOf(tokens[0].Word, func(r rune) bool { return strings.ContainsRune("0123456789.IVX", r) })
}
