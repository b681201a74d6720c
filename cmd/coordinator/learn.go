package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keymill/internal/crf"
	"keymill/internal/crf/crfpp"
	"keymill/internal/crf/fit"
	"keymill/internal/crf/modelfile"
	"keymill/internal/jobs"
	"keymill/internal/jobs/progress"
	"keymill/internal/pipeline"
	"keymill/internal/results"
	"keymill/internal/source"
	"keymill/internal/store"
	"keymill/internal/support/version"
)

type learnFlags struct {
	pipeline.Learning
	threads       int
	text, convert bool
	from          string
	items, wapiti bool
	parameters    []string
	c1, c2        float64
}

func learnCommand(a *app) *cobra.Command {
	f := learnFlags{Learning: pipeline.Learning{Log: os.Stdout}}
	cmd := &cobra.Command{
		Use:   "learn {TEMPLATE | --wapiti PATTERNS | --items} TRAIN MODEL_FILE",
		Short: "Train a CRF on a column file, as crf_learn or Wapiti does, or on CRFsuite's items",
		Long: `Train a CRF on a CRF++ column file, whose last column is the label, and write CRF++'s binary
model. With --wapiti, take Wapiti's patterns and penalties, and write its model. With --items,
train on one of CRFsuite's item files, whose first field is the label, and write CRFsuite's model.
TRAIN may be - for standard input.

With --nats the work is spread over the workers, and the model is the same to the byte. After a
crash, the same command goes on from its last checkpoint, which lies beside MODEL_FILE or, with
--nats, in the store. A training that ends leaves nothing but the model.

Through a link named crf_learn, the program acts as this command.`,
		Example: `  coordinator learn -c 4 -f 3 chunking.template train.txt chunker.model
  coordinator learn --from chunker.model --holdout dev.txt new.template train.txt new.model
  coordinator learn -C chunker.model.txt chunker.model
  coordinator learn --wapiti date.template date.train model.wapiti
  coordinator learn --items --c1 0.1 --c2 0.1 train.items chunker.crfsuite`,
		Version: version.String(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := cmp.Or(f.checkFiles(cmd.Context(), args), f.checkSettings(cmd.Flags()), a.useThreads(f.threads)); err != nil {
				return err
			}
			if f.convert {
				return convertModel(cmd.Context(), args[0], args[1])
			}
			return f.run(cmd.Context(), a, args[0], args[len(args)-2], args[len(args)-1])
		},
	}
	flags := cmd.Flags()
	flags.IntVarP(&f.MinCount, "freq", "f", 1, "drop attributes seen fewer than `N` times")
	flags.IntVarP(&f.MaxIterations, "maxiter", "m", 100000, "stop after `N` iterations")
	flags.Float64VarP(&f.Cost, "cost", "c", 1, "`C`: the higher, the closer the fit to the training data")
	flags.Float64VarP(&f.Eta, "eta", "e", 0.0001, "stop when the objective changes by less than the share `ETA`, three times running")
	flags.BoolVarP(&f.convert, "convert", "C", false, "convert a text model to binary: learn -C TEXT_MODEL MODEL_FILE")
	flags.BoolVarP(&f.text, "textmodel", "t", false, "also write the model as text, to MODEL_FILE.txt")
	flags.StringVarP(&f.Algorithm, "algorithm", "a", "CRF-L2", "`ALG` is "+algorithms+"; with --items, "+itemAlgorithms)
	flags.IntVarP(&f.threads, "thread", "p", 0, "use `N` threads (default: --threads)")
	flags.IntVarP(&f.Shrinking, "shrinking-size", "H", 20, "MIRA sets a sequence aside once it is right `N` times running")
	flags.StringVar(&f.from, "from", "", "start from the weights in `MODEL_FILE`, matched by name")
	flags.StringVar(&f.HoldoutName, "holdout", "", "report accuracy and chunk F1 on the labelled `FILE` as training goes")
	a.addCheckpointFlag(flags)
	flags.BoolVar(&f.items, "items", false, "TRAIN is one of CRFsuite's item files; use CRFsuite's defaults, and write its model")
	flags.BoolVar(&f.wapiti, "wapiti", false, "the template is Wapiti's patterns; use its penalties, --c1 0.5 --c2 0.00005, and write its model")
	flags.Float64Var(&f.c1, "c1", 0, "add `X` times the sum of the weights' sizes to the loss")
	flags.Float64Var(&f.c2, "c2", 0, "add `X` times the sum of the weights' squares to the loss (with --items, 1 by default)")
	flags.StringArrayVar(&f.parameters, "set", nil, "with --items, set one of CRFsuite's parameters: `NAME=VALUE`")
	return cmd
}

