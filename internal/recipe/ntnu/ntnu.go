// Package ntnu is the method of Lee, Lee and Tseng, "The NTNU System at
// SemEval-2017 Task 10": one two-label CRF for each type of mention and of
// relation, over words, lemmas, tags and noun phrases.
package ntnu

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"slices"

	"keymill/internal/doc"
	"keymill/internal/recipe"
	"keymill/internal/recipe/mention"
	"keymill/internal/support/parallel"
)

const (
	name   = "ntnu"
	layers = doc.Tokens | doc.Tags | doc.Lemmas | doc.Phrases

	configPart    = "ntnu.json"
	configVersion = 1

	// The paper gives no cost. This one was chosen by cross-validation.
	defaultCost = 10
)

//go:embed ntnu.template
var template string

// Recipe returns the method.
func Recipe() recipe.Recipe {
	return recipe.Recipe{
		Name:        name,
		Layers:      layers,
		Templates:   map[string]string{name: template},
		Steps:       []recipe.Step{mention.CountLabelsStep(name), mention.MarkTypesStep(name), columnsStep()},
		ColumnNames: func(s recipe.Settings) []string { return columnNames(s.Lexicons) },
		Columns: func(ctx context.Context, e recipe.Engine, docs recipe.Dataset, s recipe.Settings) (recipe.Columns, error) {
			_, columns, err := prepare(ctx, e, docs, s)
			return columns, err
		},
		Train: train,
		Open:  open,
	}
}

// config is what the columns depend on, and all of a model but its CRFs.
type config struct {
	Version int `json:"version"`
	mention.Scheme
	Lexicons []recipe.Lexicon `json:"lexicons,omitempty"`
}

// models names the CRFs: the types of mention, then those of relation.
func (c *config) models() []string {
	names := slices.Clone(c.Types)
	for _, r := range c.Relations {
		name := r.Name
		for slices.Contains(names, name) {
			name += "-relation"
		}
		names = append(names, name)
	}
	return names
}

func prepare(ctx context.Context, e recipe.Engine, docs recipe.Dataset, s recipe.Settings) (*config, recipe.Columns, error) {
	scheme, err := mention.FindScheme(ctx, e, name, docs)
	if err != nil {
		return nil, recipe.Columns{}, err
	}
	c := &config{configVersion, *scheme, s.Lexicons}
	shared, err := mention.PutJSON(ctx, e, c)
	if err != nil {
		return nil, recipe.Columns{}, err
	}
	files, err := e.Map(ctx, recipe.Call{Step: columnsStep(), Shared: []recipe.Ref{shared}, Over: []recipe.Dataset{docs}})
	return c, recipe.Columns{Files: files, Labels: c.models()}, err
}

func train(ctx context.Context, e recipe.Engine, docs recipe.Dataset, s recipe.Settings) (recipe.Parts, error) {
	coverage, err := mention.FindCoverage(ctx, e, name, docs, s.Inputs, nil)
	if err != nil {
		return nil, err
	}
	c, columns, err := prepare(ctx, e, coverage.Documents, s)
	if err != nil {
		return nil, err
	}
	fit, err := s.NewFit("", columns.Files, len(columnNames(nil)))
	if err != nil {
		return nil, err
	}
	fit.Cost, fit.Labels = cmp.Or(s.Cost, defaultCost), len(columns.Labels)
	var fits []recipe.Fit
	for i, model := range columns.Labels {
		fit.Name, fit.Label = model, fit.Features+i
		fits = append(fits, fit)
	}
	refs, err := parallel.Map(ctx, len(fits), fits, e.Fit)
	if err != nil {
		return nil, err
	}
	parts := recipe.Parts{}
	for i, ref := range refs {
		if parts[fits[i].Name+".crf"], err = e.Get(ctx, ref); err != nil {
			return nil, err
		}
	}
	parts[configPart], err = json.Marshal(c)
	return parts, err
}
