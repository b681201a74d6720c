package pdf

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"keymill/internal/format/pdf/layout"
)

// lineEndHyphen is how PDFium reports a hyphen that ends a line.
const lineEndHyphen = 2

// textPage reads the characters of one page. A call into WebAssembly is dear,
// so it asks for places and fonts only at the ends of each word. It keeps the
// first error, after which it returns zero values.
type textPage struct {
	pdfium pdfium.Pdfium
	page   references.FPDF_TEXTPAGE
	chars  []rune
	err    error
}

func readPage(instance pdfium.Pdfium, page requests.Page) ([]layout.Word, error) {
	loaded, err := instance.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return nil, err
	}
	p := textPage{pdfium: instance, page: loaded.TextPage}
	p.readChars()
	words := p.words()
	_, err = instance.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: p.page})
	p.ok(err)
	return words, p.err
}

func (p *textPage) ok(err error) bool {
	if p.err == nil {
		p.err = err
	}
	return p.err == nil
}

func (p *textPage) readChars() {
	count, err := p.pdfium.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: p.page})
	for i := 0; p.ok(err) && i < count.Count; i++ {
		char, err := p.pdfium.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: p.page, Index: i})
		if p.ok(err) {
			p.chars = append(p.chars, rune(char.Unicode))
		}
	}
}

func (p *textPage) words() []layout.Word {
	var words []layout.Word
	for start := 0; start < len(p.chars) && p.err == nil; {
		if unicode.IsSpace(p.chars[start]) {
			start++
			continue
		}
		end := start + 1
		for end < len(p.chars) && !unicode.IsSpace(p.chars[end]) && p.chars[end-1] != lineEndHyphen {
			end++
		}
		words = p.appendWord(words, start, end)
		start = end
	}
	return words
}

// appendWord cuts a word where its baseline changes, as it does at a superscript.
func (p *textPage) appendWord(words []layout.Word, start, end int) []layout.Word {
	for first := start; first < end; {
		word := p.style(first)
		last := end - 1
		// A superscript may have a comma after it.
		if !p.onBaseline(last, word) || last-first > 2 && unicode.IsPunct(p.chars[last]) && !p.onBaseline(last-1, word) {
			for last = first; last+1 < end && p.onBaseline(last+1, word); {
				last++
			}
		}
		word.Text, word.Glued, word.Right = spell(p.chars[first:last+1]), first > start, p.rightEdge(last, word.Turns)
		words = append(words, word)
		first = last + 1
	}
	return words
}

// style returns a word that has the place and font of one character.
func (p *textPage) style(index int) layout.Word {
	matrix, err := p.pdfium.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: p.page, Index: index})
	if err != nil { // a character that PDFium made up has none
		return layout.Word{}
	}
	size, err := p.pdfium.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: p.page, Index: index})
	if !p.ok(err) {
		return layout.Word{}
	}
	m := matrix.Matrix
	word := layout.Word{
		Size:  math.Round(10*math.Abs(size.FontSize)*math.Hypot(float64(m.C), float64(m.D))) / 10,
		Turns: turns(float64(m.A), float64(m.B)),
	}
	word.Left, word.Baseline = p.origin(index, word.Turns)
	if font, err := p.pdfium.FPDFText_GetFontInfo(&requests.FPDFText_GetFontInfo{TextPage: p.page, Index: index}); err == nil {
		word.Bold = isBold(font.FontName)
	}
	return word
}

func (p *textPage) onBaseline(index int, word layout.Word) bool {
	_, y := p.origin(index, word.Turns)
	return math.Abs(y-word.Baseline) <= word.Size/10
}

func (p *textPage) origin(index, turns int) (x, y float64) {
	origin, err := p.pdfium.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: p.page, Index: index})
	if !p.ok(err) {
		return 0, 0
	}
	return upright(origin.X, origin.Y, turns)
}

func (p *textPage) rightEdge(index, turns int) float64 {
	box, err := p.pdfium.FPDFText_GetCharBox(&requests.FPDFText_GetCharBox{TextPage: p.page, Index: index})
	if !p.ok(err) {
		return 0
	}
	a, _ := upright(box.Left, box.Top, turns)
	b, _ := upright(box.Right, box.Bottom, turns)
	return max(a, b)
}

// turns counts the quarter turns of text that runs along (dx, dy). It is
// layout.Askew for the likes of a diagonal watermark.
func turns(dx, dy float64) int {
	quarters := math.Atan2(dy, dx) / (math.Pi / 2)
	if math.Abs(quarters-math.Round(quarters)) > 0.1 {
		return layout.Askew
	}
	return (int(math.Round(quarters)) + 4) % 4
}

// upright turns a point of the page so that x runs along the text and y down it.
func upright(x, y float64, turns int) (float64, float64) {
	for range turns {
		x, y = y, -x
	}
	return x, -y
}

// isBold goes by the font's name, since the weight that PDFium gives is a guess.
func isBold(font string) bool {
	font = strings.ToLower(font)
	return strings.HasSuffix(font, ".b") || strings.HasSuffix(font, "-b") || strings.HasSuffix(font, ".bi") ||
		slices.ContainsFunc([]string{"bold", "black", "heavy", "demi", "-medi", "cmbx", "sfbx", "-bd", ".b+"}, func(mark string) bool { return strings.Contains(font, mark) })
}

// spell writes U+FFFD for a glyph whose font does not say what character it is.
func spell(chars []rune) string {
	var b strings.Builder
	for i := 0; i < len(chars); i++ {
		r := chars[i]
		switch {
		case r == lineEndHyphen:
			r = '-'
		case utf16.IsSurrogate(r) && i+1 < len(chars):
			r = utf16.DecodeRune(r, chars[i+1])
			i++
		case unicode.IsControl(r), unicode.Is(unicode.Co, r), r == 0xFFFE:
			r = unicode.ReplacementChar
		}
		b.WriteRune(r)
	}
	return b.String()
}
