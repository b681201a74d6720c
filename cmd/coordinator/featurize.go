package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/jobs"
	"keymill/internal/pipeline"
	"keymill/internal/recipe"
	"keymill/internal/results"
)

func featurizeCommand(a *app) *cobra.Command {
	var f corpusFlags
	var out string
	cmd := &cobra.Command{
		Use:   "featurize --recipe R --out DIR INPUT...",
		Short: "Write a recipe's CRF++ columns and template, and print the column numbers",
		Long: `Write what a recipe trains on: DIR/columns.txt, a CRF++ column file, and DIR/template.
The columns' numbers, which a template refers to, go to standard output. The labels come last,
one column for each CRF that the recipe fits on them.`,
		Example: `  coordinator featurize --recipe ntnu --out features annotated/
  coordinator featurize --recipe bhaskar --keys keys.csv --lexicon genes=genes.txt --out features papers/`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, inputs []string) error { return f.featurize(cmd.Context(), a, inputs, out) },
	}
	f.addFlags(cmd)
	cmd.Flags().StringVar(&out, "out", "", "the `folder` to write to")
	_, _ = cmd.MarkFlagRequired("recipe"), cmd.MarkFlagRequired("out") // they exist
	return cmd
}

func (c *corpusFlags) featurize(ctx context.Context, a *app, inputs []string, out string) error {
	t, err := c.training(a, inputs)
	if err != nil {
		return err
	}
	features, lexicons := t.Recipe.ColumnNames(t.Settings), len(t.Settings.Lexicons)
	template, err := featurize.WithLexiconRules(t.Settings.Template, len(features)-lexicons, lexicons)
	if err != nil {
		return err
	}
	columnsFile, templateFile := filepath.Join(out, "columns.txt"), filepath.Join(out, "template")
	if err := cmp.Or(refuseOverwrite(columnsFile, c.files(inputs)...), c.keepEdits(templateFile, template)); err != nil {
		return err
	}
	s, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var labels []string
	var read pipeline.Read
	err = a.runJob(ctx, s, jobs.Request{Kind: "featurize", Name: t.Recipe.Name}, os.Stderr, func(env *pipeline.Env, job *jobs.Job) error {
		return results.WriteWhole(ctx, columnsFile, func(w io.Writer) (err error) {
			labels, read, err = env.Featurize(job, t, w)
			return err
		})
	})
	if err != nil {
		return err
	}
	if err := writeFile(ctx, templateFile, []byte(template)); err != nil {
		return err
	}
	for _, column := range recipe.Numbered(features, 0) {
		fmt.Println(column)
	}
	for _, column := range recipe.Numbered(labels, len(features)) {
		fmt.Println(doc.Printable(column), "(label)")
	}
	return c.conclude(a, read)
}

// keepEdits refuses to replace a template that the user may have edited.
func (c *corpusFlags) keepEdits(path, template string) error {
	old, _ := os.ReadFile(path) // nothing, if it is new
	if strings.HasPrefix(template, string(old)) || isSameFile(path, c.template) {
		return nil
	}
	return usagef("%s holds another template, which would be lost: keep it with --template %[1]s, remove it, or give another --out", path)
}
