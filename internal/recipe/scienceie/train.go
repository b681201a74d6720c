package scienceie

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"golang.org/x/sync/errgroup"

	"keymill/internal/crf"
	"keymill/internal/nn"
	"keymill/internal/recipe"
	"keymill/internal/recipe/mention"
	"keymill/internal/recipe/scienceie/spannet"
	"keymill/internal/recipe/words"
)

const (
	defaultEta = 0.001
	pairCost   = 0.3

	// What a corpus gets that is too small for a trial.
	defaultCost, defaultMinCount, defaultThreshold = 1, 1, 0.25

	// smallCorpus is the number of tokens below which networks overfit sooner, and differ enough to be worth several.
	smallCorpus = 100_000

	fullNetwork, trialNetwork, teacherNetwork = "spans.network", "trial.network", "teacher.network"
)

// training is one run of the recipe.
type training struct {
	recipe.Engine
	docs recipe.Dataset
	// vectors is nil without an encoder.
	vectors  recipe.Dataset
	settings recipe.Settings
	setup
	// shared is the setup as it stood before training.
	shared recipe.Ref
	parts  recipe.Parts
}

func startTraining(ctx context.Context, e recipe.Engine, docs recipe.Dataset, s recipe.Settings) (*training, error) {
	scheme, err := mention.FindScheme(ctx, e, name, docs)
	if err != nil {
		return nil, err
	}
	t := &training{Engine: e, docs: docs, settings: s, parts: recipe.Parts{}}
	t.config = config{
		Version: configVersion, Scheme: *scheme, Lexicons: s.Lexicons, Words: words.Checksum(), Shape: networkShape(scheme, s),
		Judge: defaultJudge(), Threshold: defaultThreshold, FollowsAbbreviations: true,
	}
	return t, nil
}

// prepare hands the setup to the steps over documents, and computes the encoder's vectors if there is an encoder.
func (t *training) prepare(ctx context.Context) (err error) {
	if t.shared, err = mention.PutJSON(ctx, t, t.setup); err == nil && t.settings.Encoder != nil {
		t.vectors, err = t.Map(ctx, recipe.Call{Step: vectorsStep(), Encoder: t.settings.Encoder, Over: []recipe.Dataset{t.docs}})
	}
	return err
}

// networkShape is wider with an encoder, since that takes most of the time anyway.
func networkShape(scheme *mention.Scheme, s recipe.Settings) spannet.Shape {
	shape := spannet.Shape{
		Inputs: words.Builtin().Dimensions(), Features: tokenFeatures + len(s.Lexicons), Buckets: min(4096, 64+scheme.Tokens/8),
		Width: 96, SpanWidth: 64, Convolutions: 3, Types: len(scheme.Types), Relations: len(pairLabels(scheme)),
	}
	if s.Encoder != nil {
		shape.Inputs, shape.Width, shape.SpanWidth = shape.Inputs+s.Encoder.Dimensions, 128, 96
	}
	return shape
}

// call applies a step over documents to some passages.
func (t *training) call(step recipe.Step, passages selection, models ...recipe.Ref) recipe.Call {
	return recipe.Call{Step: step, Params: passages, Shared: append([]recipe.Ref{t.shared}, models...), Over: []recipe.Dataset{t.docs}}
}

// sampleTokens bounds the unlabelled text of the teacher and the CRF, and so
// the workers' memory. The final network reads all of it.
const sampleTokens = 2_500_000

func (t *training) sample() selection {
	return selection{To: min(1, sampleTokens/float64(t.Tokens)), AllLabelled: true}
}

// withVectors has a call read the encoder's vectors too, if there are any.
func (t *training) withVectors(c recipe.Call) recipe.Call {
	if t.vectors != nil {
		c.Over = append(c.Over, t.vectors)
	}
	return c
}

