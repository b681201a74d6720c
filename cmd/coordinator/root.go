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
		asJob(a, learnCommand(a)), tagCommand(), wapitiCommand(a),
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

// commandGroup is a command that only has subcommands. Alone, it runs the first.
func commandGroup(name, short, example string, subcommands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: name, Short: short, Example: example, Args: cobra.NoArgs, RunE: subcommands[0].RunE}
	group.Flags().AddFlagSet(subcommands[0].Flags())
	group.AddCommand(subcommands...)
	return group
}

// needArguments refuses a command line that has none, and says what to give.
func needArguments(message string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New(message)
		}
		return nil
	}
}
