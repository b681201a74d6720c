package nlp

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"keymill/internal/doc"
)

// A line that is wider than longestWrappedLine is taken for a whole paragraph.
const longestWrappedLine = 200

// lineBreaks counts the line breaks in the gap between two tokens.
func lineBreaks(gap string) int {
	if gap == "" || gap == " " {
		return 0
	}
	n := 0
	for j, r := range gap {
		switch r {
		case '\n', '\f', '\u0085', '\u2028':
			n++
		case '\r':
			if !strings.HasPrefix(strings.TrimLeft(gap[j:min(j+3, len(gap))], "\r"), "\n") {
				n++
			}
		case '\u2029':
			n += 2
		}
	}
	return n
}

// A line is the tokens from first up to end.
type line struct {
	first, end int
	// width counts the characters of the plain spelling.
	width int
	// blankAfter is set when a blank line or the end of the text follows.
	blankAfter bool
}

func findLines(text string, tokens []doc.Token) []line {
	var lines []line
	var current line
	for i := 1; i <= len(tokens); i++ {
		current.width += utf8.RuneCountInString(tokens[i-1].Word)
		breaks := 2
		if i < len(tokens) {
			breaks = lineBreaks(text[tokens[i-1].End:tokens[i].Start])
		}
		if breaks > 0 {
			current.end, current.blankAfter = i, breaks > 1
			lines = append(lines, current)
			current = line{first: i}
		} else if tokens[i-1].End < tokens[i].Start {
			current.width++
		}
	}
	return lines
}

// wrapWidth returns the usual width of a full line of hard-wrapped text, or 0
// if the text has a paragraph a line. The evidence is lines that break off
// before a word in lower case.
func wrapWidth(tokens []doc.Token, lines []line) int {
	var widths []int
	inWrapped, all := 0, 0
	for _, l := range lines {
		all += l.width
		if !l.blankAfter && l.width <= longestWrappedLine && isLowerWord(tokens[l.end].Word) {
			widths = append(widths, l.width)
			inWrapped += l.width
		}
	}
	if len(widths) == 0 || inWrapped*10 < all {
		return 0
	}
	slices.Sort(widths)
	return widths[len(widths)*3/4]
}

// endsBlock reports whether l is a heading, an item or the last line of a paragraph.
func (l line) endsBlock(tokens []doc.Token, following line, wrap int) bool {
	words, next := tokens[l.first:l.end], tokens[l.end].Word
	switch {
	case next == "•":
		return true
	case isLowerWord(next):
		return l.width > longestWrappedLine && words[len(words)-1].Word == "."
	case connectives[words[len(words)-1].Word], strings.Contains(",.;:)]=", next):
		return false
	case wrap == 0, l.width > longestWrappedLine, isCapitalHeading(words), isCapitalHeading(tokens[following.first:following.end]):
		return true
	}
	// The next word would have fitted, with room to spare.
	return (l.width+utf8.RuneCountInString(next))*4 < wrap*3
}

func isCapitalHeading(words []doc.Token) bool {
	long := false
	for i := range words {
		if strings.ContainsFunc(words[i].Word, unicode.IsLower) {
			return false
		}
		long = long || len(words[i].Word) > 5 && consistsOf(words[i].Word, unicode.IsUpper)
	}
	return long && words[len(words)-1].Word != "."
}
