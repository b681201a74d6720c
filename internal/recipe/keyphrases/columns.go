package keyphrases

import (
	"math/bits"
	"strconv"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/featurize"
)

// How much of a candidate a lexicon lists.
const (
	unlisted = iota
	partListed
	wholeListed
)

func lexiconMatch(lexicon *featurize.Matcher, phrase doc.Sentence) int {
	found := unlisted
	for match := range lexicon.All(phrase) {
		if match.End-match.Start == len(phrase) {
			return wholeListed
		}
		found = partListed
	}
	return found
}

// wordColumns come first among a candidate's columns.
func wordColumns() []string {
	return []string{"stems", "first-stem", "last-stem", "last-stem-but-one", "pattern", "first-ending", "last-ending"}
}

// binnedColumn shows a numeric feature to the linear model as a small whole number.
type binnedColumn struct {
	name    string
	feature int
	// The cell is the feature times scale, rounded down; if doubling, that number's length in bits.
	scale    float32
	doubling bool
}

func binnedColumns() []binnedColumn {
	return []binnedColumn{
		{"words", fWords, 1, false},
		{"count", fCount, 1, true},
		{"text-length", fTextLength, 0.5, false},
		{"title", fTitle, 1, true},
		{"abstract", fAbstract, 1, true},
		{"introduction", fIntroduction, 1, true},
		{"conclusion", fConclusion, 1, true},
		{"headings", fHeading, 1, true},
		{"references", fReferences, 1, true},
		{"first-position", fFirst, 0.125, true},
		{"spread", fStretches, 1, true},
		{"whole", fWholeShare, 4, false},
		{"left-whole", fLeftWhole, 4, false},
		{"right-whole", fRightWhole, 4, false},
		{"commonest-extension", fCommonestExtension, 4, false},
		{"cohesion", fCohesion, 32, true},
		{"capitalised", fCapitalised, 2, false},
		{"acronym", fAcronym, 1, false},
		{"abbreviated", fAbbreviated, 1, true},
		{"abbreviation", fAbbreviation, 1, true},
		{"idf", fIDF, 1, false},
		{"tfidf-rank", fRank, 1, true},
		{"tfidf-rank-of-length", fRankOfLength, 1, true},
		{"key-rate", fKeyRate, 128, true},
		{"word-key-rate", fMinWordKeyRate, 128, true},
		{"last-word-key-rate", fLastWordKeyRate, 128, true},
		{"word-weight", fMeanWordWeight, 32, true},
		{"words-in-title", fWordsInTitle, 2, false},
		{"list-length", fListLength, 1, true},
	}
}

func columnNames() []string {
	names := wordColumns()
	for _, c := range binnedColumns() {
		names = append(names, c.name)
	}
	return names
}

// appendColumns appends a candidate's columns, as a sequence of one row. x holds its features.
func (d describer) appendColumns(columns [][]string, c *candidate, x []float32) [][]string {
	var stems []string
	for _, w := range d.appendWords(nil, c) {
		stems = append(stems, w.stem)
	}
	last, lastButOne := stems[len(stems)-1], "_"
	if len(stems) > 1 {
		lastButOne = stems[len(stems)-2]
	}
	tokens := d.tokens(d.occurrences[c.firstOccurrence])
	cells := append(make([]string, 0, 48),
		strings.Join(stems, "_"), stems[0], last, lastButOne, string(c.pattern[:c.units]),
		ending(tokens[0].Word), ending(tokens[len(tokens)-1].Word))
	for _, column := range binnedColumns() {
		bin := int(x[column.feature] * column.scale)
		if column.doubling {
			bin = bits.Len(uint(bin))
		}
		cells = append(cells, strconv.Itoa(bin))
	}
	for _, match := range x[numericFeatures:] {
		cells = append(cells, strconv.Itoa(int(match)))
	}
	for i := range cells {
		columns = append(columns, cells[i:i+1])
	}
	return columns
}

// ending is a word's last three letters, but for a plural's s.
func ending(word string) string {
	letters := []rune(strings.TrimSuffix(strings.ToLower(word), "s"))
	return string(letters[max(0, len(letters)-3):])
}
