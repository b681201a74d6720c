package trees

import (
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/nlp/stem"
	"keymill/internal/recipe/ranking"
)

// leadWords is how much of a text with no abstract stands in for one.
const leadWords = 200

// term is a stem as one document uses it.
type term struct {
	letters
	stem  string
	count int32
	zones uint8 // a bit for each zone that it is in
	// statistics are filled in for the terms of candidates.
	statistics *termStatistics
}

// word is a spelling as one document uses it.
type word struct {
	*term
	shape shape
	// tags is shared with the same word in other letter cases.
	tags *tagCounts
}

// tagCounts say how a word is tagged in lower case. Capitals make the tagger see names.
type tagCounts struct{ nouns, adjectives, others int32 }

func (c *tagCounts) add(tag string) {
	switch tag {
	case "NN", "NNS":
		c.nouns++
	case "JJ", "VBN":
		c.adjectives++
	default:
		c.others++
	}
}

// text is a document, or a part of one, with its words looked up.
type text struct {
	passages []featurize.Passage
	// For each passage: its zone, its tokens' words, and how many words precede it.
	zones  []ranking.Zone
	words  [][]*word
	before []int32
	// length counts the words outside the references.
	length int32
}

func readText(porter *stem.Stemmer, passages []featurize.Passage) *text {
	hasAbstract := slices.ContainsFunc(passages, func(p featurize.Passage) bool { return p.Kind == doc.Abstract && !p.Heading })
	t, v := &text{passages: passages}, vocabulary{porter, map[string]*word{}, map[uint64]*term{}}
	for _, p := range passages {
		z := ranking.ZoneOf(p)
		if !hasAbstract && t.length < leadWords && (z == ranking.InBody || z == ranking.InIntroduction) {
			z = ranking.InAbstract
		}
		words := make([]*word, len(p.Tokens))
		t.zones, t.words, t.before = append(t.zones, z), append(t.words, words), append(t.before, t.length)
		for i := range words {
			token := &p.Tokens[i]
			w := v.word(token.Word)
			words[i] = w
			w.count++
			w.zones |= 1 << z
			if i >= 2 && words[i-2].shape&prefix != 0 && featurize.IsHyphen(words[i-1].stem) {
				// Porter's stemmer cuts "multiagent" shorter than "multi-agent".
				v.word(p.Tokens[i-2].Word + token.Word).letters = words[i-2].then(w.letters)
			}
			if w.shape&capitalised == 0 {
				w.tags.add(token.Tag)
			}
			if w.shape&nonWord == 0 && z != ranking.InReferences {
				t.length++
			}
		}
	}
	return t
}

// vocabulary holds the words and terms of one text.
type vocabulary struct {
	porter *stem.Stemmer
	words  map[string]*word
	terms  map[uint64]*term
}

func (v vocabulary) word(spelling string) *word {
	if w := v.words[spelling]; w != nil {
		return w
	}
	stem := v.porter.Word(spelling)
	l := lettersOf(stem)
	t := v.terms[l.hash]
	if t == nil {
		t = &term{letters: l, stem: stem}
		v.terms[l.hash] = t
	}
	w := &word{term: t, shape: shapeOf(spelling)}
	if w.shape&(capitalised|acronym) == capitalised && strings.ToLower(spelling) != spelling {
		w.tags = v.word(strings.ToLower(spelling)).tags
	} else {
		w.tags = new(tagCounts)
	}
	v.words[spelling] = w
	return w
}
