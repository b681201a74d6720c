// Package scienceie is keymill's own method for typed mentions and relations.
//
// A CRF over a template, and a network over the tokens' vectors, each give every
// span a probability of being a mention. A judge weighs the two with all the
// passage in view, and the network types the spans. A linear classifier and the
// network together relate pairs of them.
package scienceie

import (
	"context"
	_ "embed"

	"keymill/internal/doc"
	"keymill/internal/nlp/encoder"
	"keymill/internal/recipe"
	"keymill/internal/recipe/mention"
)

const (
	name   = "scienceie"
	layers = doc.Tokens | doc.Tags | doc.Chunks
)

//go:embed scienceie.template
var template string

// Recipe returns the method.
func Recipe() recipe.Recipe {
	return recipe.Recipe{
		Name:      name,
		Layers:    layers,
		Templates: map[string]string{name: template},
		Adapts:    true,
		Steps: []recipe.Step{
			mention.CountLabelsStep(name), mention.MarkTypesStep(name), vectorsStep(), columnsStep(), pairsStep(), examplesStep(), networkStep(),
			errorsStep(), candidatesStep(), classifiersStep(), matchesStep(), teachStep(), correctionsStep(), variantsStep(),
		},
		ColumnNames: func(s recipe.Settings) []string { return columnNames(s.Lexicons) },
		Columns: func(ctx context.Context, e recipe.Engine, docs recipe.Dataset, s recipe.Settings) (recipe.Columns, error) {
			s.Encoder = nil // the columns need none
			t, err := startTraining(ctx, e, docs, s)
			if err == nil {
				err = t.prepare(ctx)
			}
			if err != nil {
				return recipe.Columns{}, err
			}
			files, err := t.Map(ctx, t.call(columnsStep(), everyPassage))
			return recipe.Columns{Files: files, Labels: []string{spansFit}}, err
		},
		Train:           train,
		Open:            func(parts recipe.Parts) (recipe.Extractor, error) { return open(parts, nil) },
		OpenWithEncoder: open,
	}
}

func open(parts recipe.Parts, e *encoder.Model) (recipe.Extractor, error) { return openModel(parts, e) }