func (f *learnFlags) checkSettings(flags *pflag.FlagSet) (err error) {
	penalties, cost := flags.Changed("c1") || flags.Changed("c2"), flags.Changed("cost") || flags.Changed("algorithm")
	switch {
	case f.wapiti && (f.items || f.text || f.convert):
		return usagef("--wapiti does not go with --items, -t or -C")
	case f.items:
		f.Learner, err = itemSettings(flags, f.Algorithm, f.parameters)
		return err
	case flags.Changed("set"):
		return usagef("--set needs --items")
	case penalties && cost:
		return usagef("set the penalty with --c1 and --c2, or with -a and -c, and not both")
	case f.Shrinking < 1:
		return usagef("the shrinking size (-H) must be 1 or more")
	}
	f.Algorithm = spellAlgorithm(f.Algorithm)
	if err := cmp.Or(refuseZero(flags, "cost", "eta", "maxiter"), checkLearner(f.Learner, f.MinCount)); err != nil || cost || !penalties && !f.wapiti {
		return err
	}
	if f.Algorithm = fit.L1L2; f.wapiti {
		f.Rho1, f.Rho2 = fit.WapitiDefaults().Rho1, fit.WapitiDefaults().Rho2
	}
	if flags.Changed("c1") {
		f.Rho1 = f.c1
	}
	if flags.Changed("c2") {
		f.Rho2 = 2 * f.c2
	}
	return usage(f.Check())
}

func (f *learnFlags) checkFiles(ctx context.Context, args []string) error {
	switch {
	case f.convert && len(args) != 2:
		return usagef("learn -C takes two files: TEXT_MODEL MODEL_FILE")
	case f.items && len(args) != 2:
		return usagef("learn --items takes two files, and no template: TRAIN MODEL_FILE")
	case !f.convert && !f.items && len(args) != 3:
		return usagef("learn takes three files, TEMPLATE TRAIN MODEL_FILE, or with --items two")
	}
	model, inputs := args[len(args)-1], append([]string{f.HoldoutName}, args[:len(args)-1]...)
	if err := checkModelPath(ctx, model, inputs...); err != nil {
		return err
	}
	if f.text && !f.convert {
		if err := checkModelPath(ctx, model+".txt", inputs...); err != nil {
			return fmt.Errorf("-t: %w", err)
		}
	}
	return nil
}

func (f *learnFlags) run(ctx context.Context, a *app, templateFile, trainFile, modelFile string) error {
	if err := f.readInputs(templateFile); err != nil {
		return err
	}
	file, name, err := source.OpenInput(trainFile)
	if err != nil {
		return err
	}
	defer file.Close()
	f.File, f.Name = file, name
	checkpoint := pipeline.NewCheckpointFile(modelFile, a.tell)
	if a.nats == "" && !source.IsS3(modelFile) {
		f.Checkpoints = checkpoint
	}
	write := results.WriteWhole
	if modelFile == "-" && f.Log != os.Stdout { // as in "wapiti train", which logs to standard error
		write = func(_ context.Context, _ string, write func(io.Writer) error) error { return write(os.Stdout) }
	}
	// The file is opened first, so that a path that cannot be written costs no training.
	err = write(ctx, modelFile, func(w io.Writer) error {
		start := time.Now()
		fmt.Fprintf(f.Log, "keymill %s\n\n", version.String())
		f.Started = func(sequences, weights int) { f.printHeader(time.Since(start), sequences, weights, a.threads) }
		model, err := f.train(ctx, a)
		if errors.Is(err, pipeline.ErrItemFile) {
			return fmt.Errorf("%w: train on it with learn --items TRAIN MODEL_FILE", err)
		} else if err != nil {
			return err
		}
		if f.text {
			if err := results.WriteWhole(ctx, modelFile+".txt", func(w io.Writer) error { return crfpp.WriteText(w, model) }); err != nil {
				return err
			}
		}
		if err := modelfile.Write(w, model); err != nil {
			return err
		}
		fmt.Fprintf(f.Log, "\nDone!%.2f s\n\n", time.Since(start).Seconds())
		return nil
	})
	if err == nil {
		checkpoint.Remove()
	}
	return err
}

