package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"

	"keymill/internal/doc"
	"keymill/internal/eval"
	"keymill/internal/format/keys"
	"keymill/internal/jobs"
	"keymill/internal/model"
	"keymill/internal/model/modelstore"
	"keymill/internal/nlp/encoder"
	"keymill/internal/output"
	"keymill/internal/recipe"
	"keymill/internal/recipe/catalog"
	"keymill/internal/store"
	"keymill/internal/store/registry"
)

// Validation is the result of cross-validating one choice of settings.
type Validation struct {
	// Name is "new", or the model whose settings these are.
	Name string
	// Folds holds each fold's counts, document by document.
	Folds []eval.Row
	// predictions holds each document's record, by the model that did not see it.
	predictions []doc.Record
}

// Pooled returns the counts of all folds together.
func (v Validation) Pooled() eval.Row {
	all := eval.Row{Name: v.Folds[0].Name}
	for _, fold := range v.Folds {
		all.Documents = append(all.Documents, fold.Documents...)
	}
	return all
}

// Scores returns each fold's F1, and their sample standard deviation.
func (v Validation) Scores() (scores []float64, deviation float64) {
	for _, fold := range v.Folds {
		scores = append(scores, fold.Total().F1())
	}
	return scores, stat.StdDev(scores, nil)
}

// Comparison is what CrossValidate found.
type Comparison struct {
	// Results has the new settings and then, unless WhyAlone is set, the model's present ones.
	Results  []Validation
	WhyAlone string
	// Predictions are those of the new settings, as JSON Lines. The store has them at PredictionsAt.
	Predictions   []byte
	PredictionsAt string
	Read          Read
}

// choice is a way to train, with the name of its jobs.
type choice struct {
	name string
	Training
}

// currentChoice returns the settings that a name has now, or else why they
// cannot be compared with t.
func currentChoice(ctx context.Context, s store.Store, name string, t Training) (c []choice, why string, err error) {
	file, bundle, err := modelstore.Load(ctx, s, name)
	if errors.Is(err, registry.ErrNotFound) {
		return nil, "no model is named " + name + " yet", nil
	} else if err != nil {
		return nil, "", err
	}
	r, err := catalog.Find(bundle.Recipe)
	current, _ := json.Marshal(bundle.Settings) // plain values
	proposed, _ := json.Marshal(t.Settings)
	switch {
	case err != nil:
		return nil, "", err
	case r.Ranked != t.Recipe.Ranked:
		return nil, file.Name + " does another task", nil
	case r.Name == t.Recipe.Name && bytes.Equal(current, proposed) && t.Unlabelled == nil && t.Settings.Base == nil:
		return nil, file.Name + " has these same settings", nil
	}
	return []choice{{file.Name, Training{Recipe: r, Settings: bundle.Settings, Corpus: t.Corpus}}}, "", nil
}

