// Package canonical gives a phrase the spelling that it shares with its plural, its
// other letter cases and its abbreviation, so that phrases can be counted. Its Key
// also joins hyphenated, British and American spellings.
package canonical

import (
	"slices"
	"strings"
	"unicode"

	"keymill/internal/doc"
	"keymill/internal/nlp"
)

// Of returns a phrase as a term: "The Neural  Networks" gives "neural network". It takes
// Spelt's letter case, single spaces and plain hyphens, drops a leading article, and puts the
// head noun in the singular. It depends on the phrase alone, so every document spells a term alike.
func Of(phrase string) string { return Definitions(nil).Term(phrase) }

// Definitions maps a document's abbreviations to the terms that they stand for.
type Definitions map[string]string

// Read adds the abbreviations that the sentences define, and returns d. The first definition counts.
func (d Definitions) Read(sentences []doc.Sentence) Definitions {
	for _, s := range sentences {
		for _, a := range nlp.Abbreviations(s) {
			d.add(spell(s[a.Open+1:a.Close]), spell(s[a.First:a.Open]))
		}
	}
	return d
}

// Guessed returns likely definitions from a document's phrases, for when its text is not at hand.
func Guessed(phrases []string) Definitions {
	defined := Definitions{}
	for _, short := range phrases {
		if long := GuessLongForm(short, phrases); long != "" {
			defined.add(short, long)
		}
	}
	return defined
}

// GuessLongForm finds the phrase of several words whose letters match an abbreviation,
// and returns its term. It returns "" if there is no such phrase, or more than one.
func GuessLongForm(short string, phrases []string) string {
	letters := nlp.ShortFormLetters([]doc.Token{{Word: short}})
	if len(letters) < 2 || strings.Contains(short, " ") || !HasAbbreviation(short) {
		return ""
	}
	var longForms []string
	for _, long := range phrases {
		var tokens []doc.Token
		for word := range strings.FieldsSeq(strings.ReplaceAll(long, "-", " ")) {
			tokens = append(tokens, doc.Token{Word: word})
		}
		if first, ok := nlp.LongForm(tokens, letters); ok && first == 0 && len(tokens) > 1 && !strings.Contains(long, strings.TrimSuffix(short, "s")) {
			longForms = append(longForms, Of(long))
		}
	}
	if slices.Sort(longForms); len(slices.Compact(longForms)) != 1 {
		return ""
	}
	return longForms[0]
}

// HasAbbreviation reports whether a word of the phrase has a capital after its start.
func HasAbbreviation(phrase string) bool {
	previous := ' '
	for _, r := range phrase {
		if unicode.IsUpper(r) && previous != ' ' {
			return true
		}
		previous = r
	}
	return false
}

func (d Definitions) add(short, long string) {
	if short = strings.TrimSuffix(strings.Join(words(short), " "), "s"); d[short] == "" {
		d[short] = Of(long)
	}
}

func (d Definitions) longForm(short string) string { return d[strings.TrimSuffix(short, "s")] }

// Term is like Of, but first replaces the phrase's abbreviations with their long forms.
func (d Definitions) Term(phrase string) string { return Spelt(d.singular(phrase)) }

// InOwnCase is like Of, but keeps the phrase's letter case.
func InOwnCase(phrase string) string { return Definitions(nil).singular(phrase) }

func (d Definitions) singular(phrase string) string {
	w := words(phrase)
	if len(w) > 1 && (w[0] == "a" || strings.EqualFold(w[0], "an") || strings.EqualFold(w[0], "the")) {
		w = w[1:]
	}
	if len(w) == 0 {
		return ""
	}
	if long := d.longForm(strings.Join(w, " ")); long != "" {
		return long
	}
	// A definition within the phrase, as in "random forest (RF) model", says nothing new.
	w = append(w[:1], slices.DeleteFunc(w[1:], func(word string) bool {
		return strings.HasPrefix(word, "(") && d.longForm(strings.Trim(word, "()")) != ""
	})...)
	head := headOf(w)

	for i, word := range w {
		switch long := d.longForm(word); {
		case long != "":
			w[i] = long
		case i == head && (!isAcronym(word) || isInCapitals(phrase)):
			w[i] = inCaseOf(word, Singular(word))
		}
	}
	return strings.Join(w, " ")
}

// shortForm returns the abbreviation that stands for a term, or "". Of several, it is the first in the alphabet.
func (d Definitions) shortForm(term string) (first string) {
	for short, long := range d {
		if long == term && (first == "" || short < first) {
			first = short
		}
	}
	return first
}

// Fill sets the term of each keyphrase and mention that has none, and the abbreviation of such a keyphrase.
func (d Definitions) Fill(r *doc.Record) {
	for i, k := range r.Keyphrases {
		if k.Term == "" {
			r.Keyphrases[i].Term = d.Term(k.Text)
			r.Keyphrases[i].Abbreviation = d.shortForm(r.Keyphrases[i].Term)
		}
	}
	for i, m := range r.Mentions {
		if m.Term == "" {
			r.Mentions[i].Term = d.Term(m.Text)
		}
	}
}

func words(phrase string) []string {
	return strings.Fields(strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && (r == '−' || unicode.Is(unicode.Pd, r)) {
			return '-'
		}
		return r
	}, nlp.Plain(phrase)))
}

// spell joins tokens, with a space where the text has a gap.
func spell(tokens []doc.Token) string {
	var b strings.Builder
	for i, t := range tokens {
		if i > 0 && tokens[i-1].End < t.Start {
			b.WriteByte(' ')
		}
		b.WriteString(t.Word)
	}
	return b.String()
}

// headOf returns the word that takes the plural: the last before a preposition.
func headOf(words []string) int {
	for i := 1; i < len(words)-1; i++ {
		switch strings.ToLower(words[i]) {
		case "of", "in", "for", "with", "on", "to", "from", "by", "at", "between":
			return i - 1
		}
	}
	return len(words) - 1
}

// isAcronym reports whether a word ends in up to four capitals, as "AIDS" and
// "LC-MS" do, so that its final S does not mark a plural.
func isAcronym(word string) bool {
	last := word[strings.LastIndexAny(word, "-/")+1:]
	return strings.HasSuffix(last, "S") && (len(last) <= 4 || strings.ContainsFunc(last, unicode.IsLower))
}
