package recipe

import (
	"fmt"

	"keymill/internal/crf"
	"keymill/internal/featurize"
)

// OpenCRF reads the part that a fit of that name gave, and checks that it
// reads no more than so many columns.
func OpenCRF(parts Parts, name string, columns int) (*crf.Model, error) {
	m, err := crf.UnmarshalModel(parts[name+".crf"])
	if err == nil {
		err = m.Template.Check(columns)
	}
	if err != nil {
		return nil, fmt.Errorf("the model's part %q: %w", name+".crf", err)
	}
	return m, nil
}

// Matchers make the match columns of a user's lexicons.
func Matchers(lexicons []Lexicon) []*featurize.Matcher {
	var matchers []*featurize.Matcher
	for _, l := range lexicons {
		matchers = append(matchers, featurize.NewLexicon(l.Phrases))
	}
	return matchers
}

// ColumnNames returns the names of a recipe's own columns, then the lexicons'.
func ColumnNames(lexicons []Lexicon, own ...string) []string {
	for _, l := range lexicons {
		own = append(own, l.Name)
	}
	return own
}
