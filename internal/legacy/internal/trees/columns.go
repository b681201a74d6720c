package trees

import (
	"math/bits"
	"strconv"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/recipe"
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

// wordColumns is the number of columns of stems and endings, which come first.
const wordColumns = 7

// binnedColumn shows a numeric feature to the linear model as a small whole number.
type binnedColumn struct {
	feature int
	// The cell is the feature times scale, rounded down; if doubling, that number's length in bits.
	scale    float32
	doubling bool
}

func binnedColumns() []binnedColumn {
	return []binnedColumn{
		{fWords, 1, false},
		{fCount, 1, true},
		{fTextLength, 0.5, false},
		{fTitle, 1, true},
		{fAbstract, 1, true},
		{fIntroduction, 1, true},
		{fConclusion, 1, true},
		{fHeading, 1, true},
		{fReferences, 1, true},
		{fFirst, 0.125, true},
		{fStretches, 1, true},
		{fWholeShare, 4, false},
		{fLeftWhole, 4, false},
		{fRightWhole, 4, false},
		{fCommonestExtension, 4, false},
		{fCohesion, 32, true},
		{fCapitalised, 2, false},
		{fAcronym, 1, false},
		{fAbbreviated, 1, true},
		{fAbbreviation, 1, true},
		{fIDF, 1, false},
		{fRank, 1, true},
		{fRankOfLength, 1, true},
		{fKeyRate, 128, true},
		{fMinWordKeyRate, 128, true},
		{fLastWordKeyRate, 128, true},
		{fMeanWordWeight, 32, true},
		{fWordsInTitle, 2, false},
		{fListLength, 1, true},
	}
}

// columnsOf returns a candidate's columns, as a sequence of one row.
func (t *text) columnsOf(c *candidate) [][]string {
	var stems []string
	for _, w := range t.wordsOf(c) {
		stems = append(stems, w.stem)
	}
	last, lastButOne := stems[len(stems)-1], "_"
	if len(stems) > 1 {
		lastButOne = stems[len(stems)-2]
	}
	tokens := t.tokensOf(c)
	cells := append(make([]string, 0, 48),
		strings.Join(stems, "_"), stems[0], last, lastButOne, string(c.pattern[:c.units]),
		ending(tokens[0].Word), ending(tokens[len(tokens)-1].Word))
	for _, column := range binnedColumns() {
		bin := int(c.features[column.feature] * column.scale)
		if column.doubling {
			bin = bits.Len(uint(bin))
		}
		cells = append(cells, strconv.Itoa(bin))
	}
	for _, match := range c.features[numericFeatures:] {
		cells = append(cells, strconv.Itoa(int(match)))
	}
	return recipe.OneRow(cells)
}

// ending is a word's last three letters, not counting a plural's s.
func ending(word string) string {
	letters := []rune(strings.TrimSuffix(strings.ToLower(word), "s"))
	return string(letters[max(0, len(letters)-3):])
}
