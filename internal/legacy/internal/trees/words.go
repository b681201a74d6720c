package trees

import (
	"strings"
	"sync"
	"unicode"

	"keymill/internal/featurize"
	"keymill/internal/nlp"
)

// letters is a hash of a run of stems. That of a phrase follows from those of
// its words and ignores the breaks between them, so "multi-agent systems",
// "multi agent system" and "multiagent systems" are one candidate.
type letters struct{ hash, scale uint64 }

func noLetters() letters { return letters{scale: 1} }

func lettersOf(stem string) letters {
	const base = 0x9e3779b97f4a7c15
	l := noLetters()
	for i := range len(stem) {
		l = l.then(letters{uint64(stem[i]), base})
	}
	return l
}

func (l letters) then(next letters) letters {
	return letters{l.hash*next.scale + next.hash, l.scale * next.scale}
}

// role says in which use a string was counted. The table of frequencies has an entry for each.
type role uint64

const (
	asPhrase role = iota
	asWord        // anywhere in a phrase
	asFirst       // the first word of a longer phrase
	asLast        // the last word of a longer phrase
	// For these, Count.Keys counts documents by how they use the string, which needs no labels.
	asTitlePhrase  // a phrase of the title, or of a title that is cited
	asTitleWord    // a word of those
	asRepeatedWord // a word that the document uses often
)

func (r role) term(hash uint64) featurize.Term {
	return featurize.Term(featurize.Mix(featurize.Mix(hash) + uint64(r)))
}

// shape is what a word's spelling says about it.
type shape uint16

const (
	// barred words are never part of a candidate, unless inside a hyphenated word.
	barred shape = 1 << iota
	// A non-word is never part of a candidate: punctuation, formulas, other scripts.
	nonWord
	// substantial words can carry a phrase. The others are symbols, units and numbers.
	substantial
	capitalised
	acronym // has a capital after its first character
	hasDigit
	number
	// numbered words point into the paper when a number follows: "Table 2".
	numbered
	// vague words pass judgement, and seldom open a term: "interesting", but "significant wave height".
	vague
	// prefix words wait for the end of a later word: "micro- and nanoflows".
	prefix
	// pairEnd words end one of the fixedPairs.
	pairEnd
	// ownWork words show that a sentence is about the paper itself.
	ownWork
)

const (
	// functionWords also holds what taggers call adjectives or nouns, but no author would list.
	functionWords = `a an the and or but nor if of in on at to for by with from as is are was were be been being has have had
		having do does did this that these those it its we our they their which who what when where how than then thus not no
		can may will would such other others many much more most less least several various same own few fewer further
		following former latter above below due certain previous corresponding respective aforementioned particular
		using used based given shown called obtained described presented proposed including according compared
		something anything nothing everything one ones first last next different possible via versus vs per
		towards toward whereas however therefore here there only also both each all some any very`
	nonWords = `et al fig figs eq eqs eqn eqns ref refs tab sect sec cf ie eg i.e e.g etc viz resp ibid pp vol
		doi http https www isbn issn sin cos tan exp ln lim sqrt frac mathrm mathbf argmax argmin max min iff
		mmhg kev mev gev tev khz mhz ghz kpa mpa gpa mol mmol rpm ppm`
	numberedWords = `table tables figure figures section sections equation equations theorem lemma corollary proposition
		definition algorithm example appendix chapter step case scheme experiment`
	vagueWords = `new novel interesting important relevant significant eventual recent good better best excellent promising
		useful suitable appropriate main major typical usual similar additional considerable substantial remarkable
		demanding challenging detailed extensive numerous present existing resulting overall successful great
		highly relatively particularly extremely significantly previously recently widely commonly newly`
	prefixWords  = `micro macro meso nano multi non pre post semi sub inter intra anti mono poly pseudo quasi ultra`
	ownWorkWords = `we our paper article propose proposed introduce here`
)

// fixedPairs are read as one word, since their first would be barred alone.
var fixedPairs = []string{
	"ab initio", "a priori", "a posteriori", "ad hoc", "de novo", "in situ", "ex situ", "in vivo", "ex vivo", "in vitro",
	"in silico", "least squares", "least square", "first principles", "first order", "many body",
}

// listedWords holds the shapes that spelling does not show.
var listedWords = sync.OnceValue(func() map[string]shape {
	list := map[string]shape{}
	for s, words := range map[shape]string{
		barred: functionWords + " " + nonWords, numbered: numberedWords, vague: vagueWords,
		prefix: prefixWords, ownWork: ownWorkWords,
	} {
		for word := range strings.FieldsSeq(words) {
			list[word] |= s
		}
	}
	for _, pair := range fixedPairs {
		_, end, _ := strings.Cut(pair, " ")
		list[end] |= pairEnd
	}
	return list
})

func shapeOf(word string) shape {
	const maxWordBytes = 40
	var s shape
	latin, greek, upper, vowels := 0, 0, 0, 0
	for i, r := range word {
		switch {
		case r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r > unicode.MaxASCII && unicode.Is(unicode.Latin, r):
			latin++
			if r > unicode.MaxASCII || strings.ContainsRune("aeiouyAEIOUY", r) {
				vowels++
			}
			if unicode.IsUpper(r) {
				upper++
				if i == 0 {
					s |= capitalised
				} else {
					s |= acronym
				}
			}
		case unicode.IsNumber(r):
			s |= hasDigit
		case r <= unicode.MaxASCII:
			// Inner marks belong to "R&D", "Node.js", "2,4" and "soil_moisture", but not to "Fig." or "x_max".
			if i == 0 && word != ".NET" || r == '.' && word[len(word)-1] == '.' || r == '_' && i == 1 || nlp.IsAddress(word) {
				s |= nonWord
			} else if r == '+' || r == '#' {
				s |= substantial
			}
		case r == '′' && i > 0:
		case unicode.Is(unicode.Greek, r):
			greek++
		default:
			s |= nonWord
		}
	}
	switch {
	case greek > 2 || len(word) > maxWordBytes:
		s |= nonWord
	case latin+greek == 0:
		s |= number
	case latin >= 3 && vowels+upper > 0, upper >= 2, s&hasDigit != 0 && latin > 0 && len(word) >= 3:
		s |= substantial
	}
	// "IT", "NO" and "Al" are not the words "it", "no" and "al".
	if upper < len(word) && word != "Al" || len(word) > 3 || word == "A" {
		s |= listedWords()[strings.ToLower(word)]
	}
	return s
}
