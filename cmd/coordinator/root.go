package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keymill/internal/support/version"
)

func rootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "coordinator",
		Short: "Train CRFs on annotated papers, and pull keyphrases out of paper archives",
		Example: `  coordinator extract paper.pdf
  coordinator train --recipe scienceie --model mine annotated/`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmd.ValidateRequiredFlags(); err != nil {
				return err
			}
			return a.start(cmd)
		},
	}
	a.addFlags(root.PersistentFlags())
	root.AddCommand(
		asJob(a, extractCommand(a)), termsCommand(a), asJob(a, trainCommand(a)), evalCommand(a),
		asJob(a, learnCommand(a)), tagCommand(a), wapitiCommand(a),
		annotateCommand(a), featurizeCommand(a),
		jobsCommand(a), modelsCommand(a), gcCommand(a), serveCommand(a), pythonCommand(a), kubeJobCommand(a),
	)
	root.SetFlagErrorFunc(suggestFlag)
	addCompletions(root, a)
	return root
}

// suggestFlag adds to the error for an unknown flag those that are spelt nearly like it.
func suggestFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || len(unknown.GetSpecifiedName()) < 3 {
		return err
	}
	// Cobra compares only the names of commands, so each flag poses as one.
	flags := &cobra.Command{SuggestionsMinimumDistance: 1 + len(unknown.GetSpecifiedName())/6}
	cmd.Flags().VisitAll(func(f *pflag.Flag) { flags.AddCommand(&cobra.Command{Use: f.Name, RunE: cmd.RunE}) })
	if names := flags.SuggestionsFor(unknown.GetSpecifiedName()); len(names) > 0 {
		return fmt.Errorf("%w; did you mean --%s?", err, strings.Join(names, " or --"))
	}
	return err
}
