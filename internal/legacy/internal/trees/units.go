package trees

import (
	"slices"
	"strings"
	"unicode/utf8"

	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/nlp"
)

// class is the part that a unit can play in a candidate.
type class byte

const (
	outside    class = '.'
	noun       class = 'N'
	gerund     class = 'G'
	adjective  class = 'A'
	participle class = 'P'
	adverb     class = 'R' // the "strongly" of "strongly correlated electrons"
	symbol     class = 'S' // the T of "T cell", the 2 of "type 2 diabetes"
	link       class = 'o' // "of"
	possessive class = 's'
)

func (c class) modifies() bool { return c == noun || c == adjective || c == adverb }

// joinsOnly reports whether a class cannot end a candidate.
func (c class) joinsOnly() bool { return c == link || c == possessive || c == adverb }

// unit is a word, or words joined by hyphens. Candidates are made of whole units.
type unit struct {
	letters
	start, end int32 // tokens
	class      class
	// shape holds the shapes of all its words.
	shape shape
}

func (u *unit) isCompound() bool { return u.end-u.start > 1 }

// runsOnInto reports whether a noun phrase goes on from this unit to the next.
func (u *unit) runsOnInto(next *unit) bool {
	if next.class == adjective || next.class == gerund {
		return u.class == adjective || u.isCompound() || next.isCompound() // "stem cell-based"
	}
	return next.class == noun
}

// cutUnits cuts a passage into units.
func cutUnits(tokens doc.Sentence, words []*word) (units []unit) {
	for i := 0; i < len(tokens); {
		u := unit{letters: words[i].letters, start: int32(i), shape: words[i].shape}
		if i+1 < len(tokens) && words[i+1].shape&pairEnd != 0 && slices.Contains(fixedPairs, strings.ToLower(tokens[i].Word+" "+tokens[i+1].Word)) {
			i++
			u.letters, u.shape = u.then(words[i].letters), words[i].shape
		}
		i = u.finishTerm(tokens, words, i)
		for ; i+2 < len(tokens) && joins(tokens[i:], words[i:]); i = u.finishTerm(tokens, words, i+2) {
			if tokens[i+1].Word == "/" {
				u.letters = u.then(words[i+1].letters)
			}
			u.letters, u.shape = u.then(words[i+2].letters), u.shape|words[i+2].shape
		}
		u.end = int32(i + 1)
		if u.class = classOf(&tokens[i], words[i]); i > int(u.start) {
			u.class = compoundClass(u, words[i])
			if tokens[i].Word == "n't" {
				u.class = outside
			} else if nlp.CompoundEnd(tokens, int(u.start)) == i+1 || tokens[i].Word == ")" {
				u.class, u.shape = noun, u.shape|substantial
			}
		}
		isCommand := u.start > 0 && tokens[u.start-1].Word == `\`
		isReference := words[i].shape&numbered != 0 && i+1 < len(tokens) && words[i+1].shape&(substantial|hasDigit) == hasDigit
		isLoneAdverb := u.class == adverb && (i+1 == len(tokens) || tokens[i+1].Tag != "JJ" && tokens[i+1].Tag != "VBN")
		if isCommand || isReference || isLoneAdverb {
			u.class = outside
		}
		if u.class == noun && isCharge(tokens[i:]) {
			i++
			u.letters, u.end = u.then(words[i].letters), u.end+1
		}
		units = append(units, u)
		i++
	}
	return units
}

// finishTerm adds the rest of a term such as "E. coli", which starts at token i,
// and returns its last token.
func (u *unit) finishTerm(tokens doc.Sentence, words []*word, i int) int {
	end := nlp.CompoundEnd(tokens, i)
	for _, w := range words[i+1 : end] {
		if !featurize.IsHyphen(w.stem) {
			u.letters = u.then(w.letters)
		}
		u.shape = (u.shape | w.shape) &^ nonWord
	}
	return end - 1
}

// isCharge reports whether the second token is the sign of "Ca2+".
func isCharge(tokens doc.Sentence) bool {
	return len(tokens) > 2 && tokens[1].Word == "+" && tokens[0].End == tokens[1].Start &&
		(tokens[1].End < tokens[2].Start || strings.Contains("-,.;)", tokens[2].Word))
}

// joins reports whether the second of three tokens is a hyphen between two words, or the slash of "C57BL/6".
func joins(tokens doc.Sentence, words []*word) bool {
	slash := tokens[1].Word == "/" && words[0].shape&hasDigit != 0 && tokens[2].Word[0]-'0' < 10
	if !slash && !featurize.IsHyphen(tokens[1].Word) || tokens[0].End != tokens[1].Start || (words[0].shape|words[2].shape)&nonWord != 0 {
		return false
	}
	// A line may break after the hyphen, but "pre- and post-" is not one word.
	return tokens[1].End == tokens[2].Start || words[2].shape&barred == 0 || tokens[2].Word == "based"
}

func classOf(t *doc.Token, w *word) class {
	switch {
	case w.stem == "of":
		return link
	case t.Tag == "POS":
		return possessive
	case w.shape&(barred|nonWord) != 0:
		return outside
	case strings.Trim(t.Word, "IVX") == "":
		return symbol
	case w.shape&substantial == 0:
		if utf8.RuneCountInString(t.Word) > 2 || len(t.Word) == 1 && w.shape&(capitalised|number) == 0 {
			return outside
		}
		return symbol
	case w.shape&prefix != 0, w.shape&acronym != 0 && strings.HasSuffix(t.Word, "ated"):
		return adjective // "micro", "PEGylated"
	case t.Tag == "RB" && strings.HasSuffix(t.Word, "ly"):
		return adverb
	case t.Tag == "VBG" && w.tags.nouns <= w.tags.others:
		return gerund
	case w.tags.adjectives > 2*w.tags.nouns && strings.HasPrefix(t.Tag, "NN"):
		return adjective // the tagger's usual view of a word outvotes a slip
	case strings.HasPrefix(t.Tag, "NN") || t.Tag == "FW" || t.Tag == "VBG" || w.shape&acronym != 0:
		return noun
	case t.Tag == "JJ" || t.Tag == "JJS" || t.Tag == "JJR":
		return adjective
	case t.Tag == "VBN":
		return participle
	case w.tags.nouns > w.tags.adjectives+w.tags.others:
		return noun
	}
	return outside
}

// compoundClass returns the class of a unit of several words. u.class is that of its last word.
func compoundClass(u unit, last *word) class {
	switch {
	case u.shape&(substantial|hasDigit|barred) == 0:
		return symbol // the "k-ε" of "k-ε model"
	case u.shape&substantial == 0:
		return outside
	case u.class == symbol || last.shape&pairEnd != 0 || last.shape&number != 0:
		return noun // "IL-6"
	case u.class == noun || u.class == gerund:
		return u.class
	}
	return adjective
}
