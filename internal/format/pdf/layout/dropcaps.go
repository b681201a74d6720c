package layout

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// joinDropCaps makes one word of a paragraph's large first letter and the rest of
// its word, which is often in capitals: "I" and "RRIGATION" give "Irrigation".
func joinDropCaps(pages [][]Word) {
	var used map[string]int
	for p, words := range pages {
		for i := 0; i+1 < len(words); i++ {
			initial, rest := words[i], &words[i+1]
			if !isDropCap(initial, *rest) {
				continue
			}
			if used == nil {
				used = countWords(pages)
			}
			tail := strings.ToLower(rest.Text)
			// "A" and "I" are words too. The paper's other words show that "A NEW" is two, and "A NALYSIS" one.
			bare := lettersOf(tail)
			if (initial.Text == "A" || initial.Text == "I") && used[bare] > 1+used[strings.ToLower(initial.Text)+bare] && len(bare) > 2 {
				tail = " " + tail
			}
			rest.Text, rest.Glued, words[i].Text = initial.Text+tail, false, ""
		}
		pages[p] = slices.DeleteFunc(words, func(w Word) bool { return w.Text == "" })
	}
}

func isDropCap(initial, rest Word) bool {
	if initial.Size < 1.8*rest.Size || initial.Turns != rest.Turns {
		return false
	}
	letter, size := utf8.DecodeRuneInString(initial.Text)
	first, _ := utf8.DecodeRuneInString(rest.Text)
	gap, rise := rest.Left-initial.Right, initial.Baseline-rest.Baseline
	return size == len(initial.Text) && unicode.IsUpper(letter) && unicode.IsLetter(first) &&
		gap > -rest.Size && gap < rest.Size && rise > -0.2*rest.Size && rise < initial.Size
}

func countWords(pages [][]Word) map[string]int {
	counts := map[string]int{}
	for _, words := range pages {
		for _, w := range words {
			counts[lettersOf(w.Text)]++
		}
	}
	return counts
}
