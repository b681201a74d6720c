package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/spf13/cobra"

	"keymill/internal/crf"
	"keymill/internal/crf/crfpp"
	"keymill/internal/crf/modelfile"
	"keymill/internal/crf/wapiti"
	"keymill/internal/source"
	"keymill/internal/support/parallel"
	"keymill/internal/support/version"
)

// maxNBest keeps the search for labellings quick and small.
const maxNBest = 10_000

type tagOptions struct {
	model, output string
	costFactor    float32
	format        crfpp.Format
	// labeller, if not nil, prints in Wapiti's form.
	labeller *wapiti.Labeller
}

func tagCommand() *cobra.Command {
	var o tagOptions
	cmd := &cobra.Command{
		Use:   "tag -m MODEL_FILE [FILE...]",
		Short: "Label sequences with a CRF++, Wapiti or CRFsuite model",
		Long: `Label sequences with a model from 'coordinator learn', CRF++, Wapiti or CRFsuite.

A CRF++ or Wapiti model labels column files, and each row is printed with its label as
one more column. A CRFsuite model labels item files, and the labels are printed alone. With no
FILE, or with -, tag reads standard input and answers each sequence as soon as its blank line
arrives.

Through a link named crf_test, the program acts as this command.`,
		Example: `  coordinator tag -m chunker.model test.txt
  coordinator tag -m chunker.model -v1 -n3 -o tagged.txt test.txt`,
		Version: version.String(),
		RunE: func(cmd *cobra.Command, files []string) error {
			return o.tag(cmd.Context(), files)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.model, "model", "m", "", "the model `FILE`")
	flags.IntVarP(&o.format.NBest, "nbest", "n", 0, "print the `N` best labellings of each sequence")
	flags.IntVarP(&o.format.Verbose, "verbose", "v", 0, "`LEVEL` 1 adds the labels' probabilities, and 2 those of all labels")
	flags.Float32VarP(&o.costFactor, "cost-factor", "c", 1, "multiply the weights by `FACTOR`; above 1 sharpens the probabilities")
	flags.StringVarP(&o.output, "output", "o", "", "write to `FILE`, not to standard output")
	return cmd
}

func (o *tagOptions) tag(ctx context.Context, files []string) error {
	switch {
	case o.model == "":
		return usagef("tag needs a model: -m MODEL_FILE")
	case o.format.NBest < 0 || o.format.NBest > maxNBest:
		return usagef("-n must be from 0 to %d", maxNBest)
	case o.format.Verbose < 0:
		return usagef("-v must be 0, 1 or 2")
	case !(o.costFactor > 0 && o.costFactor <= math.MaxFloat32):
		return usagef("the cost factor -c must be a positive number")
	case len(files) == 0:
		files = []string{"-"}
	}
	_, err := parallel.Await(ctx, func() (any, error) { return nil, o.run(files) })
	return err
}

func (o *tagOptions) run(files []string) (err error) {
	model, err := o.readModel()
	if err != nil {
		return err
	}
	if o.labeller != nil && !model.Template.IsWapiti() {
		return usagef("%s is not one of Wapiti's models: use coordinator tag", o.model)
	}
	out := os.Stdout
	if o.output != "" && o.output != "-" {
		if err := checkTagInputs(o.output, append([]string{o.model}, files...)); err != nil {
			return err
		}
		if out, err = os.Create(o.output); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, out.Close()) }()
	}
	o.format.Terminal = isTerminal(out)
	filter := crfpp.NewFilter(model, o.format, out)
	if o.labeller != nil {
		o.labeller.Labels, filter.Append, filter.Labelled = model.Labels, o.labeller.Append, o.labeller.Check
	}
	for _, file := range files {
		if err := tagFile(filter, file); err != nil {
			return err
		}
	}
	return nil
}

func (o *tagOptions) readModel() (*crf.Model, error) {
	model, err := modelfile.Read(o.model)
	if err != nil || o.costFactor == 1 {
		return model, err
	}
	if model, err = model.Scale(o.costFactor); err != nil {
		return nil, fmt.Errorf("with -c %g, %w", o.costFactor, err)
	}
	return model, nil
}

// checkTagInputs finds a missing input, or one that is also the output, before
// the output is emptied.
func checkTagInputs(output string, inputs []string) error {
	for _, input := range inputs {
		if _, err := os.Stat(input); err != nil && input != "-" {
			return err
		}
	}
	return refuseOverwrite(output, inputs...)
}

func tagFile(filter *crfpp.Filter, path string) error {
	file, name, err := source.OpenInput(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return filter.Tag(name, file)
}