// train opens the store and NATS only if the training needs them.
func (f *learnFlags) train(ctx context.Context, a *app) (model *crf.Model, err error) {
	var s store.Store
	log := io.Discard
	needsStore, err := f.NeedsStore(ctx)
	if err == nil && needsStore {
		s, err = a.openStore(ctx)
		log = progress.Plain(os.Stderr) // bars would overwrite the iter= lines
	}
	if err != nil {
		return nil, err
	}
	err = a.runJob(ctx, s, jobs.Request{Kind: "learn", Name: f.Name, Ephemeral: true}, log, func(env *pipeline.Env, job *jobs.Job) (err error) {
		model, err = env.Learn(job, f.Learning)
		return err
	})
	return model, err
}

// readInputs reads every input but the training file.
func (f *learnFlags) readInputs(templateFile string) (err error) {
	if f.from != "" {
		if f.From, err = modelfile.Read(f.from); err != nil {
			return err
		}
		if f.From.Items != f.items || f.From.Template.IsWapiti() != f.wapiti {
			return usagef("%s: a CRFsuite model goes with --items, a Wapiti model with its patterns, and a CRF++ model with a template", f.from)
		}
	}
	if templateFile == "" && f.From != nil {
		f.Template = f.From.Template
	} else if !f.items {
		text, err := os.ReadFile(templateFile)
		if err != nil {
			return err
		}
		if f.Template, err = crf.Parser(f.wapiti)(templateFile, text); err != nil {
			return err
		}
	}
	if f.HoldoutName != "" {
		f.Holdout, err = os.ReadFile(f.HoldoutName)
	}
	return err
}

// printHeader prints crf_learn's first lines, which users' scripts read, and then the
// settings, as the program whose model this is would.
func (f *learnFlags) printHeader(reading time.Duration, sequences, weights, threads int) {
	fmt.Fprintf(f.Log, "reading training data: \nDone!%.2f s\n\n", reading.Seconds())
	fmt.Fprintf(f.Log, "Number of sentences: %d\nNumber of features:  %d\nNumber of thread(s): %d\n", sequences, weights, threads)
	switch {
	case f.items:
		fmt.Fprintf(f.Log, "algorithm: %s\n", f.Algorithm)
		for _, p := range f.Parameters() {
			fmt.Fprintf(f.Log, "%s: %v\n", p.Name, reflect.ValueOf(p.Value).Elem())
		}
	case f.Algorithm == fit.L1L2:
		fmt.Fprintf(f.Log, "rho1:                %g\nrho2:                %g\n", f.Rho1, f.Rho2)
	default:
		fmt.Fprintf(f.Log, "Freq:                %d\neta:                 %.5f\nC:                   %.5f\nshrinking size:      %d\n", f.MinCount, f.Eta, f.Cost, f.Shrinking)
	}
}

func convertModel(ctx context.Context, textFile, modelFile string) error {
	model, err := modelfile.Read(textFile)
	if err != nil {
		return err
	}
	return results.WriteWhole(ctx, modelFile, func(w io.Writer) error { return modelfile.Write(w, model) })
}
