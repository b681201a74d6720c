package scienceie

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"keymill/internal/doc"
	"keymill/internal/recipe/mention"
)

// abbreviation is a definition of the form "long form (SHORT)".
type abbreviation struct {
	long, short mention.Range
}

const (
	maxShortTokens = 5
	maxShortRunes  = 12
)

// The cells of the abbreviation column, but for "O".
const (
	longFirst, longInside, longLast = "B", "I", "E"
	shortForm                       = "short"
	shortFormUse                    = "use"
)

// abbreviationRoles returns the abbreviation column of each sentence.
func abbreviationRoles(d *doc.Document) [][]string {
	roles := make([][]string, len(d.Sentences))
	defined := map[string]bool{}
	for i, s := range d.Sentences {
		roles[i] = slices.Repeat([]string{"O"}, len(s))
		for _, a := range findAbbreviations(s, i) {
			for t := a.long.First; t < a.long.Limit; t++ {
				roles[i][t] = longInside
			}
			roles[i][a.long.Limit-1], roles[i][a.long.First] = longLast, longFirst
			for t := a.short.First; t < a.short.Limit; t++ {
				roles[i][t] = shortForm
			}
			if a.short.Len() == 1 {
				defined[strings.TrimSuffix(s[a.short.First].Word, "s")] = true
			}
		}
	}
	for i, s := range d.Sentences {
		for t := range s {
			if roles[i][t] == "O" && defined[strings.TrimSuffix(s[t].Word, "s")] {
				roles[i][t] = shortFormUse
			}
		}
	}
	return roles
}

// findAbbreviations returns the definitions in one sentence.
func findAbbreviations(s doc.Sentence, sentence int) []abbreviation {
	var found []abbreviation
	for open := 1; open < len(s); open++ {
		if s[open].Word != "(" {
			continue
		}
		limit := open + 1
		for limit < len(s) && limit-open <= maxShortTokens && !strings.Contains("(),;", s[limit].Word) {
			limit++
		}
		if limit == len(s) || !strings.Contains("),;", s[limit].Word) {
			continue
		}
		if first, ok := longForm(s[:open], letters(s[open+1:limit])); ok {
			found = append(found, abbreviation{
				long:  mention.Range{Sentence: sentence, First: first, Limit: open},
				short: mention.Range{Sentence: sentence, First: open + 1, Limit: limit},
			})
		}
	}
	return found
}

// letters returns the lower-case letters of what may be a short form, without
// a plural s, or nothing if it is too long or has no capital.
func letters(tokens []doc.Token) []rune {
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

// longForm finds where the phrase that short stands for starts among the tokens
// before it. It tries the words' initials first. Failing that, as in Schwartz
// and Hearst (2003), the letters must come in order, and the first start a word.
func longForm(before []doc.Token, short []rune) (first int, ok bool) {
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
