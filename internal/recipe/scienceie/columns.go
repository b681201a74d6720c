package scienceie

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"keymill/internal/crf"
	"keymill/internal/doc"
	"keymill/internal/nlp/feature"
	"keymill/internal/recipe"
	"keymill/internal/recipe/mention"
	"keymill/internal/recipe/words"
)

// The recipe's own columns. The lexicons' follow them.
const (
	wordColumn = iota
	tagColumn
	chunkColumn
	shapeColumn
	prefixColumn
	suffix2Column
	suffix3Column
	coarseColumn // the first of the word table's five
	mediumColumn
	_
	spreadColumn
	burstinessColumn
	repeatsColumn
	abbreviationColumn
	joinedColumn
	ownColumns
)

func columnNames(lexicons []recipe.Lexicon) []string {
	return recipe.ColumnNames(lexicons, "word", "tag", "chunk", "shape", "prefix3", "suffix2", "suffix3",
		"class32", "class128", "class512", "spread", "burstiness", "repeats", "abbreviation", "joined")
}

// fillColumns fills all but the repeats, which depend on the passage.
func (r *reader) fillColumns(s *sentence, roles []string) {
	n := len(s.tokens)
	cells := make([]string, ownColumns*n)
	s.words, s.columns = make([]words.Word, n), make([][]string, ownColumns, ownColumns+len(r.lexicons))
	c := s.columns
	for i := range c {
		c[i] = cells[i*n:][:n]
	}
	c[abbreviationColumn] = roles
	for i := range s.tokens {
		t := &s.tokens[i]
		word := words.Key(t.Word)
		s.words[i] = r.table.Find(word)
		c[wordColumn][i], c[tagColumn][i], c[chunkColumn][i], c[shapeColumn][i] = word, t.Tag, t.Chunk, shape(t.Word)
		c[prefixColumn][i], c[suffix2Column][i], c[suffix3Column][i] = feature.FirstRunes(word, 3), feature.LastRunes(word, 2), feature.LastRunes(word, 3)
		for k, cell := range r.table.Cells(s.words[i]) {
			c[coarseColumn+k][i] = cell
		}
		c[joinedColumn][i] = joined(s.tokens, i)
	}
	for _, l := range r.lexicons {
		s.columns = append(s.columns, l.Column(s.tokens))
	}
}

// shape writes A for a capital, a for a Latin small letter, g for any other
// letter and 0 for a digit. Runs shrink to one, or two for capitals.
func shape(word string) string {
	var classes [5]byte
	n := 0
	for _, r := range word {
		class := byte('?')
		switch {
		case r < 0x370 && unicode.IsLower(r):
			class = 'a'
		case unicode.IsUpper(r):
			class = 'A'
		case unicode.IsLetter(r):
			class = 'g'
		case unicode.IsDigit(r):
			class = '0'
		case r < utf8.RuneSelf:
			class = byte(r)
		}
		if n > 0 && classes[n-1] == class && (class != 'A' || n > 1 && classes[n-2] == class) {
			continue
		}
		classes[n] = class
		if n++; n == len(classes) {
			break
		}
	}
	return string(classes[:n])
}

// joined tells on which sides a token has no space.
func joined(s doc.Sentence, i int) string {
	left, right := i > 0 && s[i-1].End == s[i].Start, i+1 < len(s) && s[i].End == s[i+1].Start
	return [...]string{"none", "left", "right", "both"}[one(left)+2*one(right)]
}

// The labels of the span CRF. It leaves types to the classifiers, so its cost
// does not grow with their number.
const (
	begin = iota
	inside
	end
	single
	outside
)

var spanLabels = []string{"B-mention", "I-mention", "E-mention", "S-mention", "O"}

// labelColumn labels a sentence. Of mentions that overlap, the shortest is kept.
// The tokens that are set in unknown may have any label.
func labelColumn(s *sentence, gold []mention.Mention, unknown []bool) []string {
	labels := slices.Repeat([]string{spanLabels[outside]}, len(s.tokens))
	shortest := func(a, b mention.Mention) int { return a.Len() - b.Len() }
	for _, m := range slices.SortedStableFunc(slices.Values(gold), shortest) {
		span := labels[m.First:m.Limit]
		if slices.ContainsFunc(span, func(label string) bool { return label != spanLabels[outside] }) {
			continue
		}
		for i := range span {
			span[i] = spanLabels[inside]
		}
		if span[0], span[len(span)-1] = spanLabels[begin], spanLabels[end]; len(span) == 1 {
			span[0] = spanLabels[single]
		}
	}
	for i, isUnknown := range unknown {
		if isUnknown {
			labels[i] = crf.AnyLabel
		}
	}
	return labels
}
