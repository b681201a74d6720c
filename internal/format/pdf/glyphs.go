package pdf

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"keymill/internal/format/pdf/layout"
)

// combining returns the combining form of an accent that is drawn as a glyph of
// its own, as TeX draws them, or 0.
func combining(r rune) rune {
	if r < '`' || r > '`' && r < '¨' {
		return 0
	}
	return combiningAccents[r]
}

var combiningAccents = map[rune]rune{
	'`': 0x300, '´': 0x301, 'ˆ': 0x302, '˜': 0x303, '¯': 0x304, '˘': 0x306, '˙': 0x307, '¨': 0x308,
	'˚': 0x30a, '˝': 0x30b, 'ˇ': 0x30c, '¸': 0x327, '˛': 0x328,
}

// composeAccents makes one letter of each letter and the accent that is drawn
// over it. PDFium may report the accent a few places before or after the letter,
// and make up a space beside it.
func composeAccents(chars []char) []char {
	out := chars[:0]
	for i := 0; i < len(chars); i++ {
		accent := chars[i]
		mark := combining(accent.r)
		if mark == 0 || !putAccent(accent, mark, chars[i+1:min(len(chars), i+3)]) && !putAccent(accent, mark, out[max(0, len(out)-maxAccentDistance):]) {
			out = append(out, accent)
			continue
		}
		// Close the word again if the accent's neighbours touch.
		before, after := len(out)-1, i+1
		for before >= 0 && len(out)-before < 3 && unicode.IsSpace(out[before].r) {
			before--
		}
		for after < len(chars) && after-i < 3 && unicode.IsSpace(chars[after].r) {
			after++
		}
		if before >= 0 && after < len(chars) && touches(out[before], chars[after]) {
			out, i = out[:before+1], after-1
		}
	}
	return out
}

// maxAccentDistance is how many characters after its letter an accent may be drawn.
const maxAccentDistance = 100

func touches(a, b char) bool {
	gap, height := b.left-a.right, a.top-a.bottom
	return gap > -height/2 && gap < height/10 && b.top > a.bottom && b.bottom < a.top
}

// putAccent adds an accent to the one of letters that lies under it, if any does.
func putAccent(accent char, mark rune, letters []char) bool {
	x, y := (accent.left+accent.right)/2, (accent.top+2*accent.bottom)/3
	for i := len(letters) - 1; i >= 0; i-- {
		c := &letters[i]
		if x < c.left || x > c.right || y < c.bottom || y > c.top || !unicode.IsLetter(c.r) {
			continue
		}
		base := c.r
		if base == 'ı' {
			base = 'i'
		}
		// A letter with no such form, as the x̂ of a formula, stays bare.
		c.r, _ = utf8.DecodeRuneInString(norm.NFC.String(string([]rune{base, mark})))
		return true
	}
	return false
}

// Some fonts do not say what their ligatures stand for, or name them in a way
// that PDFium does not know (f_i). Each such glyph gets a stand-in from a private
// range of Unicode, and is then named by the words that it completes.
const (
	firstStandIn = 0x100000
	maxStandIns  = 0xFFF0
)

type glyph struct {
	font string
	code rune
}

type unnamedGlyphs map[glyph]rune

func (u unnamedGlyphs) standIn(font string, code rune) rune {
	g := glyph{font, code}
	if _, known := u[g]; !known {
		if len(u) == maxStandIns {
			return unicode.ReplacementChar
		}
		u[g] = firstStandIn + rune(len(u))
	}
	return u[g]
}

func isStandIn(r rune) bool { return r >= firstStandIn }

// ligatureStems are common English stems, with _ for the ligature.
var ligatureStems = map[string]string{
	"fi":  "_eld _rst _gur _lter _nal _nding _nite _xed _tting _ber _lm con_rm con_g con_den speci_c signi_c de_n identi_ classi_ modi_ pro_l bene_t quanti_ veri_ ampli_",
	"fl":  "_ow _uid _ux _uor _uct _exib _oor _at in_uen in_amm re_ec con_ict",
	"ff":  "e_ec a_ec di_er di_us e_ort o_er o_set bu_er su_er cuto_",
	"ffi": "e_cien e_cac su_c di_cult a_nit tra_c o_cial",
	"ffl": "o_ine shu_e",
}

// nameLigatures replaces each stand-in by the ligature that makes the most known
// words of its uses, or else by U+FFFD.
func nameLigatures(pages [][]layout.Word) {
	var uses []*layout.Word
	votes := map[rune]map[string]int{}
	for _, words := range pages {
		for i := range words {
			text := words[i].Text
			at := strings.IndexFunc(text, isStandIn)
			if at < 0 {
				continue
			}
			uses = append(uses, &words[i])
			r, size := utf8.DecodeRuneInString(text[at:])
			if votes[r] == nil {
				votes[r] = map[string]int{}
			}
			voteForLigatures(votes[r], strings.ToLower(text[:at]+"_"+text[at+size:]))
		}
	}
	for _, w := range uses {
		var b strings.Builder
		for _, r := range w.Text {
			if isStandIn(r) {
				b.WriteString(winner(votes[r]))
			} else {
				b.WriteRune(r)
			}
		}
		w.Text = b.String()
	}
}

func voteForLigatures(votes map[string]int, word string) {
	if len(word) < len("_ow") {
		return
	}
	for ligature, stems := range ligatureStems {
		for stem := range strings.FieldsSeq(stems) {
			if strings.Contains(word, stem) {
				votes[ligature] += len(stem) // a long stem is surer
			}
		}
	}
}

// winner returns the ligature with the most votes, or U+FFFD.
func winner(votes map[string]int) string {
	best := "\uFFFD"
	for ligature, n := range votes {
		if n > votes[best] || n == votes[best] && ligature < best {
			best = ligature
		}
	}
	return best
}
