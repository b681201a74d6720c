package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"keymill/internal/crf"
	"keymill/internal/crf/crfpp"
	"keymill/internal/jobs"
	"keymill/internal/output"
	"keymill/internal/pipeline"
	"keymill/internal/store"
	"keymill/internal/support/version"
)

type learnFlags struct {
	pipeline.Learner
	minCount, threads int
	text, convert     bool
	from, holdout     string
}

func learnCommand(a *app) *cobra.Command {
	var f learnFlags
	cmd := &cobra.Command{
		Use:   "learn TEMPLATE TRAIN MODEL_FILE",
		Short: "Train a CRF++ model on a column file, as crf_learn does",
		Long: `Train a CRF on a CRF++ column file, whose last column is the label, and write CRF++'s binary
model. With --nats the work is spread over the workers, and the model is the same to the byte.
Nothing is left in the store. TRAIN may be - for standard input.

Through a link named crf_learn, the program acts as this command.`,
		Example: `  coordinator learn -c 4 -f 3 chunking.template train.txt chunker.model
  coordinator learn --from chunker.model --holdout dev.txt new.template train.txt new.model
  coordinator learn -C chunker.model.txt chunker.model`,
		Version: version.String(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := cmp.Or(refuseZero(cmd.Flags(), "cost", "eta", "maxiter"), f.check(a, args)); err != nil {
				return err
			}
			if f.convert {
				return convertModel(cmd.Context(), args[0], args[1])
			}
			return f.run(cmd.Context(), a, args[0], args[1], args[2])
		},
	}
	flags := cmd.Flags()
	flags.IntVarP(&f.minCount, "freq", "f", 1, "drop attributes seen fewer than `N` times")
	flags.IntVarP(&f.MaxIterations, "maxiter", "m", 100000, "stop after `N` iterations")
	flags.Float64VarP(&f.Cost, "cost", "c", 1, "`C`: the higher, the closer the fit to the training data")
	flags.Float64VarP(&f.Eta, "eta", "e", 0.0001, "stop when the objective changes by less than the share `ETA`, three times running")
	flags.BoolVarP(&f.convert, "convert", "C", false, "convert a text model to binary: learn -C TEXT_MODEL MODEL_FILE")
	flags.BoolVarP(&f.text, "textmodel", "t", false, "also write the model as text, to MODEL_FILE.txt")
	flags.StringVarP(&f.Algorithm, "algorithm", "a", "CRF-L2", "`ALG` is "+algorithms)
	flags.IntVarP(&f.threads, "thread", "p", 0, "use `N` threads (default: --threads)")
	flags.IntVarP(&f.Shrinking, "shrinking-size", "H", 20, "MIRA sets a sequence aside once it is right `N` times running")
	flags.StringVar(&f.from, "from", "", "start from the weights in `MODEL_FILE`, matched by name")
	flags.StringVar(&f.holdout, "holdout", "", "report accuracy and chunk F1 on the column `FILE` as training goes")
	return cmd
}

func (f *learnFlags) check(a *app, args []string) error {
	switch {
	case f.convert && len(args) != 2:
		return usagef("learn -C takes two files: TEXT_MODEL MODEL_FILE")
	case !f.convert && len(args) != 3:
		return usagef("learn takes three files: TEMPLATE TRAIN MODEL_FILE")
	case f.Shrinking < 1:
		return usagef("the shrinking size (-H) must be 1 or more")
	}
	model, inputs := args[len(args)-1], append([]string{f.holdout}, args[:len(args)-1]...)
	if err := refuseOverwrite(model, inputs...); err != nil {
		return err
	}
	if f.text && !f.convert {
		if err := refuseOverwrite(model+".txt", inputs...); err != nil {
			return fmt.Errorf("-t: %w", err)
		}
	}
	return cmp.Or(checkLearner(&f.Learner, f.minCount), a.useThreads(cmp.Or(f.threads, a.threads)))
}

