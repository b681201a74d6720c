package scienceie

import (
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/nlp"
	"keymill/internal/recipe/mention"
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

// shortForms holds the abbreviations whose long forms are mentions, by their first word.
type shortForms map[string][]definition

type definition struct {
	short doc.Sentence
	long  typedSpan
}

// define adds the abbreviations that follow a sentence's mentions, except those that the user has corrected.
func (f shortForms) define(s *sentence, spans []typedSpan, corrected []string) {
	// "p62/SQSTM1" is two names, and "P = 0.004" is none.
	joinsOthers := func(t doc.Token) bool { return strings.ContainsAny(t.Word, "/:=<>") }
	for _, t := range spans {
		a, ok := nlp.AbbreviationAt(s.tokens, t.Limit)
		if !ok || t.First > a.First || isListed(corrected, s, mention.Range{First: a.Open + 1, Limit: a.Close}) {
			continue
		}
		if short := s.tokens[a.Open+1 : a.Close]; len(f[short[0].Word]) < maxDefinitions && !slices.ContainsFunc(short, joinsOthers) {
			f[short[0].Word] = append(f[short[0].Word], definition{short, t})
		}
	}
}

// maxDefinitions limits those with one first word, so that time is linear in a document's length.
const maxDefinitions = 20

// addUses makes each use of an abbreviation a mention of its long form's type. That replaces the
// mentions of its parts and those of another type, but gives way to any other that it overlaps.
func (f shortForms) addUses(d *doc.Document, s *sentence, spans []typedSpan) []typedSpan {
	sameWord := func(a, b doc.Token) bool { return a.Word == b.Word }
	for i, token := range s.tokens {
		for _, def := range f[token.Word] {
			r := mention.Range{Sentence: s.index, First: i, Limit: min(len(s.tokens), i+len(def.short))}
			isReplaced := func(t typedSpan) bool { return r.Contains(t.Range) && (t.Range != r || t.class != def.long.class) }
			conflicts := func(t typedSpan) bool { return r.Overlaps(t.Range) && !isReplaced(t) }
			if slices.EqualFunc(s.tokens[i:r.Limit], def.short, sameWord) && !slices.ContainsFunc(spans, conflicts) {
				use := newTypedSpan(r, def.long.probability, slices.Clone(def.long.classes))
				use.span = r.Span(d)
				spans = append(slices.DeleteFunc(spans, isReplaced), use)
			}
		}
	}
	slices.SortFunc(spans, inTextOrder)
	return spans
}