// CrossValidate scores a training, and the settings that the model of that name
// has now, on the same k folds of documents. It publishes nothing.
func (e *Env) CrossValidate(job *jobs.Job, t Training, name string, k int) (result Comparison, err error) {
	ctx := job.Context()
	current, why, err := currentChoice(ctx, e.Store, name, t)
	if err != nil {
		return result, err
	}
	choices := append([]choice{{"new", t}}, current...)
	result.Results, result.WhyAlone = make([]Validation, len(choices)), why
	var layers doc.Layers
	for _, c := range choices {
		layers |= c.Recipe.Layers
	}
	err = e.rebuilding(job, "cache", t.isRepeatable(), func(a *attempt) error {
		d, err := a.trainingData(ctx, job, t, layers)
		if err != nil {
			return err
		}
		if len(d.IDs) < k {
			return fmt.Errorf("%d folds need as many labelled documents, and the corpus has %d", k, len(d.IDs))
		}
		result.Read = d.read()
		job.Stage("cross-validate", "folds", k*len(choices))
		for i, c := range choices {
			if result.Results[i], err = a.validate(ctx, job, c, d, cutFolds(d.IDs, k)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return result, err
	}
	job.Note("F1 %.4f over %d folds", result.Results[0].Pooled().Total().F1(), k)
	var lines bytes.Buffer
	for _, record := range result.Results[0].predictions {
		if err := output.WriteJSONLine(&lines, record); err != nil {
			return result, err
		}
	}
	key := "results/folds/" + job.ID() + ".jsonl"
	result.Predictions, result.PredictionsAt = lines.Bytes(), e.Store.String()+"/"+key
	return result, e.Store.Put(ctx, key, result.Predictions)
}

// fold is the documents whose shuffleKeys lie from First to Last.
type fold struct{ First, Last uint64 }

func (f fold) holds(d *doc.Document) bool {
	return f.First <= shuffleKey(d.ID) && shuffleKey(d.ID) <= f.Last
}

// cutFolds divides documents into k folds whose sizes differ by one at most.
func cutFolds(ids []string, k int) []fold {
	order := make([]uint64, len(ids))
	for i, id := range ids {
		order[i] = shuffleKey(id)
	}
	slices.Sort(order)
	folds := make([]fold, k)
	folds[k-1].Last = math.MaxUint64
	for i := 1; i < k; i++ {
		folds[i].First = order[i*len(order)/k]
		folds[i-1].Last = folds[i].First - 1
	}
	return folds
}

func (a *attempt) validate(ctx context.Context, job *jobs.Job, c choice, d *dataset, folds []fold) (Validation, error) {
	scored := make([]Validation, len(folds))
	g, ctx := errgroup.WithContext(ctx)
	for i, f := range folds {
		child := job.Child("fold", fmt.Sprintf("%s %d/%d", c.name, i+1, len(folds)))
		g.Go(func() (err error) {
			defer job.Advance(1)
			scored[i], err = a.engine(child, c.Training).runFold(ctx, c.Training, d, f)
			return child.Finish(err)
		})
	}
	all := Validation{Name: c.name}
	err := g.Wait()
	for _, v := range scored {
		all.Folds, all.predictions = append(all.Folds, v.Folds...), append(all.predictions, v.predictions...)
	}
	return all, err
}

// runFold trains on the documents outside a fold, and scores those in it.
func (e *engine) runFold(ctx context.Context, t Training, d *dataset, f fold) (Validation, error) {
	rest, err := e.Map(ctx, recipe.Call{Step: trainingPartStep(), Params: f, Over: []recipe.Dataset{d.shards}})
	if err != nil {
		return Validation{}, err
	}
	training := *d
	training.shards = rest
	bundle, err := e.train(ctx, t, &training)
	if err != nil {
		return Validation{}, err
	}
	model, err := e.Put(ctx, bundle)
	if err != nil {
		return Validation{}, err
	}
	outputs, err := e.Map(ctx, recipe.Call{Step: predictFoldStep(), Params: f, Shared: []recipe.Ref{model}, Encoder: t.Settings.Encoder, Over: []recipe.Dataset{d.shards}})
	if err != nil {
		return Validation{}, err
	}
	var predicted []doc.Record
	mentions := eval.NewMentions(nil)
	var entries []keys.Entry
	for _, key := range outputs {
		shard, err := store.LoadJSON[[]prediction](ctx, e.Store, key)
		if err != nil {
			return Validation{}, err
		}
		for _, p := range shard {
			p.Record.Source = d.sources[p.Record.ID]
			predicted = append(predicted, p.Record)
			mentions.Add(p.Gold, p.Record)
			entries = append(entries, keys.Entry{ID: p.Record.ID, Keys: p.Keys})
		}
	}
	report := mentions.Report()
	if t.Recipe.Ranked {
		report = eval.Keyphrases(keys.NewSet(entries), predicted)
	}
	return Validation{Folds: []eval.Row{report.Overall()}, predictions: predicted}, nil
}

// prediction is a record with the labels to score it against.
type prediction struct {
	Record, Gold doc.Record
	Keys         []doc.Key
}

func trainingPartStep() recipe.Step {
	return recipe.Step{Name: "fold-training", Version: 1, Run: func(_ context.Context, in recipe.Input) ([]byte, error) {
		f, docs, err := foldInput(in)
		if err != nil {
			return nil, err
		}
		return doc.Encode(slices.DeleteFunc(docs, f.holds))
	}}
}

func predictFoldStep() recipe.Step {
	return recipe.Step{Name: "fold-predictions", Version: extractVersion, Run: func(ctx context.Context, in recipe.Input) ([]byte, error) {
		f, docs, err := foldInput(in)
		if err != nil {
			return nil, err
		}
		m, err := model.OpenWith(in.Shared[0], func(encoder.Ref) (*encoder.Model, error) { return in.Encoder, nil })
		if err != nil {
			return nil, err
		}
		var predictions []prediction
		for _, d := range docs {
			if !f.holds(d) {
				continue
			}
			p := prediction{Gold: eval.GoldRecord(d), Keys: d.Keys}
			d.Mentions, d.Relations, d.Keys = nil, nil, nil
			if p.Record, err = m.Extract(ctx, d, recipe.Options{Top: model.DefaultTop}); err != nil {
				return nil, fmt.Errorf("%s: %w", d.ID, err)
			}
			predictions = append(predictions, p)
		}
		return json.Marshal(predictions)
	}}
}

func foldInput(in recipe.Input) (f fold, docs []*doc.Document, err error) {
	if err := json.Unmarshal(in.Params, &f); err != nil {
		return f, nil, err
	}
	err = in.EachDocument(func(d *doc.Document) { docs = append(docs, d) })
	return f, docs, err
}
