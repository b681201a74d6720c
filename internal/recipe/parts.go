package recipe

import (
	"fmt"
	"slices"

	"keymill/internal/crf"
	"keymill/internal/featurize"
)

// NewFit describes a CRF with the user's settings. Each row of the files holds
// ownColumns of the recipe's, then the lexicons' columns, and then the label.
func (s Settings) NewFit(name string, files Dataset, ownColumns int) (Fit, error) {
	template, err := featurize.WithLexiconRules(s.Template, ownColumns, len(s.Lexicons))
	features := ownColumns + len(s.Lexicons)
	return Fit{
		Name: name, Columns: files, Features: features, Label: features, Holdout: true, Template: template,
		Cost: s.Cost, MinCount: s.MinCount, Eta: s.Eta, Algorithm: s.Algorithm, MaxIterations: s.MaxIterations,
	}, err
}

// OneRow returns cells as the columns of a sequence of one row.
func OneRow(cells []string) [][]string { return slices.Collect(slices.Chunk(cells, 1)) }

// OpenCRF reads the part that a fit of that name gave, and checks that its
// template stays within the given number of columns.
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
