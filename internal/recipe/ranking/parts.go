package ranking

import (
	"context"
	"encoding/json"
	"fmt"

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
	r.Lexicons = recipe.Matchers(lexicons)
	return r, nil
}

// FitCRF trains a model on files that hold the recipe's own columns, the
// lexicons' and the label, and adds it to parts.
func FitCRF(ctx context.Context, e recipe.Engine, parts recipe.Parts, name string, files recipe.Dataset, own int, s recipe.Settings) error {
	fit, err := s.NewFit(name, files, own)
	if err != nil {
		return err
	}
	ref, err := e.Fit(ctx, fit)
	if err != nil {
		return err
	}
	parts[name+".crf"], err = e.Get(ctx, ref)
	return err
}
