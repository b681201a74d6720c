package keyphrases

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"keymill/internal/nn"
	"keymill/internal/recipe"
	"keymill/internal/recipe/ranking"
	"keymill/internal/recipe/words"
	"keymill/internal/support/wire"
)

// training is a corpus that has been counted.
type training struct {
	ranking.Corpus
	engine   recipe.Engine
	docs     recipe.Dataset
	settings recipe.Settings
	// bases are the tables of the model that training starts from.
	bases []recipe.Ref
}

func newTraining(ctx context.Context, e recipe.Engine, docs recipe.Dataset, s recipe.Settings) (t *training, err error) {
	t = &training{engine: e, docs: docs, settings: s}
	var tables [][]byte
	if s.Base != nil {
		tables = append(baseTables(s.Base.Parts), s.Base.Parts[ranking.FrequenciesPart])
	}
	if t.bases, err = t.putAll(ctx, tables...); err != nil {
		return nil, err
	}
	count := recipe.Call{Step: countStep(), Shared: t.bases[:min(1, len(t.bases))], Over: []recipe.Dataset{docs}}
	if t.Corpus, err = ranking.Prepare(ctx, e, s, count, ranking.MergeStep(name)); err != nil {
		return nil, err
	}
	if last := len(tables) - 1; t.Counted == 0 {
		// The base has counted all the documents, so its own table takes the place of the empty one.
		t.Parts[ranking.FrequenciesPart], t.Shared[0] = tables[last], t.bases[last]
		tables, t.bases = tables[:last], t.bases[:last]
	}
	for i, table := range tables {
		t.Parts[basePart(i)] = table
	}
	return t, nil
}

func (t *training) putAll(ctx context.Context, objects ...[]byte) (refs []recipe.Ref, err error) {
	refs = make([]recipe.Ref, len(objects))
	for i, object := range objects {
		if refs[i], err = t.engine.Put(ctx, object); err != nil {
			return nil, err
		}
	}
	return refs, nil
}

// mapViews runs a step that calls eachView. Its own objects come last among the shared ones.
func (t *training) mapViews(ctx context.Context, step recipe.Step, p params, over []recipe.Dataset, own ...[]byte) (recipe.Dataset, error) {
	refs, err := t.putAll(ctx, own...)
	if err != nil {
		return nil, err
	}
	p.Words, p.Bases = words.Checksum(), len(t.bases)
	return t.engine.Map(ctx, recipe.Call{Step: step, Params: p, Shared: slices.Concat(t.Shared, t.bases, refs), Over: over})
}

func train(ctx context.Context, e recipe.Engine, docs recipe.Dataset, s recipe.Settings) (recipe.Parts, error) {
	c, start, err := startingPoint(s)
	if err != nil {
		return nil, err
	}
	t, err := newTraining(ctx, e, docs, s)
	if err != nil {
		return nil, err
	}
	weights, err := t.trainNetwork(ctx, c, start)
	if err != nil {
		return nil, err
	}
	if c.Others > 0 { // a few documents would make a worse linear model than the base has
		t.Parts[name+".crf"] = s.Base.Parts[name+".crf"]
	} else if s.Template != "" {
		if c.Others, err = t.trainLinear(ctx); err != nil {
			return nil, err
		}
	}
	t.Parts[networkPart], t.Parts[words.Part] = encodeWeights(weights), words.BuiltinFile()
	t.Parts[configPart], err = json.Marshal(c)
	return t.Parts, err
}

// startingPoint returns the new model's config, and the weights that its network starts from.
func startingPoint(s recipe.Settings) (c config, weights []float32, err error) {
	if s.Base == nil {
		c = config{Version: version, architecture: architecture{Lexicons: len(s.Lexicons)}, Words: words.Checksum()}
		weights = newNetwork(c.architecture, nil).RandomWeights(1)
	} else if c, weights, err = networkOf(s.Base); err != nil {
		return c, nil, fmt.Errorf("the model to adapt: %w", err)
	}
	old := c.architecture
	c.Version, c.Lexicons = version, len(s.Lexicons)
	if s.Encoder != nil {
		c.EncoderInputs = s.Encoder.Dimensions
	}
	return c, grow(weights, old, c.architecture), nil
}

