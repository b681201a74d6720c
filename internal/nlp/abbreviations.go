package nlp

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"keymill/internal/doc"
)

// Abbreviation is a definition of the form "long form (SHORT)" in a sentence s.
// The long form is s[First:Open], and the short form is s[Open+1:Close].
type Abbreviation struct{ First, Open, Close int }

const (
	maxShortTokens = 5
	maxShortRunes  = 12
)

// Abbreviations returns the definitions in a sentence, in order.
func Abbreviations(s doc.Sentence) []Abbreviation {
	var found []Abbreviation
	for open := range s {
		if a, ok := AbbreviationAt(s, open); ok {
			found = append(found, a)
		}
	}
	return found
}

// AbbreviationAt returns the definition whose opening bracket is s[open], if there is one.
func AbbreviationAt(s doc.Sentence, open int) (Abbreviation, bool) {
	if open >= len(s) || s[open].Word != "(" {
		return Abbreviation{}, false
	}
	end := open + 1
	for end < len(s) && end-open <= maxShortTokens && !strings.Contains("(),;", s[end].Word) {
		end++
	}
	if end == len(s) || !strings.Contains("),;", s[end].Word) {
		return Abbreviation{}, false
	}
	first, ok := LongForm(s[:open], ShortFormLetters(s[open+1:end]))
	return Abbreviation{first, open, end}, ok
}

// ShortFormLetters returns the lower-case letters of what may be a short form, without
// a plural s, or nothing if it is too long or has no capital.
func ShortFormLetters(tokens []doc.Token) []rune {
	var short []rune
	capitals, runes := 0, 0
	for _, t := range tokens {
		for _, r := range strings.TrimSuffix(t.Word, "s") {
			if runes++; runes > maxShortRunes {
				return nil
			}
			if unicode.IsUpper(r) {
				capitals++
			}
			if unicode.IsLetter(r) {
				short = append(short, unicode.ToLower(r))
			}
		}
	}
	if capitals == 0 || runes < 2 || 3*capitals < len(short) {
		return nil
	}
	return short
}

// LongForm searches the tokens before a short form for the phrase that it stands for, and
// returns where that starts. It tries the words' initials first. Failing that, as in Schwartz
// and Hearst (2003), the letters must come in order, and the first start a word.
func LongForm(before []doc.Token, short []rune) (first int, ok bool) {
	if len(short) == 0 {
		return 0, false
	}
	earliest := max(0, len(before)-2*len(short)-3)
	for i := len(before) - 1; i >= earliest; i-- {
		if strings.Contains(",;:()[]", before[i].Word) {
			earliest = i + 1
		}
	}
	for _, initialsOnly := range [2]bool{true, false} {
		next := len(short) - 1
		for i := len(before) - 1; i >= earliest; i-- {
			for word := before[i].Word; word != ""; {
				r, size := utf8.DecodeLastRuneInString(word)
				word = word[:len(word)-size]
				if unicode.ToLower(r) != short[next] || word != "" && (initialsOnly || next == 0) {
					continue
				}
				if next--; next < 0 {
					return wordStart(before, i), true
				}
			}
		}
	}
	return 0, false
}

// wordStart goes back from a token to the start of its hyphenated word.
func wordStart(s []doc.Token, i int) int {
	for i >= 2 && s[i-1].Word == "-" && s[i-2].End == s[i-1].Start && s[i-1].End == s[i].Start {
		i -= 2
	}
	return i
}
