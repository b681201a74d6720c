package keys

import (
	"regexp"
	"strings"
	"unicode"

	"keymill/internal/nlp/stem"
)

// stemEnding ends many Porter stems ("queri", "adaptiv") and few English words.
var stemEnding = regexp.MustCompile(`^[a-z]{2,}([^aeiou]i|[^o]v|iz|qu|[nr]c|[bp]l|ctur)$`)

// lookStemmed guesses whether the keys are Porter stems.
//
// The stemmer changes about six in ten words of plain keys, and one in twenty
// of stemmed ones. A short file is judged by whether it has more words that
// look like stems than words that the stemmer changes, or by its name.
func lookStemmed(entries []Entry, name string) bool {
	const enoughWords, fewChanged = 100, 0.15
	porter := stem.NewPorter()
	var words, changed, stemLike float64
	for _, e := range entries {
		if words > 100*enoughWords {
			break
		}
		for _, key := range e.Keys {
			for word := range strings.FieldsFuncSeq(key.Variants[0], func(r rune) bool { return !unicode.IsLetter(r) }) {
				words++
				if porter.Word(word) != strings.ToLower(word) {
					changed++
				} else if stemEnding.MatchString(word) {
					stemLike++
				}
			}
		}
	}
	if words < enoughWords {
		return stemLike > changed || strings.Contains(name, ".stem.")
	}
	return changed < fewChanged*words
}
