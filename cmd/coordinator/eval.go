package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"keymill/internal/eval"
	"keymill/internal/lexicon"
	"keymill/internal/pipeline"
	"keymill/internal/source"
	"keymill/internal/web/page"
)

type evalFlags struct {
	inputFlags
	pipeline.Scoring
	html     string
	lexicons []string
}

func evalCommand(a *app) *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:   "eval [--gold PATH]... --pred PATH",
		Short: "Score extracted mentions, keyphrases or tags against gold labels",
		Long: `Score extracted mentions, keyphrases or tags against gold labels.

The gold labels are read as train reads them, in any labelled format.

Mentions are counted as ScienceIE's official scorer counts them:
  A    spans
  A+B  spans with their types
  C    relations, whose arguments must be right in span and type
  all  A+B and C together
  ID   spans with one of their gold IDs, whatever their types, if both sides have IDs
Ranked lists are scored at 5, 10 and 15 phrases, by their Porter stems.
The columns that tag writes are scored as conlleval does, in the row A+B. They need
no --gold if the gold label stands just before the predicted one.

Scores are micro-averages. F1 comes with a bootstrap interval over documents.
A gold document with no prediction counts as one in which nothing was found.`,
		Example: `  coordinator eval --gold corpus/test --pred predicted/ --html errors.html
  coordinator eval --gold keys.csv --pred keyphrases.jsonl --json
  coordinator tag -m model test.tsv | coordinator eval --pred -`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd.Context(), a) },
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.Gold, "gold", nil, "`PATH` of labelled documents, or of keys in any form that train's --keys takes (repeatable)")
	flags.StringVar(&f.Predicted, "pred", "", "`PATH` of what extract or tag wrote: a brat folder, JSON Lines, PubTator or columns; - is standard input")
	flags.BoolVar(&a.asJSON, "json", false, "print JSON instead of a table")
	flags.StringVar(&f.html, "html", "", "also write to `FILE` a page of gold against predicted, with the errors marked")
	flags.StringArrayVar(&f.lexicons, "lexicon", nil, "count the other IDs that `FILE` gives a predicted concept as right too; may be repeated")
	addKeyFlags(flags, &f.KeyForm)
	f.addFlags(flags)
	cobra.CheckErr(cmd.MarkFlagRequired("pred"))
	return cmd
}

func (f *evalFlags) run(ctx context.Context, a *app) error {
	if slices.Contains(f.Gold, source.Stdin) && f.Predicted == source.Stdin {
		return usagef("--gold and --pred cannot both be standard input")
	}
	// The counts of every document stay to the end, so Go's default would double a large run's memory.
	defer debug.SetGCPercent(debug.SetGCPercent(40))
	evaluation := &page.Evaluation{Gold: f.GoldNames(), Predicted: f.Predicted}
	if f.html != "" {
		if err := checkPagePath(f.html); err != nil {
			return err
		}
		f.Observe = evaluation.Add
	}
	lexicons, err := lexicon.OpenAll(f.lexicons, a.encoding)
	if err != nil {
		return err
	}
	f.List, f.Encoding, f.OtherIDs = f.lister(a, f.Gold), a.encoding, eval.NewOtherIDs(lexicons)
	report, err := f.Run(ctx)
	switch {
	case errors.Is(err, pipeline.ErrNoGold):
		return usagef(`required flag "gold" not set: %w`, err)
	case errors.Is(err, pipeline.ErrSeveralGold):
		return usagef("%w, so they take one --gold", err)
	case err != nil:
		return err
	}
	f.warn(a, report)
	summary := report.Summary()
	if f.html != "" {
		evaluation.Finish(summary)
		for _, failure := range f.Read.Failures {
			evaluation.Unread = append(evaluation.Unread, describeFailure(failure))
		}
		evaluation.Notes = f.Read.Notes
		if err := writePage(ctx, f.html, evaluation); err != nil {
			return err
		}
	}
	if a.asJSON {
		err = printJSON(summary)
	} else {
		err = summary.WriteTable(os.Stdout)
	}
	if n := len(f.Read.Failures); err == nil && n > 0 {
		return exitError{exitFailures, fmt.Errorf("the scores leave out %d of %d gold documents, which could not be read", n, f.Read.Documents)}
	}
	return err
}

// warn lists all that the scores leave out.
func (f *evalFlags) warn(a *app, r *eval.Report) {
	a.tellFailures(f.Read.Failures)
	a.tellAll(f.Read.Notes)
	if r.Misplaced > 0 {
		a.tell("predicted spans whose text is not the gold document's at their offsets (%d): were they extracted from other texts?", r.Misplaced)
	}
	listDocuments(a, "gold documents with no prediction, scored as empty", r.Missing)
	listDocuments(a, "predictions with no gold document, or repeated, not scored", r.Extra)
}

func listDocuments(a *app, what string, ids []string) {
	const shown = 10
	if len(ids) == 0 {
		return
	}
	list := strings.Join(ids[:min(shown, len(ids))], ", ")
	if len(ids) > shown {
		list += ", ... (--json lists them all)"
	}
	a.tell("%s (%d): %s", what, len(ids), list)
}
