package ranking

import (
	"context"
	"encoding/json"
	"fmt"

	"keymill/internal/crf"
	"keymill/internal/featurize"
	"keymill/internal/recipe"
)

const (
	// FrequenciesPart is the part of a model that holds its table.
	FrequenciesPart = "frequencies"
	lexiconsPart    = "lexicons.json"
)

// Resources are what a ranked recipe's columns depend on besides the document.
type Resources struct {
	Table    *featurize.Frequencies
	Lexicons []*featurize.Matcher
}

// OpenResources reads the parts that Prepare gave.
func OpenResources(parts recipe.Parts) (Resources, error) {
	return SharedResources([][]byte{parts[FrequenciesPart], parts[lexiconsPart]})
}

// SharedResources reads the objects of Corpus.Shared, as a step receives them.
func SharedResources(shared [][]byte) (r Resources, err error) {
	if r.Table, err = featurize.UnmarshalFrequencies(shared[0]); err != nil {
		return r, err
	}
	var lexicons []recipe.Lexicon
	if err := json.Unmarshal(shared[1], &lexicons); err != nil {
		return r, fmt.Errorf("the model's lexicons: %w", err)
	}
	for _, l := range lexicons {
		r.Lexicons = append(r.Lexicons, featurize.NewLexicon(l.Phrases))
	}
	return r, nil
}

// ColumnNames returns the names of a recipe's own columns, then the lexicons'.
func ColumnNames(own []string, s recipe.Settings) []string {
	for _, l := range s.Lexicons {
		own = append(own, l.Name)
	}
	return own
}

// FitCRF trains a model on files that hold the recipe's own columns, the
// lexicons' and the label, and adds it to parts.
func FitCRF(ctx context.Context, e recipe.Engine, parts recipe.Parts, name string, files recipe.Dataset, own int, s recipe.Settings) error {
	template, err := featurize.WithLexiconRules(s.Template, own, len(s.Lexicons))
	if err != nil {
		return err
	}
	features := own + len(s.Lexicons)
	ref, err := e.Fit(ctx, recipe.Fit{
		Name: name, Columns: files, Features: features, Label: features, Holdout: true, Template: template,
		Cost: s.Cost, MinCount: s.MinCount, Eta: s.Eta, Algorithm: s.Algorithm, MaxIterations: s.MaxIterations,
	})
	if err != nil {
		return err
	}
	parts[name+".crf"], err = e.Get(ctx, ref)
	return err
}

// OpenCRF reads the part that FitCRF added, which may read so many columns.
func OpenCRF(parts recipe.Parts, name string, columns int) (*crf.Model, error) {
	m, err := crf.UnmarshalModel(parts[name+".crf"])
	if err != nil {
		return nil, err
	}
	return m, m.Template.Check(columns)
}
