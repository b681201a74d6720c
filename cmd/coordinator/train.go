package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keymill/internal/jobs"
	"keymill/internal/model/builtin"
	"keymill/internal/model/modelstore"
	"keymill/internal/pipeline"
	"keymill/internal/recipe"
	"keymill/internal/source"
	"keymill/internal/store"
	"keymill/internal/store/registry"
)

// defaultMaxWeights is chosen by the measurement in docs/reference/performance.md.
const defaultMaxWeights = 8_000_000

type trainFlags struct {
	corpusFlags
	encoder                          encoderFlags
	model, from, adapt, holdout, out string
	unlabelled                       []string
	folds                            int
}

func trainCommand(a *app) *cobra.Command {
	var f trainFlags
	cmd := &cobra.Command{
		Use:   "train (--recipe R | --adapt MODEL) --model NAME [INPUT...]",
		Short: "Train a model on labelled documents, or on lexicons and raw text",
		Long: `Train a model, and keep it in the store as the next version of NAME.

The recipes scienceie and ntnu learn typed mentions and relations from labelled spans (brat,
PubTator, CoNLL and others). The recipes keyphrases and bhaskar learn ranked lists, from
--keys or else from each paper's own keywords. With --encoder, scienceie and keyphrases also
read a pretrained transformer's vectors, which is more accurate and slower. Run again, train
reuses all that has not changed, and after a crash it goes on from its last checkpoint.

With --unlabelled, scienceie needs no labels: each lexicon's NAME is a type, and the model
also finds names that the lexicon lacks. --adapt teaches a model corrections and new types
from a few documents, and keeps the rest of what it knows.`,
		Example: `  coordinator train --recipe scienceie --model mine annotated/
  coordinator train --recipe scienceie --model mine --encoder FacebookAI/roberta-base annotated/
  coordinator train --recipe scienceie --model mine --lexicon Alloy=alloys.csv --unlabelled papers/
  coordinator train --adapt biomedical --model mine corrected/
  coordinator train --recipe keyphrases --model journal --keys keywords.csv papers/
  coordinator train --recipe ntnu --model mine --template new.template --folds 5 annotated/`,
		Args: func(cmd *cobra.Command, inputs []string) error {
			if f.unlabelled != nil {
				return nil
			}
			return cobra.MinimumNArgs(1)(cmd, inputs)
		},
		RunE: func(cmd *cobra.Command, inputs []string) error {
			zero := refuseZero(cmd.Flags(), "cost", "eta", "max-iter", "sample", "folds")
			if err := cmp.Or(zero, f.encoder.check(cmd.Flags()), f.checkAdapt(cmd.Flags()), f.check(), f.checkPaths(inputs)); err != nil {
				return err
			}
			return f.run(cmd.Context(), a, inputs)
		},
	}
	f.addFlags(cmd)
	flags := cmd.Flags()
	f.encoder.addFlags(flags)
	flags.StringVar(&f.model, "model", "", "the `NAME` of the model")
	flags.Float64VarP(&f.settings.Cost, "cost", "c", 0, "`C`: the higher, the closer the fit to the training data (default: the recipe's)")
	flags.IntVarP(&f.settings.MinCount, "freq", "f", 0, "drop attributes seen fewer than `N` times (default: the recipe's)")
	flags.Float64VarP(&f.settings.Eta, "eta", "e", 0, "stop when the objective changes by less than the share `ETA` (default: the recipe's)")
	flags.StringVarP(&f.settings.Algorithm, "algorithm", "a", "", "`ALG` is "+algorithms+" (default: the recipe's)")
	flags.IntVar(&f.settings.MaxIterations, "max-iter", 0, "stop after `N` iterations")
	flags.Int64Var(&f.settings.MaxWeights, "max-weights", defaultMaxWeights, "raise -f until each CRF has at most `N` weights; 0 sets no limit")
	flags.StringVar(&f.from, "from", "", "start from the weights of `MODEL`")
	flags.StringVar(&f.adapt, "adapt", "", "teach `MODEL` the labelled documents, and keep the rest of what it knows")
	flags.StringArrayVar(&f.unlabelled, "unlabelled", nil, "also learn from the raw text at `PATH`; may be repeated")
	flags.BoolVar(&f.settings.FromScratch, "from-scratch", false, "keyphrases: start from random weights, not from the built-in model")
	flags.BoolVar(&f.settings.Balance, "balance", false, "keyphrases: give small inputs more weight, so that a large one does not drown them")
	flags.StringVar(&f.holdout, "holdout", "", "score the labelled documents at `PATH` as training goes")
	flags.IntVar(&f.folds, "folds", 0, "cross-validate on `K` folds, against NAME's settings, and publish nothing")
	flags.StringVar(&f.out, "out", "", "with --folds, also write the out-of-fold predictions to `FILE`")
	a.addCheckpointFlag(flags)
	_ = cmd.MarkFlagRequired("model") // it exists
	return cmd
}