func (f *learnFlags) run(ctx context.Context, a *app, templateFile, trainFile, modelFile string) error {
	l, err := f.learning(a, templateFile)
	if err != nil {
		return err
	}
	l.Name, l.Columns = "standard input", os.Stdin
	if trainFile != "-" {
		file, err := os.Open(trainFile)
		if err != nil {
			return err
		}
		defer file.Close()
		l.Name, l.Columns = trainFile, file
	}
	// The file is opened first, so that a path that cannot be written costs no training.
	return output.WriteWhole(ctx, modelFile, func(w io.Writer) error {
		start := time.Now()
		fmt.Printf("keymill %s\n\n", version.String())
		l.Transcript = f.transcript(a, start)
		model, err := learnAsJob(ctx, a, l)
		if err != nil {
			return err
		}
		if f.text {
			if err := output.WriteWhole(ctx, modelFile+".txt", func(w io.Writer) error { return crfpp.WriteText(w, model) }); err != nil {
				return err
			}
		}
		if err := crfpp.Write(w, model); err != nil {
			return err
		}
		fmt.Printf("\nDone!%.2f s\n\n", time.Since(start).Seconds())
		return nil
	})
}

// learning reads every input but the training file.
func (f *learnFlags) learning(a *app, templateFile string) (l pipeline.Learning, err error) {
	l = pipeline.Learning{Learner: f.Learner, MinCount: f.minCount, Threads: a.threads, Remote: a.nats != "", HoldoutName: f.holdout}
	if l.Source, err = os.ReadFile(templateFile); err != nil {
		return l, err
	}
	if l.Template, err = crf.ParseTemplate(templateFile, l.Source); err != nil {
		return l, err
	}
	if f.from != "" {
		if l.From, err = readCRF(f.from); err != nil {
			return l, err
		}
	}
	if f.holdout != "" {
		l.Holdout, err = os.ReadFile(f.holdout)
	}
	return l, err
}

// transcript prints crf_learn's lines, which users' scripts read.
func (f *learnFlags) transcript(a *app, start time.Time) pipeline.Transcript {
	return pipeline.Transcript{
		Line: func(line string) { fmt.Println(line) },
		Start: func(sequences, weights int) {
			fmt.Printf("reading training data: \nDone!%.2f s\n\n", time.Since(start).Seconds())
			fmt.Printf("Number of sentences: %d\nNumber of features:  %d\nNumber of thread(s): %d\n", sequences, weights, a.threads)
			fmt.Printf("Freq:                %d\neta:                 %.5f\nC:                   %.5f\nshrinking size:      %d\n",
				f.minCount, f.Eta, f.Cost, f.Shrinking)
		},
	}
}

// learnAsJob opens the store and NATS only if the training turns out to need them.
func learnAsJob(ctx context.Context, a *app, l pipeline.Learning) (*crf.Model, error) {
	request := jobs.Request{Kind: "learn", Name: l.Name, Ephemeral: true}
	finish := func(err error) error { return err }
	var env *pipeline.Env
	l.Begin = func(needStore bool) (*pipeline.Env, *jobs.Job, error) {
		var s store.Store
		log := io.Discard
		if needStore {
			var err error
			if s, err = a.openStore(ctx); err != nil {
				return nil, nil, err
			}
			if env, err = a.connect(ctx, s); err != nil {
				return nil, nil, err
			}
			log = struct{ io.Writer }{os.Stderr} // plain lines: bars would overwrite the iter= lines
		}
		job, end, err := a.startJob(ctx, s, request, log)
		if err == nil {
			finish = end
		}
		return env, job, err
	}
	model, err := pipeline.Learn(ctx, l)
	if err = finish(err); env != nil {
		env.Close()
	}
	return model, err
}

func convertModel(ctx context.Context, textFile, modelFile string) error {
	model, err := readCRF(textFile)
	if err != nil {
		return err
	}
	return output.WriteWhole(ctx, modelFile, func(w io.Writer) error { return crfpp.Write(w, model) })
}

func readCRF(path string) (*crf.Model, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return crfpp.Read(path, data)
}
