package keyphrases

import (
	"strings"

	"keymill/internal/doc"
)

// findAbbreviation looks for "(SVM)" at a token, and pairs it with the shortest
// of the candidates that end there that spells it out.
func (p *pool) findAbbreviation(passage, at int32, ending []int32) {
	tokens, words := p.passages[passage].Tokens, p.words[passage]
	if int(at)+2 >= len(tokens) || tokens[at].Word != "(" || words[at+1].shape&(acronym|debris|barred) != acronym || !strings.Contains("),;", tokens[at+2].Word) {
		return
	}
	short := words[at+1]
	for _, long := range ending {
		if long == none || !spellsOut(p.tokens(p.occurrences[p.all[long].lastOccurrence]), tokens[at+1].Word) {
			continue
		}
		if s := p.find(short.hash, []unit{{class: noun}}, short.shape); s != long {
			p.all[long].short, p.all[s].long = s, long
		}
		return
	}
}

// spellsOut reports whether a phrase starts with an abbreviation's first letter
// and holds the others in order.
func spellsOut(phrase doc.Sentence, abbreviation string) bool {
	rest := strings.ToLower(strings.TrimSuffix(abbreviation, "s"))
	if !strings.EqualFold(phrase[0].Word[:1], rest[:1]) {
		return false
	}
	for _, t := range phrase {
		for _, letter := range []byte(strings.ToLower(t.Word)) {
			if rest != "" && rest[0] == letter {
				rest = rest[1:]
			}
		}
	}
	return rest == ""
}

// isInterrupted reports whether a phrase goes on after an abbreviation, which
// the units open with: "embryonic stem (ES) cells".
func isInterrupted(after []unit, tokens doc.Sentence) bool {
	return len(after) > 3 && tokens[after[0].start].Word == "(" && after[1].shape&acronym != 0 &&
		tokens[after[2].start].Word == ")" && after[3].class == noun
}
