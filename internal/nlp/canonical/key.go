package canonical

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"keymill/internal/support/wordset"
)

// Key returns what the spellings of a singular phrase share. It is Fold, with a
// mark where capitals or a hyphen change the meaning, as in "PET" and "re-creation".
func Key(phrase string) string {
	key := Fold(phrase)
	if hasAcronym(phrase) {
		return key + "^"
	} else if strings.Contains(phrase, "-") && hyphenMatters[strings.ToLower(phrase)] {
		return key + "~"
	}
	return key
}

var hyphenMatters = wordset.Of(`re-creation re-cover re-form re-formation re-sign re-sort re-solution re-lease re-search
	re-collection re-pression re-presentation re-treatment re-treat un-ionized un-ionised co-op`)

// Fold returns a phrase in lower case and American spelling, with no accents, spaces,
// possessives or joining hyphens. The result is only for comparing phrases.
// The terms page does the same to what is typed into its search box.
func Fold(phrase string) string {
	phrase = strings.ReplaceAll(norm.NFKD.String(strings.ToLower(phrase))+" ", "'s ", " ")
	folded := make([]byte, 0, len(phrase))
	previous := ' '
	for i, r := range phrase {
		if unicode.IsMark(r) {
			continue
		}
		next, _ := utf8.DecodeRuneInString(phrase[min(i+1, len(phrase)):])
		// Any other hyphen is a sign or a range, as in "CD4- cell" and "1-2".
		joins := r == '-' && previous != ' ' && isInWord(next) && (!unicode.IsDigit(previous) || !unicode.IsDigit(next))
		if r != ' ' && !joins {
			folded = utf8.AppendRune(folded, r)
		}
		previous = r
	}
	return respell.Replace(string(folded))
}

// Respellings lists parts of words, each followed by what Fold puts in its place. A rule
// may also hit other words, as "ise" does "exercise". That is harmless, since every spelling changes alike.
var Respellings = strings.Fields(`
	isation ization  ise ize  ising izing  isab izab  yse yze  ysing yzing
	olour olor  umour umor  viour vior  bour bor  vour vor  apour apor  odour odor  rmour rmor  onour onor  igour igor
	aem em  paed ped  aesth esth  aetio etio  faec fec  caec cec  caes ces  gynaec gynec  aeo eo
	oeso eso  oestr estr  oedem edem  foet fet  oeliac eliac  rrhoe rrhe  pnoe pne  homoeo homeo
	centred centered  centre center  fibre fiber  metre meter  litre liter  titre titer  theatre theater
	elling eling  elled eled  alling aling  ageing aging  fence fense  licence license  logue log  gramme gram
	sulph sulf  aluminium aluminum  grey gray  mould mold  artefact artifact  leuco leuko  judgement judgment
	α alpha  β beta  γ gamma  δ delta  κ kappa`)

var respell = strings.NewReplacer(Respellings...)

// Parts cuts a phrase at its spaces and hyphens.
func Parts(phrase string) []string {
	return strings.FieldsFunc(phrase, func(r rune) bool { return r == ' ' || r == '-' })
}

// maxAcronym is the length of the longest word in capitals that Key keeps apart from the same word in lower case.
const maxAcronym = 5

// hasAcronym reports whether a phrase has an abbreviation that in lower case could be an ordinary
// word or an element, as "PET" could. "ACE2", "CNN" and "DNA" could not. A phrase of three words or
// more never counts, since its other words settle the meaning.
func hasAcronym(phrase string) bool {
	if !HasAbbreviation(phrase) || strings.Count(phrase, " ") > 1 || isInCapitals(phrase) {
		return false
	}
	parts := Parts(phrase)
	for i, part := range parts {
		numbered := strings.ContainsFunc(part, unicode.IsDigit) || i+1 < len(parts) && unicode.IsDigit(rune(parts[i+1][0]))
		lower := strings.ToLower(part)
		if len(part) > 1 && len(part) <= maxAcronym && unicode.IsUpper(rune(part[len(part)-1])) && !numbered && Spelt(lower) == lower {
			return true
		}
	}
	return false
}

// isInCapitals is true of several words that are all in capitals, as in an old title.
func isInCapitals(phrase string) bool {
	w := strings.Fields(phrase)
	return len(w) > 1 && !strings.ContainsFunc(phrase, unicode.IsLower) && slices.ContainsFunc(w, func(word string) bool { return len(word) > 3 })
}
