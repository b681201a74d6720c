package scienceie

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"keymill/internal/crf"
	"keymill/internal/featurize"
	"keymill/internal/recipe"
	"keymill/internal/recipe/mention"
	"keymill/internal/recipe/words"
)

// The defaults of the span CRF. Annotators disagree about edges, so a strong
// penalty gives the best probabilities.
const (
	spanCost     = 0.05
	spanMinCount = 2
	defaultEta   = 0.001
	pairCost     = 0.3
)

// training is one run of the recipe.
type training struct {
	recipe.Engine
	docs     recipe.Dataset
	settings recipe.Settings
	config   config
	// shared are the config and the word table, which every step over documents reads.
	shared []recipe.Ref
	// share is the part of the documents that the networks learn from.
	share float64
}

func startTraining(ctx context.Context, e recipe.Engine, docs recipe.Dataset, s recipe.Settings) (*training, error) {
	scheme, err := mention.Survey(ctx, e, name, docs)
	if err != nil {
		return nil, err
	}
	t := &training{
		Engine: e, docs: docs, settings: s, shared: make([]recipe.Ref, 2),
		config: config{Version: configVersion, Scheme: *scheme, Lexicons: s.Lexicons},
		share:  min(1, maxNetworkMentions/float64(scheme.Mentions)),
	}
	if t.shared[0], err = mention.PutJSON(ctx, e, t.config); err != nil {
		return nil, err
	}
	t.shared[1], err = e.Put(ctx, words.BuiltinFile())
	return t, err
}

func (t *training) mapDocuments(ctx context.Context, step recipe.Step, params any, more ...recipe.Ref) (recipe.Dataset, error) {
	return t.Map(ctx, recipe.Call{Step: step, Params: params, Shared: slices.Concat(t.shared, more), Over: []recipe.Dataset{t.docs}})
}

func train(ctx context.Context, e recipe.Engine, docs recipe.Dataset, s recipe.Settings) (recipe.Parts, error) {
	t, err := startTraining(ctx, e, docs, s)
	if err != nil {
		return nil, err
	}
	if t.share < 1 {
		e.Note(fmt.Sprintf("The reranker and the type classifier learn from %.0f%% of the documents, and the CRFs from all.", 100*t.share))
	}
	trainers := map[string]func(context.Context) (recipe.Ref, error){
		spansFit + ".crf": t.trainSpans, rerankerPart: t.trainReranker, typerPart: t.trainTyper,
	}
	if len(t.config.Relations) > 0 {
		trainers[relationsFit+".crf"] = t.trainRelations
	}
	parts, err := t.trainParts(ctx, trainers)
	if err != nil {
		return nil, err
	}
	var r trainedReranker
	if err := json.Unmarshal(parts[rerankerPart], &r); err != nil {
		return nil, fmt.Errorf("read the reranker: %w", err)
	}
	parts[rerankerPart], t.config.Threshold, parts[wordsPart] = r.Network, r.Threshold, words.BuiltinFile()
	parts[configPart], err = json.Marshal(t.config)
	return parts, err
}

func (t *training) trainParts(ctx context.Context, trainers map[string]func(context.Context) (recipe.Ref, error)) (recipe.Parts, error) {
	parts := recipe.Parts{}
	var lock sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for part, trainer := range trainers {
		group.Go(func() error {
			ref, err := trainer(ctx)
			if err != nil {
				return err
			}
			data, err := t.Get(ctx, ref)
			lock.Lock()
			defer lock.Unlock()
			parts[part] = data
			return err
		})
	}
	return parts, group.Wait()
}

// spanFit describes a span CRF with the user's settings.
func (t *training) spanFit(ctx context.Context, name string, files recipe.Dataset) (recipe.Fit, error) {
	s := t.settings
	rules, err := featurize.WithLexiconRules(s.Template, ownColumns, len(s.Lexicons))
	if err != nil {
		return recipe.Fit{}, err
	}
	features, labels := ownColumns+len(s.Lexicons), spanLabels()
	minCount := cmp.Or(s.MinCount, spanMinCount)
	seed, err := t.seed(ctx, features, labels[:])
	return recipe.Fit{
		Name: name, Columns: append(slices.Clip(files), seed), Features: features, Label: features, Template: rules,
		Cost: cmp.Or(s.Cost, spanCost), MinCount: minCount, Eta: cmp.Or(s.Eta, defaultEta),
		Algorithm: s.Algorithm, MaxIterations: s.MaxIterations,
	}, err
}

// seed returns a column file with one blank row for each label. With it a model
// has every label, however small the corpus or the fold.
func (t *training) seed(ctx context.Context, features int, labels []string) (recipe.Ref, error) {
	var file []byte
	for _, label := range labels {
		file = crf.AppendRows(file, oneRow(append(make([]string, features), label)))
	}
	return t.Put(ctx, file)
}

func (t *training) trainSpans(ctx context.Context) (recipe.Ref, error) {
	files, err := t.mapDocuments(ctx, columnsStep(), everyFold)
	if err != nil {
		return "", err
	}
	fit, err := t.spanFit(ctx, spansFit, files)
	if err != nil {
		return "", err
	}
	fit.Holdout = true
	return t.Fit(ctx, fit)
}

// trainReranker shows the reranker the mistakes that the span CRF will make:
// each document's candidates come from a CRF that has not seen it.
func (t *training) trainReranker(ctx context.Context) (recipe.Ref, error) {
	files := make([]recipe.Dataset, folds)
	group, groupCtx := errgroup.WithContext(ctx)
	for fold := range files {
		group.Go(func() (err error) {
			files[fold], err = t.mapDocuments(groupCtx, columnsStep(), fold)
			return err
		})
	}
	err := group.Wait()
	if err != nil {
		return "", err
	}
	fits := make([]recipe.Fit, folds)
	for fold := range fits {
		others := slices.Concat(slices.Concat(files[:fold], files[fold+1:])...)
		if fits[fold], err = t.spanFit(ctx, fmt.Sprintf("%s-without-%d", spansFit, fold+1), others); err != nil {
			return "", err
		}
	}
	models, err := mention.FitAll(ctx, t, fits)
	if err != nil {
		return "", err
	}
	examples, err := t.mapDocuments(ctx, candidatesStep(), t.share, models...)
	if err != nil {
		return "", err
	}
	return t.Gather(ctx, recipe.Call{Step: rerankerStep(), Params: len(t.config.Types), Over: []recipe.Dataset{examples}})
}

func (t *training) trainTyper(ctx context.Context) (recipe.Ref, error) {
	examples, err := t.mapDocuments(ctx, mentionsStep(), t.share)
	if err != nil {
		return "", err
	}
	return t.Gather(ctx, recipe.Call{Step: typerStep(), Params: len(t.config.Types), Over: []recipe.Dataset{examples}})
}

func (t *training) trainRelations(ctx context.Context) (recipe.Ref, error) {
	files, err := t.mapDocuments(ctx, pairsStep(), nil)
	if err != nil {
		return "", err
	}
	labels := []string{unrelated}
	for _, l := range pairLabels(&t.config.Scheme) {
		labels = append(labels, l.String())
	}
	seed, err := t.seed(ctx, pairColumns, labels)
	if err != nil {
		return "", err
	}
	return t.Fit(ctx, recipe.Fit{
		Name: relationsFit, Columns: append(slices.Clip(files), seed), Features: pairColumns, Label: pairColumns,
		Template: pairTemplate(), Cost: pairCost, Eta: defaultEta,
	})
}
