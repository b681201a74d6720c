package pdf

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/tetratelabs/wazero/api"

	"keymill/internal/format/pdf/layout"
)

// lineEndHyphen is how PDFium reports a hyphen that ends a line.
const lineEndHyphen = 2

// char is a character of a page. A space has no box.
type char struct {
	r     rune
	index uint32
	// The box reaches from its origin to where the next character would start.
	left, top, right, bottom float32
}

// font is how a run of characters is drawn.
type font struct {
	name  string
	size  float64
	bold  bool
	turns int
}

// pageReader reads pages' characters, and groups them into words.
type pageReader struct {
	*instance
	scratch uint32
	results []byte // a view of scratch

	loadPage, closePage, loadText, closeText, countChars api.Function
	getUnicode, isUnmapped, getBox, getOrigin            api.Function
	getObject, getMatrix, getFontSize, getFontName       api.Function

	text  uint32 // the open text page
	chars []char
	// lastFont is that of the text object lastObject.
	lastFont   font
	lastObject uint32
	unnamed    unnamedGlyphs
}

func newPageReader(in *instance, scratch uint32) *pageReader {
	f := in.function
	return &pageReader{
		instance: in, scratch: scratch, results: in.bytes(scratch, scratchBytes), unnamed: unnamedGlyphs{},
		loadPage: f("FPDF_LoadPage"), closePage: f("FPDF_ClosePage"),
		loadText: f("FPDFText_LoadPage"), closeText: f("FPDFText_ClosePage"), countChars: f("FPDFText_CountChars"),
		getUnicode: f("FPDFText_GetUnicode"), isUnmapped: f("FPDFText_HasUnicodeMapError"),
		getBox: f("FPDFText_GetLooseCharBox"), getOrigin: f("FPDFText_GetCharOrigin"),
		getObject: f("FPDFText_GetTextObject"), getMatrix: f("FPDFText_GetMatrix"),
		getFontSize: f("FPDFText_GetFontSize"), getFontName: f("FPDFText_GetFontInfo"),
	}
}

func (p *pageReader) read(document, index uint32) (words []layout.Word, ok bool) {
	page := p.call(p.loadPage, document, index)
	if page == 0 {
		return nil, false
	}
	if p.text, p.lastObject = p.call(p.loadText, page), 0; p.text == 0 {
		return nil, false
	}
	p.readChars()
	p.chars = composeAccents(p.chars)
	words = p.words()
	p.call(p.closeText, p.text)
	p.call(p.closePage, page)
	return words, p.err == nil
}

func (p *pageReader) readChars() {
	p.chars = p.chars[:0]
	for i := range uint32(max(0, int32(p.call(p.countChars, p.text)))) {
		c := char{r: rune(p.call(p.getUnicode, p.text, i)), index: i}
		if unicode.IsControl(c.r) && p.call(p.isUnmapped, p.text, i) == 1 {
			c.r = p.unnamed.standIn(p.font(i).name, c.r)
		}
		if !unicode.IsSpace(c.r) && p.call(p.getBox, p.text, i, p.scratch) != 0 {
			c.left, c.top, c.right, c.bottom = p.float32(0), p.float32(1), p.float32(2), p.float32(3)
		}
		if last := len(p.chars) - 1; last >= 0 && utf16.IsSurrogate(c.r) && utf16.IsSurrogate(p.chars[last].r) {
			p.chars[last].r = utf16.DecodeRune(p.chars[last].r, c.r)
		} else {
			p.chars = append(p.chars, c)
		}
	}
}

func (p *pageReader) float32(i int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(p.results[4*i:]))
}

func (p *pageReader) float64(i int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(p.results[8*i:]))
}

// font returns the zero font for a character that PDFium made up.
func (p *pageReader) font(index uint32) font {
	object := p.call(p.getObject, p.text, index)
	if object != 0 && object == p.lastObject {
		return p.lastFont
	}
	if object == 0 || p.call(p.getMatrix, p.text, index, p.scratch) == 0 {
		return font{}
	}
	f := &p.lastFont
	a, b, c, d := float64(p.float32(0)), float64(p.float32(1)), float64(p.float32(2)), float64(p.float32(3))
	f.size, f.turns = math.Round(10*math.Abs(p.callFloat(p.getFontSize, p.text, index))*math.Hypot(c, d))/10, turns(a, b)
	size := p.call(p.getFontName, p.text, index, p.scratch, scratchBytes, 0)
	if size == 0 || size > scratchBytes {
		size = 1
	}
	if name := p.results[:size-1]; string(name) != f.name {
		f.name, f.bold = string(name), isBold(string(name))
	}
	p.lastObject = object
	return *f
}

// origin returns where a character is drawn, with x along text that is rotated by quarter turns.
func (p *pageReader) origin(c char, turns int) (x, y float64) {
	p.call(p.getOrigin, p.text, c.index, p.scratch, p.scratch+8)
	return upright(p.float64(0), p.float64(1), turns)
}

// extent returns where a character starts and ends along text that is rotated by quarter turns.
func (c char) extent(turns int) (start, end float64) {
	a, _ := upright(float64(c.left), float64(c.top), turns)
	b, _ := upright(float64(c.right), float64(c.bottom), turns)
	return min(a, b), max(a, b)
}

// turns counts the quarter turns of text that runs along (dx, dy). It is
// layout.Askew for the likes of a diagonal watermark.
func turns(dx, dy float64) int {
	quarters := math.Atan2(dy, dx) / (math.Pi / 2)
	if !(math.Abs(quarters-math.Round(quarters)) <= 0.1) {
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
