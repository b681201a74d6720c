// Package keyphrases is keymill's best method for a ranked list. It gathers a
// document's noun phrases as candidates, describes each by where and how it
// occurs and by what the training corpus says of it, and ranks them with
// boosted trees and a linear model.
package keyphrases

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"

	"golang.org/x/sync/errgroup"

	"keymill/internal/doc"
	"keymill/internal/recipe"
	"keymill/internal/recipe/ranking"
)

const (
	name   = "keyphrases"
	layers = doc.Tokens | doc.Tags
	// version is that of the candidates and their features.
	version = 1

	treesPart  = "trees"
	configPart = "keyphrases.json"

	keyLabel, otherLabel = "KP", "O"

	// defaultCost is the linear model's C.
	defaultCost = 0.1
)

//go:embed keyphrases.template
var template string

// Recipe returns the method.
func Recipe() recipe.Recipe {
	return recipe.Recipe{
		Name:        name,
		Ranked:      true,
		Layers:      layers,
		Templates:   map[string]string{name: template},
		OneRow:      true,
		Steps:       []recipe.Step{countStep(), ranking.MergeStep(name), columnsStep(), rowsStep(), treesStep()},
		ColumnNames: func(s recipe.Settings) []string { return ranking.ColumnNames(columnNames(), s) },
		Columns: func(ctx context.Context, e recipe.Engine, docs recipe.Dataset, s recipe.Settings) (recipe.Columns, error) {
			t, err := newTraining(ctx, e, docs, s)
			if err != nil {
				return recipe.Columns{}, err
			}
			files, err := t.mapStep(ctx, columnsStep())
			return recipe.Columns{Files: files, Labels: []string{"keyphrase"}}, err
		},
		Train: train,
		Open:  open,
	}
}

// config is the part of a model that says how it was sampled.
type config struct {
	Version int `json:"version"`
	sampling
}

// training is a corpus that has been counted.
type training struct {
	ranking.Corpus
	engine   recipe.Engine
	docs     recipe.Dataset
	sampling sampling
}

func newTraining(ctx context.Context, e recipe.Engine, docs recipe.Dataset, s recipe.Settings) (training, error) {
	corpus, err := ranking.Prepare(ctx, e, docs, s, countStep(), ranking.MergeStep(name))
	return training{corpus, e, docs, planSampling(corpus.Totals)}, err
}

func (t training) mapStep(ctx context.Context, step recipe.Step) (recipe.Dataset, error) {
	return t.engine.Map(ctx, recipe.Call{Step: step, Params: t.sampling, Shared: t.Shared, Over: []recipe.Dataset{t.docs}})
}

func (t training) trees(ctx context.Context, s recipe.Settings) ([]byte, error) {
	rows, err := t.mapStep(ctx, rowsStep())
	if err != nil {
		return nil, err
	}
	params := treesParams{t.sampling, numericFeatures + len(s.Lexicons)}
	trees, err := t.engine.Gather(ctx, recipe.Call{Step: treesStep(), Params: params, Over: []recipe.Dataset{rows}})
	if err != nil {
		return nil, err
	}
	return t.engine.Get(ctx, trees)
}

func train(ctx context.Context, e recipe.Engine, docs recipe.Dataset, s recipe.Settings) (recipe.Parts, error) {
	t, err := newTraining(ctx, e, docs, s)
	if err != nil {
		return nil, err
	}
	s.Cost = cmp.Or(s.Cost, defaultCost)
	var trees []byte
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		trees, err = t.trees(ctx, s)
		return err
	})
	group.Go(func() error {
		files, err := t.mapStep(ctx, columnsStep())
		if err != nil {
			return err
		}
		return ranking.FitCRF(ctx, e, t.Parts, name, files, len(columnNames()), s)
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	t.Parts[treesPart] = trees
	t.Parts[configPart], err = json.Marshal(config{version, t.sampling})
	return t.Parts, err
}
