package keyphrases

import (
	"math/bits"
	"strconv"
	"strings"
)

// row is what a candidate's columns are made from.
type row struct {
	*candidate
	tokens   []token
	features []byte
	// keys is the document's number of keys.
	keys int
}

type column struct {
	name string
	cell func(row) string
}

// binned is a column that divides a feature into steps of a width.
func binned(name string, feature, width int) column {
	return column{name, func(r row) string { return strconv.Itoa((int(int8(r.features[feature]))+128)/width - 128/width) }}
}

// doubling is the width of a step in which the feature of a count doubles.
const doubling = unit / 2

// allColumns lists the linear model's columns. Users' templates depend on their order.
var allColumns = []column{
	{"stems", func(r row) string { return r.join("_", func(t token) string { return t.stem }) }},
	{"first-stem", func(r row) string { return r.tokens[0].stem }},
	{"last-stem", func(r row) string { return r.last().stem }},
	{"last-stem-but-one", func(r row) string {
		if len(r.tokens) == 1 {
			return "_"
		}
		return r.tokens[len(r.tokens)-2].stem
	}},
	{"pattern", func(r row) string { return r.join("", token.class) }},
	{"first-ending", func(r row) string { return ending(r.tokens[0].spelling) }},
	{"last-ending", func(r row) string { return ending(r.last().spelling) }},
	binned("words", fWords, unit/4),
	binned("count", fCount, doubling),
	binned("text-length", fTextLength, doubling),
	binned("title", fTitle, unit),
	binned("abstract", fAbstract, doubling),
	binned("introduction", fIntroduction, doubling),
	binned("conclusion", fConclusion, doubling),
	binned("headings", fHeadings, doubling),
	binned("references", fReferences, doubling),
	{"first-position", func(r row) string { return bitsOf(int(r.first) / 8) }},
	binned("spread", fSpread, doubling),
	binned("whole", fWhole, unit/4),
	binned("left-whole", fLeftWhole, unit/4),
	binned("right-whole", fRightWhole, unit/4),
	{"commonest-extension", func(r row) string {
		return strconv.Itoa(int(max(r.features[fToRight], r.features[fToLeft])) / (unit / 4))
	}},
	{"cohesion", func(r row) string { return bitsOf(int(r.features[fCohesion])) }},
	{"capitalised", func(r row) string { return strconv.Itoa(int(2 * r.last().asName / max(1, r.last().inSentence))) }},
	{"acronym", func(r row) string { return strconv.Itoa(int(one((r.tokens[0].shape|r.last().shape)&acronym != 0))) }},
	binned("abbreviated", fAbbreviated, doubling),
	binned("abbreviation", fAbbreviation, doubling),
	binned("documents", fDocuments, unit/4),
	binned("tfidf-rank", fRank, doubling),
	binned("salience-rank", fSalienceRank, doubling),
	binned("key-rate", fKeyRate, unit/4),
	binned("word-key-rate", fMinWordKeyRate, unit/4),
	binned("last-word-key-rate", fLastWordKeyRate, unit/4),
	{"word-weight", func(r row) string { return bitsOf(int(r.features[fMeanWordWeight]) / 2) }},
	binned("words-in-title", fWordsInTitle, unit/2),
	{"list-length", func(r row) string { return bitsOf(r.keys) }},
}

func columnNames() []string {
	names := make([]string, len(allColumns))
	for i, c := range allColumns {
		names[i] = c.name
	}
	return names
}

// appendColumns appends the columns of d.kept[i], as a sequence of one row.
func (d *describer) appendColumns(columns [][]string, i, keys int) [][]string {
	r := row{d.kept[i], d.tokensOf(d.kept[i]), d.featuresOf(i), keys}
	cells := make([]string, 0, len(allColumns)+len(d.lexicons))
	for _, c := range allColumns {
		cells = append(cells, c.cell(r))
	}
	for _, match := range r.features[candidateFeatures:] {
		cells = append(cells, strconv.Itoa(int(match)/unit))
	}
	for i := range cells {
		columns = append(columns, cells[i:i+1])
	}
	return columns
}

func (r row) last() token { return r.tokens[len(r.tokens)-1] }

func (r row) join(separator string, of func(token) string) string {
	parts := make([]string, len(r.tokens))
	for i, t := range r.tokens {
		parts[i] = of(t)
	}
	return strings.Join(parts, separator)
}

// class is a token's letter in a pattern.
func (t token) class() string {
	switch {
	case t.is(link):
		return "o"
	case t.is(symbol):
		return "S"
	case t.endsIn("ing"):
		return "G"
	case t.endsIn("ed"):
		return "P"
	case t.endsIn("ly"):
		return "R"
	}
	return "N"
}

func bitsOf(n int) string { return strconv.Itoa(bits.Len(uint(n))) }

// ending is a word's last three letters, but for a plural's s.
func ending(word string) string {
	letters := []rune(strings.TrimSuffix(strings.ToLower(word), "s"))
	return string(letters[max(0, len(letters)-3):])
}
