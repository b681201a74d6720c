// Package keyphrases is keymill's best method for a ranked list. Every short run
// of words is a candidate. A small network reads each in its context, together
// with counts from the text and from the training corpus, and gives the chance
// that it is a key. Only short texts are tagged.
package keyphrases

import (
	_ "embed"

	"keymill/internal/doc"
	"keymill/internal/recipe"
	"keymill/internal/recipe/ranking"
)

const (
	name = "keyphrases"
	// version is that of the candidates, their features, the network and the choice of the list. Models of
	// version 2 extract as they did: with no long terms, no tags and more nested phrases. Package legacy reads version 1.
	version = 3
	// stepVersion is that of the training steps' outputs.
	stepVersion = 6
)

//go:embed keyphrases.template
var template string

// Recipe returns the method.
func Recipe() recipe.Recipe {
	return recipe.Recipe{
		Name:       name,
		Ranked:     true,
		Layers:     doc.Tokens,
		Adapts:     true,
		StartsFrom: name,
		// With no template, there is no linear model.
		Templates:       map[string]string{name: template, "none": ""},
		OneRow:          true,
		Steps:           []recipe.Step{countStep(), ranking.MergeStep(name), vectorsStep(), examplesStep(), networkStep(), columnsStep()},
		ColumnNames:     func(s recipe.Settings) []string { return recipe.ColumnNames(s.Lexicons, columnNames()...) },
		Columns:         columns,
		Train:           train,
		Open:            func(parts recipe.Parts) (recipe.Extractor, error) { return open(parts, nil) },
		OpenWithEncoder: open,
	}
}
