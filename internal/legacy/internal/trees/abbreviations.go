package trees

import (
	"keymill/internal/doc"
	"keymill/internal/nlp"
)

// findAbbreviation looks for a short form such as "(SVM)" at a token. Of the
// candidates that end there, it pairs it with the shortest that holds its long form.
func (p *pool) findAbbreviation(passage, at int32, ending []*candidate) {
	tokens, words := p.passages[passage].Tokens, p.words[passage]
	a, ok := nlp.AbbreviationAt(tokens, int(at))
	if !ok || a.Close != a.Open+2 || words[at+1].shape&(acronym|nonWord|barred) != acronym {
		return
	}
	short := words[at+1]
	for _, long := range ending {
		if long == nil || int(long.occurrences[long.count-1].Start) > a.First {
			continue
		}
		if s := p.find(short.hash, []unit{{class: noun}}, short.shape); s != long {
			long.short, s.long = s, long
		}
		return
	}
}

// isInterrupted reports whether a phrase goes on after an abbreviation in
// brackets, as in "embryonic stem (ES) cells". after starts at the bracket.
func isInterrupted(after []unit, tokens doc.Sentence) bool {
	return len(after) > 3 && tokens[after[0].start].Word == "(" && after[1].shape&acronym != 0 &&
		tokens[after[2].start].Word == ")" && after[3].class == noun
}