func (f *trainFlags) check() (err error) {
	if f.model, err = registry.CleanName(f.model); err != nil {
		return usagef("--model: %w", err)
	}
	switch {
	case f.settings.MaxWeights < 0:
		return usagef("--max-weights must not be negative")
	case f.folds != 0 && (f.folds < 2 || f.folds > maxFolds):
		return usagef("--folds must be from 2 to %d", maxFolds)
	case f.folds != 0 && (f.holdout != "" || f.from != ""):
		return usagef("--folds holds out each document in turn and trains from zero, so it takes neither --holdout nor --from")
	case f.folds == 0 && f.out != "":
		return usagef("--out is for the predictions of --folds; 'coordinator models export' writes a model to a file")
	case f.holdout == source.Stdin:
		return usagef("--holdout cannot be standard input")
	}
	s := &f.settings
	s.Algorithm = spellAlgorithm(s.Algorithm)
	return checkLearner(pipeline.Learner{Algorithm: s.Algorithm, Cost: s.Cost, Eta: s.Eta, MaxIterations: s.MaxIterations}, s.MinCount)
}

// checkAdapt refuses the flags that an adapted model takes from its base.
func (f *trainFlags) checkAdapt(flags *pflag.FlagSet) error {
	if f.adapt == "" && f.recipe == "" {
		return usagef(`required flag(s) "recipe" not set: give --recipe, or --adapt with a model`)
	}
	for _, name := range strings.Fields("template lexicon from from-scratch cost freq eta algorithm max-iter") {
		if f.adapt != "" && flags.Changed(name) {
			return usagef("--adapt goes on from the model's own features and weights, so it takes no --%s", name)
		}
	}
	return nil
}

// checkRecipe refuses the flags that do not go with the recipe.
func (f *trainFlags) checkRecipe(r recipe.Recipe, inputs []string) error {
	switch {
	case (f.settings.FromScratch || f.settings.Balance) && r.Name != "keyphrases":
		return usagef("--from-scratch and --balance are for the keyphrases recipe")
	case f.adapt != "" && !r.Adapts:
		return usagef("%s is a model of the recipe %s, which cannot be adapted; scienceie and keyphrases can", f.adapt, r.Name)
	case f.unlabelled == nil:
		return nil
	case !r.Adapts || r.Ranked && f.adapt == "":
		return usagef("--unlabelled is for the recipe scienceie, or for --adapt")
	case slices.Contains(f.unlabelled, source.Stdin) && slices.Contains(inputs, source.Stdin):
		return usagef("standard input cannot be both labelled and --unlabelled")
	case len(inputs) == 0 && (f.adapt != "" || f.folds != 0 || f.holdout != ""):
		return usagef("--adapt, --folds and --holdout need labelled documents as INPUT")
	case len(inputs) == 0 && f.lexicons == nil:
		return usagef("with no labelled INPUT, --unlabelled needs a --lexicon NAME=FILE for each type to find")
	}
	return nil
}

