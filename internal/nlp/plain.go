package nlp

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const softHyphen = '\u00ad'

// Plain returns the plain spelling of s: ligatures expanded, accents composed,
// invisible characters dropped, and typographic spaces, hyphens and
// apostrophes replaced by their ASCII forms.
func Plain(s string) string {
	if isASCII(s) {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for _, r := range s {
		switch {
		case r < utf8.RuneSelf:
			b.WriteByte(byte(r))
		case r >= 'ﬀ' && r <= 'ﬆ':
			b.WriteString(norm.NFKC.String(string(r)))
		case isInvisible(r):
		case isSpace(r):
			b.WriteByte(' ')
		case r == '‐' || r == '‑':
			b.WriteByte('-')
		case r == '‘' || r == '’':
			b.WriteByte('\'')
		default:
			b.WriteRune(r)
		}
	}
	return norm.NFC.String(b.String())
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// isInvisible reports whether r is a format character, such as a soft hyphen,
// that may stand inside a word without dividing it.
func isInvisible(r rune) bool { return r >= softHyphen && unicode.Is(unicode.Cf, r) }

func isSpace(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

func isDigit(c byte) bool { return c-'0' < 10 }

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func isCapital(c byte) bool { return c-'A' < 26 }

func isASCIILetter(r rune) bool { return r < utf8.RuneSelf && isLetter(byte(r)) }

func startsWith(word string, class func(rune) bool) bool {
	r, _ := utf8.DecodeRuneInString(word)
	return class(r)
}

func consistsOf(word string, class func(rune) bool) bool {
	for _, r := range word {
		if !class(r) {
			return false
		}
	}
	return true
}

// isLowerWord is true of "gene", and false of "mRNA", "p53" and "α", any of
// which may open a sentence.
func isLowerWord(word string) bool {
	return consistsOf(word, func(r rune) bool { return unicode.IsLower(r) && !unicode.Is(unicode.Greek, r) })
}