func train(ctx context.Context, e recipe.Engine, docs recipe.Dataset, s recipe.Settings) (recipe.Parts, error) {
	if s.Base != nil {
		return adapt(ctx, e, docs, s)
	}
	labelledShards := len(docs)
	docs, partial, err := completeLabels(ctx, e, docs, s)
	if err != nil {
		return nil, err
	}
	t, err := startTraining(ctx, e, docs, s)
	if err != nil {
		return nil, err
	}
	// Real labels are drawn more often, so that a large archive does not drown them.
	t.Repeats, t.Partial = min(8, len(s.Unlabelled)/(2*labelledShards+1)), partial
	if err := t.prepare(ctx); err != nil {
		return nil, err
	}
	tried, err := t.runTrial(ctx)
	if err != nil {
		return nil, err
	}
	var spans, relations recipe.Ref
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return t.trainFinalNetworks(groupCtx, tried) })
	group.Go(func() (err error) {
		spans, err = t.fitSpans(groupCtx, spansFit, t.sample(), tried.penalties)
		return err
	})
	if len(t.Relations) > 0 {
		group.Go(func() (err error) {
			relations, err = t.fitRelations(groupCtx)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if t.parts[spansFit+".crf"], err = t.Get(ctx, spans); err == nil && relations != "" {
		t.parts[relationsFit+".crf"], err = t.Get(ctx, relations)
	}
	if err != nil {
		return nil, err
	}
	return t.finish()
}

// finish returns the parts of the model.
func (t *training) finish() (_ recipe.Parts, err error) {
	t.parts[words.Part] = words.BuiltinFile()
	t.parts[configPart], err = json.Marshal(t.config)
	return t.parts, err
}

// fullPasses is the most passes that help a network. With more, it learns its examples by heart.
const fullPasses = 8

// trialPasses are those of the trial's network. If the final one goes on from it, it makes
// half as many more, so on a small corpus the trial leaves room for those.
func (t *training) trialPasses() int {
	if t.vectors == nil && t.Tokens < smallCorpus {
		return 6
	}
	return fullPasses
}

// descent makes the given number of passes over a small corpus. A large one gets half as many or
// fewer, in batches that keep several workers busy.
func (t *training) descent(passages selection, passes int) nn.Options {
	count := int(float64(t.Tokens)*(passages.To-passages.From))/usualPassage + 1
	batch, rate := max(4, min(64, count/100)), float32(0.003)
	if t.vectors != nil { // there are six times as many inputs
		rate = 0.002
	}
	return nn.Options{Batch: batch, Epochs: passes / 2, MinSteps: max(60, min(1500, passes*count/batch)), MaxSteps: 5000, Rate: rate, Decay: 0.05}
}

// trainNetwork returns the weights of a network, which start at random if start is nil.
func (t *training) trainNetwork(ctx context.Context, name string, passages selection, start []float32, o nn.Options) ([]float32, error) {
	examples, err := t.Map(ctx, t.withVectors(t.call(examplesStep(), passages)))
	if err != nil {
		return nil, err
	}
	params := networkParams{Shape: t.Shape, InputDropout: 0.3, StateDropout: 0.2}
	if t.vectors != nil {
		params.InputDropout = 0.5
	}
	if start == nil {
		start = spannet.New(t.Shape).RandomWeights(uint64(hash(name)))
	}
	call := recipe.Call{Step: networkStep(), Params: params, Over: []recipe.Dataset{examples}}
	return t.Learn(ctx, recipe.Learning{Name: name, Call: call, Start: start, Options: o})
}

// trainFinalNetworks goes on from the trial's network. With an encoder it keeps that, and trains
// others anew: their average is more accurate, and they add little to extraction's time.
func (t *training) trainFinalNetworks(ctx context.Context, tried trial) error {
	start, passes, names := tried.network, fullPasses, []string{fullNetwork}
	keep := func(name string, weights []float32) {
		t.Networks = append(t.Networks, name)
		t.parts[name] = spannet.Marshal(spannet.Favour(t.Shape, weights, tried.favours))
	}
	switch {
	case start == nil:
	case t.vectors == nil:
		passes = t.trialPasses() / 2
	default:
		defer keep(trialNetwork, tried.network)
		if start = nil; t.Tokens < smallCorpus {
			names = append(names, "spans-2.network", "spans-3.network")
		}
	}
	for _, name := range names {
		weights, err := t.trainNetwork(ctx, name, everyPassage, start, t.descent(everyPassage, passes))
		if err != nil {
			return err
		}
		keep(name, weights)
	}
	return nil
}

// fit trains a CRF on what a call writes. It adds a blank row for each label,
// so that the model has every label, however small the corpus.
func (t *training) fit(ctx context.Context, f recipe.Fit, columns recipe.Call, labels []string) (recipe.Ref, error) {
	files, err := t.Map(ctx, columns)
	if err != nil {
		return "", err
	}
	var blankRows []byte
	for _, label := range labels {
		blankRows = crf.AppendRows(blankRows, recipe.OneRow(append(make([]string, f.Features), label)))
	}
	last, err := t.Put(ctx, blankRows)
	if err != nil {
		return "", err
	}
	f.Columns = append(slices.Clip(files), last)
	return t.Fit(ctx, f)
}

// fitSpans trains a span CRF with the user's settings.
func (t *training) fitSpans(ctx context.Context, name string, passages selection, p penalties) (recipe.Ref, error) {
	f, err := t.settings.NewFit(name, nil, ownColumns)
	if err != nil {
		return "", err
	}
	f.Cost, f.MinCount, f.Eta, f.Holdout = p.cost, p.minCount, cmp.Or(f.Eta, defaultEta), name == spansFit
	return t.fit(ctx, f, t.call(columnsStep(), passages), spanLabels)
}

func (t *training) fitRelations(ctx context.Context) (recipe.Ref, error) {
	f := recipe.Fit{Name: relationsFit, Features: pairColumns, Label: pairColumns, Template: pairTemplate(), Cost: pairCost, Eta: defaultEta}
	return t.fit(ctx, f, t.call(pairsStep(), everyPassage), pairClasses(&t.Scheme))
}
