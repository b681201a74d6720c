package nlp

import (
	"strings"
	"unicode"

	"keymill/internal/doc"
)

// longestBracket is the most tokens between the brackets of a chemical name.
const longestBracket = 12

// CompoundEnd returns where the compound that starts at s[i] ends. That is usually i+1.
// A few compounds are several tokens that mean nothing apart: "E. coli",
// "poly(lactic acid)", "25(OH)D", "Cd(II)" and "won't". A phrase must hold all
// of such a compound or none of it. Hyphens are left to the caller.
func CompoundEnd(s doc.Sentence, i int) int {
	if i+1 >= len(s) {
		return i + 1
	}
	switch next := s[i+1].Word; {
	case next == "(" && s[i].End == s[i+1].Start:
		return bracketedCompoundEnd(s, i)
	case isGenusInitial(s[i].Word) && isEpithet(next), isNegation(next):
		return i + 2
	}
	return i + 1
}

func isNegation(word string) bool { return word == "n't" || word == "N'T" }

func isGenusInitial(word string) bool {
	return len(word) == 2 && word[1] == '.' && isCapital(word[0])
}

func isEpithet(word string) bool {
	return len(word) > 2 && isLowerWord(word) && !englishWords[word] && !foreignWords[word]
}

// bracketedCompoundEnd distinguishes the brackets of a name from those that only lack a
// space, as in "tomography(CT)", and from the plural of "gene(s)".
func bracketedCompoundEnd(s doc.Sentence, i int) int {
	last := i + 2
	for last < len(s) && last-i <= longestBracket && s[last].Word != ")" && s[last].Word != "(" {
		last++
	}
	if last == len(s) || s[last].Word != ")" || last == i+2 || !startsWith(s[i].Word, isLetterOrDigit) {
		return i + 1
	}
	head, inside := s[i].Word, s[i+2].Word
	continues := last+1 < len(s) && s[last].End == s[last+1].Start && startsWith(s[last+1].Word, isLetterOrDigit)
	isFormula := last == i+3 && len(head) <= 5 && !isLowerWord(head) && len(inside) <= 5 &&
		(continues && startsWith(inside, unicode.IsUpper) || // Ca(OH)2
			startsWith(head, unicode.IsUpper) && strings.Trim(inside, "IV") == "" || // Cd(II)
			consistsOf(head, unicode.IsUpper) && len(inside) == 1 && isDigit(inside[0])) // SU(2)
	switch {
	case !isFormula && !chemicalPrefixes[strings.ToLower(head)]:
		return i + 1
	case continues:
		return last + 2
	}
	return last + 1
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// IsAddress reports whether a token is a web or mail address.
func IsAddress(word string) bool {
	dot := strings.LastIndexByte(word, '.')
	return len(word) > 3 && strings.ContainsAny(word, "/@") || dot > 0 && (domains[word[dot+1:]] || strings.HasPrefix(word, "www."))
}

// tagContractions tags the halves of "won't" and "can't", which are too rare in
// the treebanks for the tagger to know.
func tagContractions(sentences []doc.Sentence) {
	for _, s := range sentences {
		for i := 1; i < len(s); i++ {
			if !isNegation(s[i].Word) || s[i].Tag != "" {
				continue
			}
			s[i].Tag = "RB"
			if s[i-1].Tag == "" && modalStems[strings.ToLower(s[i-1].Word)] {
				s[i-1].Tag = "MD"
			}
		}
	}
}
