package layout

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// line is the words on one baseline of one column.
type line struct {
	text                  string
	page                  int
	left, right, baseline float64
	size                  float64 // of most of its text
	bold                  bool    // nearly all of it
	opensRaised           bool    // as a footnote does
	marks                 int     // bytes of superscript at its end
	mostlyBold            bool
	opensBold             bool
	unknown               int // glyphs that stand for no known character
}

// footnoteMarks returns the superscript that ends l, unless it is an ion's charge.
func (l line) footnoteMarks() string {
	if strings.HasSuffix(l.text, "+") || strings.HasSuffix(l.text, "−") {
		return ""
	}
	return l.text[len(l.text)-l.marks:]
}

const (
	wideSpace   = 0.9 // ems; may be the gutter between columns
	widestSpace = 3.0 // ems; no line has a wider one
)

// findLines cuts a page's words at every wide space, and then undoes the cuts
// that are not at a column's edge, since justified text has wide spaces too.
func findLines(words []Word, turns, page int) []line {
	words = slices.DeleteFunc(words, func(w Word) bool { return w.Turns != turns || !(w.Size >= 1) })
	var pieces [][]Word
	for start, i := 0, 1; i <= len(words); i++ {
		if i == len(words) || !isNextWord(words[i-1], words[i], wideSpace) {
			pieces, start = append(pieces, words[start:i:i]), i
		}
	}
	pieces = dropLineNumbers(pieces)
	edges := columnEdges(pieces)
	var lines []line
	var current []Word
	for _, piece := range pieces {
		if len(current) > 0 && !continuesLine(current, piece[0], edges) {
			lines, current = append(lines, newLine(current, page)), nil
		}
		current = append(current, piece...)
	}
	if len(current) > 0 {
		lines = append(lines, newLine(current, page))
	}
	return lines
}

func isNextWord(a, b Word, maxSpace float64) bool {
	em := max(a.Size, b.Size)
	return math.Abs(a.Baseline-b.Baseline) < 0.7*em && b.Left > a.Left-em && b.Left-a.Right < maxSpace*em
}

// continuesLine reports whether the wide space before next is within a line, and not between columns.
func continuesLine(current []Word, next Word, edges []float64) bool {
	last := current[len(current)-1]
	if !isNextWord(last, next, widestSpace) {
		return false
	}
	isLabel := len(current) == 1 && len(last.Text) <= 5 && strings.ContainsAny(last.Text, "0123456789•IVX")
	return isLabel || !slices.ContainsFunc(edges, func(x float64) bool { return last.Right < x && x <= next.Left+1 })
}

// columnEdges returns the places where many lines of text begin.
func columnEdges(pieces [][]Word) []float64 {
	var edges []float64
	starts := map[float64]int{}
	for _, piece := range pieces {
		if x := math.Round(piece[0].Left); len(piece) >= 3 {
			if starts[x]++; starts[x] == 4 {
				edges = append(edges, x)
			}
		}
	}
	return edges
}

// dropLineNumbers removes the numbers down a manuscript's margin.
func dropLineNumbers(pieces [][]Word) [][]Word {
	place := func(piece []Word) (int, bool) {
		return int(piece[0].Right / 8), len(piece) == 1 && strings.Trim(piece[0].Text, "0123456789") == ""
	}
	stacked := map[int]int{}
	for _, piece := range pieces {
		if x, isNumber := place(piece); isNumber {
			stacked[x]++
		}
	}
	return slices.DeleteFunc(pieces, func(piece []Word) bool {
		x, isNumber := place(piece)
		return isNumber && stacked[x-1]+stacked[x]+stacked[x+1] >= 12
	})
}

func newLine(words []Word, page int) line {
	l := line{page: page, left: words[0].Left, right: words[len(words)-1].Right, opensBold: words[0].Bold}
	l.size = commonest(words, func(w Word) (float64, int) { return w.Size, len(w.Text) })
	l.baseline = words[max(0, slices.IndexFunc(words, func(w Word) bool { return w.Size == l.size }))].Baseline
	var text strings.Builder
	bold := 0
	for i, w := range words {
		if w.Bold {
			bold += len(w.Text) + 1
		}
		raised := w.Size < 0.9*l.size && w.Baseline < l.baseline-0.15*l.size
		before := text.Len()
		switch {
		case i > 0 && raised && isCitation(words[i-1].Text, w.Text):
			text.WriteString(" [" + w.Text + "]")
		case i > 0 && isIndex(words[i-1], w):
			text.WriteString("_" + w.Text)
		case i == 0, w.Glued, w.Left-words[i-1].Right < 0.1*l.size && w.Baseline != words[i-1].Baseline:
			text.WriteString(w.Text)
		default:
			text.WriteString(" " + w.Text)
		}
		if l.marks += text.Len() - before; !raised {
			l.marks = 0
		}
		l.opensRaised = l.opensRaised || i == 0 && raised
	}
	l.bold, l.mostlyBold = 10*bold >= 9*text.Len(), 2*bold > text.Len()
	l.unknown = strings.Count(text.String(), "\uFFFD")
	l.text = withoutUnknownGlyphs(text.String())
	l.marks = len(l.text) - len(withoutUnknownGlyphs(text.String()[:text.Len()-l.marks]))
	return l
}

// isIndex is true of the subscript or superscript of a variable. Without a mark between them,
// "q" and "vol" would pass for a word.
func isIndex(variable, w Word) bool {
	name := strings.TrimLeft(variable.Text, "([")
	return len(name) == 1 && startsLower(name) && startsLower(w.Text) && w.Size < 0.9*variable.Size &&
		math.Abs(w.Baseline-variable.Baseline) > 0.08*variable.Size && w.Left-variable.Right < 0.15*variable.Size
}

func withoutUnknownGlyphs(s string) string {
	return strings.TrimSpace(strings.ReplaceAll(s, "\uFFFD", " "))
}

// isCitation reports whether a superscript is a citation, and not an exponent as in cm² or 10³.
func isCitation(word, superscript string) bool {
	if strings.Trim(superscript, "0123456789,–-") != "" || !unicode.IsDigit(rune(superscript[0])) {
		return false
	}
	last, _ := utf8.DecodeLastRuneInString(word)
	return strings.ContainsRune(".,;:)", last) || unicode.IsLetter(last) && countLetters(word) > 3
}
