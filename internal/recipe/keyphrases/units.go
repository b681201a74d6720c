package keyphrases

import (
	"strings"

	"keymill/internal/doc"
	"keymill/internal/featurize"
)

// class is the part that a unit can play in a candidate.
type class byte

const (
	outside    class = '.'
	noun       class = 'N'
	gerund     class = 'G'
	adjective  class = 'A'
	participle class = 'P'
	symbol     class = 'S' // the T of "T cell", the 2 of "type 2 diabetes"
	link       class = 'o' // "of"
	possessive class = 's'
)

// unit is a word, or words joined by hyphens. Candidates are made of whole units.
type unit struct {
	letters
	start, end int32 // tokens
	class      class
	// shape holds the shapes of all its words.
	shape shape
}

// appendUnits cuts a passage into units.
func appendUnits(units []unit, tokens doc.Sentence, words []*word) []unit {
	for i := 0; i < len(tokens); {
		u := unit{letters: words[i].letters, start: int32(i), shape: words[i].shape}
		for ; i+2 < len(tokens) && joins(tokens[i:], words[i:]); i += 2 {
			u.letters, u.shape = u.then(words[i+2].letters), u.shape|words[i+2].shape
		}
		u.end = int32(i + 1)
		if u.class = classOf(&tokens[i], words[i]); i > int(u.start) {
			u.class = compoundClass(u, words[i])
		}
		if u.start > 0 && tokens[u.start-1].Word == `\` { // a TeX command
			u.class = outside
		}
		units = append(units, u)
		i++
	}
	return units
}

// joins reports whether the second of three tokens is a hyphen between two words.
func joins(tokens doc.Sentence, words []*word) bool {
	if !featurize.IsHyphen(tokens[1].Word) || tokens[0].End != tokens[1].Start || (words[0].shape|words[2].shape)&debris != 0 {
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
	case w.shape&(barred|debris) != 0:
		return outside
	case w.shape&substantial == 0:
		if len(t.Word) > 2 || len(t.Word) == 1 && w.shape&(capitalised|number) == 0 {
			return outside
		}
		return symbol
	case t.Tag == "VBG":
		return gerund
	case strings.HasPrefix(t.Tag, "NN") || t.Tag == "FW" || w.shape&acronym != 0:
		return noun
	case t.Tag == "JJ" || t.Tag == "JJS" || t.Tag == "JJR":
		return adjective
	case t.Tag == "VBN":
		return participle
	case 2*w.nouns > w.count: // the tagger's usual view of the word outvotes a slip
		return noun
	}
	return outside
}

// compoundClass goes by the last word of a unit, whose own class it has so far.
func compoundClass(u unit, last *word) class {
	switch {
	case u.shape&substantial == 0:
		return outside
	case u.class == symbol || last.shape&number != 0:
		return noun // "IL-6"
	case u.class == noun || u.class == gerund:
		return u.class
	}
	return adjective
}
