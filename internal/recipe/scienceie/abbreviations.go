package scienceie

import (
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/nlp"
)

// The cells of the abbreviation column. Any other token has "O".
const (
	longFirst, longInside, longLast = "B", "I", "E"
	shortForm                       = "short"
	shortFormUse                    = "use"
)

// abbreviationRoles returns the abbreviation column of each sentence, and the
// long form of each short form that is one token, without a plural s.
func abbreviationRoles(d *doc.Document) (roles [][]string, defined map[string]doc.Sentence) {
	roles = make([][]string, len(d.Sentences))
	defined = map[string]doc.Sentence{}
	for i, s := range d.Sentences {
		roles[i] = slices.Repeat([]string{"O"}, len(s))
		for _, a := range nlp.Abbreviations(s) {
			for t := a.First; t < a.Open; t++ {
				roles[i][t] = longInside
			}
			roles[i][a.Open-1], roles[i][a.First] = longLast, longFirst
			for t := a.Open + 1; t < a.Close; t++ {
				roles[i][t] = shortForm
			}
			if a.Close == a.Open+2 {
				defined[strings.TrimSuffix(s[a.Open+1].Word, "s")] = s[a.First:a.Open]
			}
		}
	}
	for i, s := range d.Sentences {
		for t := range s {
			if roles[i][t] == "O" && longFormOf(defined, s[t].Word) != nil {
				roles[i][t] = shortFormUse
			}
		}
	}
	return roles, defined
}

// longFormOf returns what a word stands for, singular or plural, or nil.
func longFormOf(defined map[string]doc.Sentence, word string) doc.Sentence {
	return defined[strings.TrimSuffix(word, "s")]
}
