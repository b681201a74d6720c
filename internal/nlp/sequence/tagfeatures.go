package sequence

import (
	"unicode"
	"unicode/utf8"

	"keymill/internal/doc"
	"keymill/internal/nlp/feature"
)

// reach is how many words on either side the features see.
const reach = 2

// spelling holds the keys of a word that conjunctions use.
type spelling struct {
	form, shape, ending feature.Key
	// spaced is set for a mark whose tag depends on the spaces around it. It may
	// be a hyphen or a dash, an opening or a closing quote.
	spaced bool
}

func spell(word string) spelling {
	first, _ := utf8.DecodeRuneInString(word)
	spaced := first == ':' || !unicode.IsLetter(first) && unicode.In(first, unicode.Dash, unicode.Quotation_Mark)
	return spelling{feature.Form(word), feature.Shape(word), feature.Suffix(word, 2), spaced}
}

// wordFeatures appends what word says about the tag of a token, when it stands
// offset places from that token. The empty word lies outside the sentence.
func wordFeatures(keys []feature.Key, word string, s spelling, offset int) []feature.Key {
	start := len(keys)
	keys = append(keys, s.form)
	switch offset {
	case 0:
		first, _ := utf8.DecodeRuneInString(word)
		capital := feature.Flag(unicode.IsUpper(first))
		keys = append(keys, s.shape, s.form.With(capital), s.ending, s.ending.With(s.shape),
			feature.Suffix(word, 1), feature.Suffix(word, 3), feature.Suffix(word, 4), feature.Suffix(word, 5),
			feature.Prefix(word, 2), feature.Prefix(word, 3), feature.Prefix(word, 5))
	case -1, 1:
		keys = append(keys, s.shape, feature.Suffix(word, 3))
	}
	feature.Number(reach+offset, keys[start:])
	return keys
}

// contextFeatures appends the features of s[i] that depend on several words.
func contextFeatures(keys []feature.Key, s doc.Sentence, i int, before, word, after spelling, headline bool) []feature.Key {
	var spacing feature.Key
	if word.spaced {
		spacing = 1 + feature.Flag(i > 0 && s[i-1].End == s[i].Start) + 2*feature.Flag(i+1 < len(s) && s[i].End == s[i+1].Start)
	}
	start := len(keys)
	keys = append(keys,
		before.form.With(word.form),
		word.form.With(after.form),
		before.shape.With(word.shape).With(after.shape),
		word.shape.With(spacing<<2|feature.Flag(headline)<<1|feature.Flag(i == 0)),
	)
	feature.Number(2*reach+1, keys[start:])
	return keys
}

// isHeadline reports whether every long word has a capital, so that capitals
// do not mark names.
func isHeadline(s doc.Sentence) bool {
	for i := range s {
		if word := s[i].Word; len(word) > 4 && word[0] >= 'a' && word[0] <= 'z' {
			return false
		}
	}
	return true
}

// TagFeatures lists the features of each token that a Tagger weighs.
func TagFeatures(s doc.Sentence) [][]feature.Key {
	word := func(i int) string {
		if i < 0 || i >= len(s) {
			return ""
		}
		return s[i].Word
	}
	rows := make([][]feature.Key, len(s))
	headline := isHeadline(s)
	for i := range s {
		for offset := -reach; offset <= reach; offset++ {
			rows[i] = wordFeatures(rows[i], word(i+offset), spell(word(i+offset)), offset)
		}
		rows[i] = contextFeatures(rows[i], s, i, spell(word(i-1)), spell(word(i)), spell(word(i+1)), headline)
	}
	return rows
}