// networkOf reads the network of the model that training starts from.
func networkOf(model *recipe.Bundle) (config, []float32, error) {
	if model.Recipe != name {
		return config{}, nil, fmt.Errorf("it is a model of the recipe %s", model.Recipe)
	}
	c, err := readConfig(model.Parts)
	if err != nil {
		return c, nil, err
	} else if c.Version == 1 || c.Words != words.Checksum() {
		return c, nil, errors.New("it comes from a keymill with other features: train it again from its documents")
	}
	c.Lexicons = len(model.Settings.Lexicons)
	weights, err := decodeWeights(model.Parts[networkPart], c.architecture)
	return c, weights, err
}

func (t *training) trainNetwork(ctx context.Context, c config, start []float32) ([]float32, error) {
	examples, err := t.makeExamples(ctx, c.architecture, start)
	if err != nil {
		return nil, err
	}
	options, otherList := t.schedule()
	options.MaxSteps = t.settings.MaxIterations
	p := params{Words: words.Checksum(), Network: c.architecture, OtherList: otherList}
	return t.engine.Learn(ctx, recipe.Learning{
		Name: name + "-network", Start: start, Options: options,
		Call: recipe.Call{Step: networkStep(), Params: p, Over: examples},
	})
}

// schedule returns the course of training, and the trainer's otherList.
func (t *training) schedule() (_ nn.Options, otherList float32) {
	// In a large corpus, a slight weight is enough for a kind of list that it lacks.
	const largeCorpus, slight = 10_000, 0.001
	switch {
	case t.settings.Base == nil:
		return nn.Options{Batch: 64, Epochs: 2, MinSteps: 100, Rate: 0.008, Decay: 0.1}, slight
	case t.Documents >= largeCorpus:
		return nn.Options{Batch: 64, Epochs: 2, Rate: 0.003, Decay: 0.15}, slight
	}
	return nn.Options{Batch: 16, Epochs: 3, Rate: 0.001}, 1
}

// makeExamples returns the examples of the labelled documents, and of any unlabelled ones.
// The starting weights label those, so that the model keeps what it does with such text.
func (t *training) makeExamples(ctx context.Context, a architecture, start []float32) ([]recipe.Dataset, error) {
	labelled, err := t.examplesOf(ctx, t.docs, a, nil)
	if err != nil || t.settings.Unlabelled == nil {
		return []recipe.Dataset{labelled}, err
	}
	unlabelled, err := t.examplesOf(ctx, t.settings.Unlabelled, a, encodeWeights(start))
	return []recipe.Dataset{labelled, unlabelled}, err
}

// examplesOf runs examplesStep.
func (t *training) examplesOf(ctx context.Context, docs recipe.Dataset, a architecture, baseWeights []byte) (recipe.Dataset, error) {
	over := []recipe.Dataset{docs}
	if t.settings.Encoder != nil {
		vectors, err := t.engine.Map(ctx, recipe.Call{Step: vectorsStep(), Encoder: t.settings.Encoder, Over: over})
		if err != nil {
			return nil, err
		}
		over = append(over, vectors)
	}
	repeats := wire.AppendArray(repeatsFormat.Start(0), newRepeats(t.settings.Repeats))
	return t.mapViews(ctx, examplesStep(), params{Network: a}, over, repeats, baseWeights)
}

func networkStep() recipe.Step {
	return recipe.Step{Name: name + "-network", Version: stepVersion, Loss: func(in recipe.Input) (nn.Loss, error) {
		var p params
		err := json.Unmarshal(in.Params, &p)
		return newTrainer(p.Network, p.OtherList), err
	}}
}
