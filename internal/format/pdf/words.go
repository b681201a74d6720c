package pdf

import (
	"math"
	"strings"
	"unicode"

	"keymill/internal/format/pdf/layout"
)

// narrowestSpace is the gap, in ems, from which two letters are in two words.
// PDFium misses the spaces of tightly set lines, which go down to 0.17.
const narrowestSpace = 0.14

func (p *pageReader) words() []layout.Word {
	words := make([]layout.Word, 0, len(p.chars)/5)
	for start := 0; start < len(p.chars) && p.err == nil; {
		if unicode.IsSpace(p.chars[start].r) {
			start++
			continue
		}
		end := start + 1
		for end < len(p.chars) && !unicode.IsSpace(p.chars[end].r) && p.chars[end-1].r != lineEndHyphen {
			end++
		}
		words = p.appendWords(words, p.chars[start:end])
		start = end
	}
	return words
}

// appendWords cuts what PDFium takes for one word where its baseline changes, as
// it does at a superscript, and at the spaces that PDFium missed.
func (p *pageReader) appendWords(words []layout.Word, chars []char) []layout.Word {
	for glued := false; len(chars) > 0; {
		f := p.font(chars[0].index)
		word := layout.Word{Size: f.size, Bold: f.bold, Turns: f.turns, Glued: glued}
		word.Left, word.Baseline = p.origin(chars[0], f.turns)
		for run := chars[:p.sameBaseline(chars, word)]; len(run) > 0; {
			n := p.beforeName(run[:beforeSpace(run, f)])
			word.Text = spell(run[:n])
			_, word.Right = run[n-1].extent(f.turns)
			words = append(words, word)
			if run, chars = run[n:], chars[n:]; len(run) > 0 {
				word.Glued, word.Bold = false, p.font(run[0].index).bold
				word.Left, _ = run[0].extent(f.turns)
			}
		}
		glued = true
	}
	return words
}

// sameBaseline counts the characters that open chars on the baseline of word.
func (p *pageReader) sameBaseline(chars []char, word layout.Word) int {
	onBaseline := func(i int) bool {
		_, y := p.origin(chars[i], word.Turns)
		return math.Abs(y-word.Baseline) <= word.Size/10
	}
	// Most words need a look at their end only. A superscript may have a comma after it.
	last := len(chars) - 1
	if last == 0 || onBaseline(last) && (last <= 2 || !unicode.IsPunct(chars[last].r) || onBaseline(last-1)) {
		return len(chars)
	}
	n := 1
	for n < len(chars) && onBaseline(n) {
		n++
	}
	return n
}

// beforeSpace counts the characters before the first gap that is a space. A
// heading whose letters are all spaced out has none.
func beforeSpace(chars []char, f font) int {
	usual := math.Inf(1)
	for i := 1; i < len(chars); i++ {
		_, end := chars[i-1].extent(f.turns)
		start, _ := chars[i].extent(f.turns)
		gap, before := (start-end)/f.size, chars[i-1].r
		if i == 1 && len(chars) > 2 {
			_, end = chars[1].extent(f.turns)
			start, _ = chars[2].extent(f.turns)
			usual = (start - end) / f.size
		}
		endsWord := unicode.IsLetter(before) || i > 2 && strings.ContainsRune(",;:.)", before) && unicode.IsLetter(chars[i-2].r)
		if gap >= narrowestSpace+max(0, min(usual, gap)) && endsWord && unicode.IsLetter(chars[i].r) {
			return i
		}
		usual = min(usual, gap)
	}
	return len(chars)
}

// beforeName counts the characters before a name in a font of its own, as in "An R
// package". PDFium loses a space that is set at the very end of a run of text.
func (p *pageReader) beforeName(chars []char) int {
	for i := 2; i < len(chars); i++ {
		if unicode.IsUpper(chars[i].r) && unicode.IsLower(chars[i-1].r) && unicode.IsLetter(chars[i-2].r) {
			if a, b := p.font(chars[i-1].index), p.font(chars[i].index); a.name != b.name && a.size == b.size {
				return i
			}
		}
	}
	return len(chars)
}

// spell writes U+FFFD for a glyph whose font does not say what character it is.
func spell(chars []char) string {
	var b strings.Builder
	b.Grow(len(chars))
	for _, c := range chars {
		switch {
		case c.r == lineEndHyphen:
			c.r = '-'
		case unicode.IsControl(c.r), c.r >= 0xE000 && c.r < firstStandIn && (unicode.Is(unicode.Co, c.r) || c.r == 0xFFFE):
			c.r = unicode.ReplacementChar
		}
		b.WriteRune(c.r)
	}
	return b.String()
}
