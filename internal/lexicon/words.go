package lexicon

import (
	"iter"
	"strings"
	"unicode"

	"keymill/internal/support/wordset"
)

var (
	fillers = wordset.Of(`of the in and or with to an by for due type s`)
	numbers = map[string]string{"i": "1", "ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8", "ix": "9"}
)

// pieces yields the runs of letters and the runs of digits in a phrase, in
// lower case, so that "IL2" and "IL-2" have the same. It leaves out fillers.
func pieces(phrase string) iter.Seq[string] {
	return func(yield func(string) bool) {
		isLetter := func(r rune) bool {
			return unicode.IsLetter(r) || r == '+' || r == '#' || r > unicode.MaxASCII && unicode.IsMark(r)
		}
		for rest := strings.ToLower(phrase); ; {
			rest = strings.TrimLeftFunc(rest, func(r rune) bool { return !isLetter(r) && !unicode.IsDigit(r) })
			after := strings.TrimLeftFunc(rest, isLetter)
			if len(after) == len(rest) {
				after = strings.TrimLeftFunc(rest, unicode.IsDigit)
			}
			piece := rest[:len(rest)-len(after)]
			if rest = after; piece == "" || !fillers[piece] && !yield(piece) {
				return
			}
		}
	}
}

// wordOf gives the spelling by which a piece is linked.
func wordOf(piece string) string {
	if number, isRoman := numbers[piece]; isRoman {
		return number
	}
	return respell(piece)
}

// isSubtype reports whether a word is a single letter or a number, which names a subtype, as in "hepatitis B" and "type 2".
func isSubtype(word string) bool {
	return len(word) == 1 || word != "" && word[0] >= '0' && word[0] <= '9'
}

// derivations are the endings by which "ischemic" differs from "ischemia", the longer first.
// Those of chemistry, such as -ate, -ide and -ol, make another substance and are not here.
var derivations = strings.Fields(`ization atous icity ation ative ating ical osis otic ated ities ism ity ive ion ing ous ial ary tic sis ia ic al ar ed um us a e y`)

const longestDerivation = len("ization")

// root returns what a word shares with those derived from it.
func root(word string) string {
	for _, ending := range derivations {
		if rest, found := strings.CutSuffix(word, ending); found && len(rest) >= 4 {
			return rest
		}
	}
	return word
}

// familyLetters is how many letters two words must start with to be compared.
const familyLetters = 4

// likeness compares two words that start alike, from 0 to 1.
func likeness(word, other string, mayBeMisspelt bool) float32 {
	shared := 0
	for shared < len(word) && shared < len(other) && word[shared] == other[shared] {
		shared++
	}
	share := 2 * float32(shared) / float32(len(word)+len(other))
	switch {
	case mayBeMisspelt && len(word) >= shortestMisspelt && differsByOneEdit(word[shared:], other[shared:]):
		return misspeltLikeness
	case len(word)-shared <= longestDerivation && root(word) == root(other):
		return derivedLikeness
	case shared < 5 || share <= 0.6 || shared < 7 && strings.HasPrefix(word, "hyper"):
		return 0
	}
	return min(share, derivedLikeness)
}

// differsByOneEdit reports whether the ends of two words differ in their first
// letter alone, or in the order of their first two. A change in the last three
// letters is not taken for a typo, since "chloride" is not "chlorite".
func differsByOneEdit(a, b string) bool {
	if len(a) < 3 || len(b) < 3 {
		return false
	}
	return a[1:] == b || a == b[1:] || len(a) > 3 && a[1:] == b[1:] || a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:]
}