// loadBase returns the model to adapt, with its encoder in the store, and takes its recipe.
func (f *trainFlags) loadBase(ctx context.Context, a *app, s store.Store) (*recipe.Bundle, error) {
	file, base, err := modelstore.Load(ctx, s, f.adapt)
	if err == nil {
		_, err = modelstore.Open(ctx, s, file.Bundle, a.hub())
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("--adapt: %w", err)
	case base.Recipe == builtin.Lexicon:
		return nil, usagef("%s only matches names, so it cannot be adapted: train with --recipe scienceie, --lexicon and --unlabelled", f.adapt)
	case f.recipe != "" && !strings.EqualFold(f.recipe, base.Recipe):
		return nil, usagef("%s is a model of the recipe %s, so --recipe cannot be %s", f.adapt, base.Recipe, f.recipe)
	}
	f.recipe = base.Recipe
	return base, nil
}

// checkPaths keeps --out off the user's files, and held-out documents out of training.
func (f *trainFlags) checkPaths(inputs []string) error {
	for _, input := range inputs {
		if f.holdout != "" && input != source.Stdin && source.IsS3(input) == source.IsS3(f.holdout) && (isWithin(f.holdout, input) || isWithin(input, f.holdout)) {
			return usagef("--holdout %s overlaps the input %s, so its documents would be trained on: keep them in a folder of their own", f.holdout, input)
		}
	}
	return refuseOverwrite(f.out, f.files(slices.Concat(inputs, f.unlabelled))...)
}

// isWithin reports whether path is root or lies below it. Either may be in S3.
func isWithin(path, root string) bool {
	path, errPath := filepath.Abs(path)
	root, errRoot := filepath.Abs(root)
	below, err := filepath.Rel(root, path)
	return cmp.Or(errPath, errRoot, err) == nil && filepath.IsLocal(below)
}

// request reads the files and models that the flags name.
func (f *trainFlags) request(ctx context.Context, a *app, s store.Store, inputs []string) (t pipeline.Training, err error) {
	var base *recipe.Bundle
	if f.adapt != "" {
		if base, err = f.loadBase(ctx, a, s); err != nil {
			return t, err
		}
	}
	if t, err = f.training(a, inputs); err != nil {
		return t, err
	} else if err := f.checkRecipe(t.Recipe, inputs); err != nil {
		return t, err
	}
	if base != nil {
		if f.encoder.name != "" && (!t.Recipe.Ranked || base.Settings.Encoder != nil) {
			return t, usagef("--adapt takes --encoder only for a keyphrases model that has none")
		}
		t.Adapt(base)
	}
	if f.unlabelled != nil {
		f.rawInputs = *f.another()
		t.Unlabelled = new(f.rawInputs.corpus(a, f.unlabelled))
	}
	if f.holdout != "" {
		t.Holdout = new(f.another().corpus(a, []string{f.holdout}))
		t.Holdout.Options, t.Holdout.Keys = t.Corpus.Options, t.Corpus.Keys
	}
	if f.from != "" {
		if _, t.From, err = modelstore.Load(ctx, s, f.from); err != nil {
			return t, fmt.Errorf("--from: %w", err)
		}
	}
	err = f.encoder.apply(ctx, a, s, &t)
	return t, err
}

func (f *trainFlags) run(ctx context.Context, a *app, inputs []string) error {
	s, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	t, err := f.request(ctx, a, s, inputs)
	if err != nil {
		return err
	}
	if f.folds != 0 {
		return f.crossValidate(ctx, a, s, t)
	}
	var version registry.Version
	var read pipeline.Read
	err = a.runJob(ctx, s, jobs.Request{Kind: "train", Name: f.model}, os.Stderr, func(env *pipeline.Env, job *jobs.Job) (err error) {
		version, read, err = env.Train(job, t, f.model)
		return err
	})
	if errors.Is(err, pipeline.ErrNoSpans) && f.lexicons != nil && t.Recipe.Adapts {
		return fmt.Errorf("%w; to learn from the lexicons and raw text, put --unlabelled before each file or folder", err)
	} else if err != nil {
		return err
	}
	fmt.Println(version)
	return f.conclude(a, read)
}
