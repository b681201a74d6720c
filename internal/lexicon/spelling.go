package lexicon

import (
	"strings"

	"keymill/internal/nlp/canonical"
	"keymill/internal/nlp/stem"
)

// NewSpelling returns the Fold by which concepts are matched. It ignores letter
// case, plurals, possessives, hyphens, accents and British spelling. Unlike a
// stemmer, it keeps "organ" apart from "organization".
func NewSpelling() Fold {
	cached := stem.New(respell)
	return func(word string) string {
		switch word {
		case "-", "–", "'s", "'S", "'":
			return ""
		}
		return cached.Word(word)
	}
}

// respell gives the spelling that a word in lower case shares with its variants.
func respell(word string) string { return canonical.Fold(canonical.Singular(word)) }

// uninverted turns a heading such as "Leukemia, Myeloid, Acute" into the order
// of running text. It returns "" for any other name.
func uninverted(name string) string {
	head, rest, found := strings.Cut(name, ", ")
	if !found || strings.Count(rest, ", ") > 2 {
		return ""
	}
	if inner := uninverted(rest); inner != "" {
		rest = inner
	}
	return rest + " " + head
}
