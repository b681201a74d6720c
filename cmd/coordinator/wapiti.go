package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"keymill/internal/crf/fit"
	"keymill/internal/crf/wapiti"
	"keymill/internal/pipeline"
	"keymill/internal/support/version"
)

func wapitiCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "wapiti",
		Short:   "Train and label with Wapiti's flags, as GROBID and AnyStyle use them",
		Long:    "Through a link named wapiti, the program acts as this command.",
		Example: "  coordinator wapiti train -p date.template date.train model.wapiti",
		Args:    cobra.ArbitraryArgs,
		Version: version.String(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			return usagef("keymill has Wapiti's modes train and label, and not %q", args[0])
		},
	}
	cmd.FParseErrWhitelist.UnknownFlags = true // so that another mode is refused by its name
	cmd.AddCommand(wapitiTrainCommand(a), wapitiLabelCommand())
	return cmd
}

func wapitiTrainCommand(a *app) *cobra.Command {
	f := learnFlags{Learning: pipeline.Learning{Learner: fit.WapitiDefaults(), StopOnHoldout: true, Log: os.Stderr}, wapiti: true}
	var patterns, algorithm, kind string
	cmd := &cobra.Command{
		Use:     "train -p PATTERNS [TRAIN [MODEL_FILE]]",
		Aliases: []string{"t"},
		Short:   "Train a CRF from Wapiti's patterns, and write its model",
		Example: "  coordinator wapiti train -p date.template -e 0.00001 -w 20 -i 2000 date.train model.wapiti",
		Args:    cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case algorithm != fit.L1L2 || kind != "crf":
				return usagef("keymill has only Wapiti's algorithm l-bfgs and its type crf, and not -a %s -T %s", algorithm, kind)
			case cmd.Flags().Changed("kube"):
				return usagef("wapiti train runs here, or with --nats: for --kube, use learn --wapiti")
			case patterns == "" && f.from == "":
				return usagef("wapiti train needs patterns: -p FILE, or -m MODEL_FILE for that model's")
			case f.MaxIterations > 0:
				f.MaxIterations++ // the trainer also counts the start
			}
			train, model := append(args, "-")[0], append(args, "-", "-")[1]
			if err := cmp.Or(usage(f.Check()), checkModelPath(cmd.Context(), model, patterns, train, f.HoldoutName), a.useThreads(f.threads)); err != nil {
				return err
			}
			return f.run(cmd.Context(), a, patterns, train, model)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&patterns, "pattern", "p", "", "the `FILE` of patterns")
	flags.StringVarP(&f.from, "model", "m", "", "start from the weights in `MODEL_FILE`")
	flags.StringVarP(&f.HoldoutName, "devel", "d", "", "take the error rate from the labelled `FILE`")
	flags.IntVarP(&f.threads, "nthread", "t", 0, "use `N` threads (default: --threads)")
	flags.IntVarP(&f.MaxIterations, "maxiter", "i", 0, "stop after `N` iterations")
	flags.Float64VarP(&f.Rho1, "rho1", "1", f.Rho1, "add `X` times the sum of the weights' sizes to the loss")
	flags.Float64VarP(&f.Rho2, "rho2", "2", f.Rho2, "add `X` times half the sum of the weights' squares")
	flags.Float64VarP(&f.Stop.Epsilon, "stopeps", "e", f.Stop.Epsilon, "the `EPSILON` of -w and -o")
	flags.IntVarP(&f.Stop.Window, "stopwin", "w", f.Stop.Window, "stop when the percentage of wrong tokens varies by less than EPSILON over `N` iterations")
	flags.IntVarP(&f.Stop.ObjectiveWindow, "objwin", "o", f.Stop.ObjectiveWindow, "stop when the objective falls by a share of less than EPSILON over `N` iterations")
	flags.StringVarP(&algorithm, "algo", "a", fit.L1L2, "the only `ALG` is l-bfgs")
	flags.StringVarP(&kind, "type", "T", "crf", "the only `TYPE` is crf")
	flags.BoolP("compact", "c", false, "changes nothing: models are always compact")
	flags.BoolP("sparse", "s", false, "changes nothing")
	flags.IntP("jobsize", "j", 0, "`N` changes nothing")
	return cmd
}

func wapitiLabelCommand() *cobra.Command {
	labeller := &wapiti.Labeller{}
	o := tagOptions{costFactor: 1, labeller: labeller}
	cmd := &cobra.Command{
		Use:     "label -m MODEL_FILE [INPUT [OUTPUT]]",
		Aliases: []string{"l"},
		Short:   "Label sequences with a Wapiti model, and print them as Wapiti does",
		Example: "  coordinator wapiti label -m model.wapiti -c date.test labelled.txt",
		Args:    cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.output, labeller.NBest = append(args, "-", "-")[1], o.format.NBest
			if err := o.tag(cmd.Context(), args[:min(len(args), 1)]); err != nil {
				return err
			}
			if labeller.Check {
				labeller.Report(os.Stderr)
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.model, "model", "m", "", "the model `FILE`")
	flags.BoolVarP(&labeller.LabelsOnly, "label", "l", false, "print the labels without their rows")
	flags.BoolVarP(&labeller.Check, "check", "c", false, "the last column is the right label: report the errors")
	flags.BoolVarP(&labeller.Scores, "score", "s", false, "add the score of each labelling and label")
	flags.BoolVarP(&labeller.Posterior, "post", "p", false, "give each token its likeliest label, and make the scores probabilities")
	flags.IntVarP(&o.format.NBest, "nbest", "n", 1, "print the `N` best labellings of each sequence")
	return cmd
}
