package lexicon

import (
	"slices"
	"strings"
	"unicode"

	"keymill/internal/doc"
	"keymill/internal/nlp"
	"keymill/internal/nlp/canonical"
)

// Finder finds the names of lexicons' concepts in documents, in the spellings
// that NewSpelling allows. It is safe for concurrent use.
type Finder struct {
	Lexicons []Lexicon
	matcher  *Matcher
	// names has the concept of each of the matcher's phrases.
	names []listedName
}

// Entry is the place of a concept among lexicons.
type Entry struct{ Lexicon, Concept int32 }

type listedName struct {
	Entry
	// exact is the name itself if its letter case matters.
	exact string
}

// Found is a name at tokens Start to End, exclusive, of a sentence.
type Found struct {
	Entry
	Sentence, Start, End int
}

// NewFinder indexes the names of lexicons. Where concepts share a name, one that prefers it
// wins over one that has it as a synonym, and then the earlier.
func NewFinder(lexicons []Lexicon) *Finder {
	names := countNames(lexicons)
	f := &Finder{lexicons, NewMatcher(NewSpelling()), make([]listedName, 0, names)}
	f.matcher.reserve(names)
	for _, synonyms := range []bool{false, true} {
		for i, l := range lexicons {
			hasCase := !l.inCapitals()
			for j, c := range l.Concepts {
				names := c.Synonyms
				if !synonyms {
					names = []string{c.Name}
				}
				for _, name := range names {
					f.add(name, Entry{int32(i), int32(j)}, hasCase)
				}
			}
		}
	}
	return f
}

func (f *Finder) add(name string, entry Entry, hasCase bool) {
	if !strings.ContainsFunc(name, unicode.IsLetter) {
		return
	}
	listed := listedName{Entry: entry}
	if hasCase && isSymbol(name) {
		listed.exact = name
	}
	f.matcher.Add(len(f.names), name)
	if natural := uninverted(name); natural != "" {
		f.matcher.Add(len(f.names), natural)
	}
	f.names = append(f.names, listed)
}

// inCapitals reports whether a lexicon writes even its phrases in capitals, as old thesauri do.
func (l Lexicon) inCapitals() bool {
	return !slices.ContainsFunc(l.Concepts, func(c Concept) bool { return strings.ContainsFunc(c.Name, unicode.IsLower) }) &&
		slices.ContainsFunc(l.Concepts, func(c Concept) bool { return strings.Contains(c.Name, " ") })
}

// isSymbol reports whether a name is letters that may spell an ordinary word
// in another case, as "WAS", "LARGE" and "As" do.
func isSymbol(name string) bool {
	if len(name) > 6 || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return false
	}
	return canonical.HasAbbreviation(name) || len(name) <= 2 && name != strings.ToLower(name)
}

// Concept returns the concept at an entry.
func (f *Finder) Concept(e Entry) *Concept { return &f.Lexicons[e.Lexicon].Concepts[e.Concept] }

// Lookup returns the concept of which a whole phrase is a name.
func (f *Finder) Lookup(phrase string) (Entry, bool) {
	tokens := nlp.TokenizePhrase(nil, phrase)
	for m := range f.matcher.All(tokens) {
		if exact := f.names[m.Phrase].exact; m.Start == 0 && m.End == len(tokens) && (exact == "" || isWritten(phrase, exact)) {
			return f.names[m.Phrase].Entry, true
		}
	}
	return Entry{}, false
}

func isWritten(word, symbol string) bool {
	return word == symbol || len(symbol) > 1 && strings.TrimSuffix(word, "s") == strings.TrimSuffix(symbol, "s")
}

// Find returns the longest matches in a document's sentences, in order and
// without overlaps. An abbreviation that the document defines stands for its
// long form, whatever the lexicons list under its letters.
func (f *Finder) Find(sentences []doc.Sentence) []Found {
	var found []Found
	defined := map[string]shortForm{}
	for i, s := range sentences {
		first := len(found)
		for _, m := range f.matcher.Longest(s, func(m Match) bool { return f.fitsCase(s, m) }) {
			found = append(found, Found{f.names[m.Phrase].Entry, i, m.Start, m.End})
		}
		for _, a := range nlp.Abbreviations(s) {
			f.define(defined, s, a, found[first:])
		}
	}
	if len(defined) == 0 {
		return found
	}
	return withShortForms(found, sentences, defined)
}

func (f *Finder) fitsCase(s doc.Sentence, m Match) bool {
	exact := f.names[m.Phrase].exact
	if exact == "" {
		return true
	}
	isFirstWord := m.Start == 0 && len(s) > 1 && !canonical.HasAbbreviation(exact) // "As", "In", "A"
	return isWritten(s[m.Start].Word, exact) && !isFirstWord
}

// shortForm is an abbreviation that a document defines.
type shortForm struct {
	tokens doc.Sentence
	// entry is nil if the long form is in no lexicon.
	entry *Entry
}

// define notes an abbreviation under its first word, given its sentence's matches.
func (f *Finder) define(defined map[string]shortForm, s doc.Sentence, a nlp.Abbreviation, matches []Found) {
	short := shortForm{tokens: s[a.Open+1 : a.Close]}
	for _, m := range matches {
		isLongForm := m.Start <= a.First && m.End == a.Open
		// A lexicon of genes may hold "TP53" and not what the letters stand for.
		isPreferredName := m.Start == a.Open+1 && m.End == a.Close && isWritten(s[m.Start].Word, f.Concept(m.Entry).Name)
		if short.entry == nil && (isLongForm || isPreferredName) {
			short.entry = &m.Entry
		}
	}
	if key := strings.TrimSuffix(short.tokens[0].Word, "s"); defined[key].tokens == nil {
		defined[key] = short
	}
}

// withShortForms puts the places of abbreviations among the matches. A longer match stays.
func withShortForms(matches []Found, sentences []doc.Sentence, defined map[string]shortForm) []Found {
	found := make([]Found, 0, len(matches))
	for i, s := range sentences {
		for at := 0; at < len(s); {
			end, entry := at, (*Entry)(nil)
			for len(matches) > 0 && matches[0].Sentence == i && matches[0].Start <= at {
				if matches[0].Start == at {
					end, entry = matches[0].End, &matches[0].Entry
				}
				matches = matches[1:]
			}
			if short, ok := defined[strings.TrimSuffix(s[at].Word, "s")]; ok && at+len(short.tokens) >= end && short.opens(s[at:]) {
				end, entry = at+len(short.tokens), short.entry
			}
			if entry != nil {
				found = append(found, Found{*entry, i, at, end})
			}
			at = max(end, at+1)
		}
		for len(matches) > 0 && matches[0].Sentence == i { // inside a last abbreviation
			matches = matches[1:]
		}
	}
	return found
}

func (short shortForm) opens(s doc.Sentence) bool {
	return len(s) >= len(short.tokens) &&
		slices.EqualFunc(s[:len(short.tokens)], short.tokens, func(a, b doc.Token) bool { return isWritten(a.Word, b.Word) })
}
