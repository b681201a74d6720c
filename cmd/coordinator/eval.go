package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"keymill/internal/doc"
	"keymill/internal/eval"
	"keymill/internal/format/keys"
)

func evalCommand(a *app) *cobra.Command {
	var goldPath, predPath, htmlPath string
	var asJSON bool
	var form keys.Form
	cmd := &cobra.Command{
		Use:   "eval --gold PATH --pred PATH",
		Short: "Score extracted mentions or keyphrases against gold labels",
		Long: `Score extracted mentions or keyphrases against gold labels.

Against brat annotations, it counts as ScienceIE's official scorer does:
  A    spans
  A+B  spans with their types
  C    relations, whose arguments must be right in span and type
  all  A+B and C together
Against keys, it scores the top 5, 10 and 15 phrases by their Porter stems.

Scores are micro-averages. F1 comes with a bootstrap interval over documents.
A gold document with no prediction counts as one in which nothing was found.`,
		Example: `  coordinator eval --gold corpus/test --pred predicted/ --html errors.html
  coordinator eval --gold keys.csv --pred keyphrases.jsonl --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := scorePaths(goldPath, predPath, cmd.InOrStdin(), a.encoding, form)
			if err != nil {
				return err
			}
			listDocuments(cmd.ErrOrStderr(), "gold documents with no prediction, scored as empty", report.Missing)
			listDocuments(cmd.ErrOrStderr(), "predictions with no gold document, or repeated, not scored", report.Extra)
			if htmlPath != "" {
				if err := writeEvalPage(cmd.Context(), htmlPath, report, goldPath, predPath, a.encoding); err != nil {
					return err
				}
			}
			if asJSON {
				encoder := json.NewEncoder(cmd.OutOrStdout())
				encoder.SetIndent("", "  ")
				return encoder.Encode(report.Summary())
			}
			return report.Summary().WriteTable(cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&goldPath, "gold", "", "folder of brat .ann files, or keys in any form that train's --keys takes")
	cmd.Flags().StringVar(&predPath, "pred", "", "what extract wrote: a brat folder, JSON Lines, or - for JSON Lines on standard input")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON instead of a table")
	cmd.Flags().StringVar(&htmlPath, "html", "", "also write to `FILE` a page of gold against predicted, with the errors marked")
	addKeyFlags(cmd.Flags(), &form)
	cobra.CheckErr(cmd.MarkFlagRequired("gold"))
	cobra.CheckErr(cmd.MarkFlagRequired("pred"))
	return cmd
}

func scorePaths(goldPath, predPath string, stdin io.Reader, encoding string, form keys.Form) (*eval.Report, error) {
	gold, err := eval.ReadBrat(goldPath, encoding)
	if err != nil {
		return nil, err
	}
	pred, err := readPredictions(predPath, stdin)
	if err != nil {
		return nil, err
	}
	var report *eval.Report
	if len(gold) > 0 {
		if !slices.ContainsFunc(pred, func(r doc.Record) bool { return r.Keyphrases == nil }) {
			return nil, fmt.Errorf("%s holds ranked keyphrases and %s holds brat annotations: give keys as --gold, or extract with a model that finds mentions", predPath, goldPath)
		}
		report = eval.MentionRecords(gold, pred)
	} else {
		set, err := keys.Read(goldPath, encoding, form)
		if err != nil {
			return nil, fmt.Errorf("--gold holds no .ann file, so it was read as keys: %w", err)
		}
		if !slices.ContainsFunc(pred, func(r doc.Record) bool { return r.Mentions == nil }) {
			return nil, fmt.Errorf("%s holds mentions and %s holds keys: give a brat folder as --gold, or the JSON Lines of a ranked model as --pred", predPath, goldPath)
		}
		report = eval.Keyphrases(set, pred)
	}
	if n := len(report.Missing); n > 0 && n == len(report.Documents) {
		return nil, fmt.Errorf("no document is in both: %s has IDs such as %q, and %s such as %q", goldPath, report.Missing[0], predPath, pred[0].ID)
	}
	return report, nil
}

// readPredictions returns at least one record. What extract writes is UTF-8,
// whatever the encoding of the gold files.
func readPredictions(path string, stdin io.Reader) (pred []doc.Record, err error) {
	if path == "-" {
		pred, err = eval.DecodeRecords("standard input", stdin)
	} else if pred, err = eval.ReadBrat(path, ""); err == nil && len(pred) == 0 {
		pred, err = eval.ReadRecords(path)
	}
	if err == nil && len(pred) == 0 {
		err = fmt.Errorf("%s holds no predictions: neither .ann files nor JSON Lines records", path)
	}
	return pred, err
}

func listDocuments(w io.Writer, what string, ids []string) {
	const shown = 10
	if len(ids) == 0 {
		return
	}
	list := strings.Join(ids[:min(shown, len(ids))], ", ")
	if len(ids) > shown {
		list += ", ... (--json lists them all)"
	}
	fmt.Fprintf(w, "%s (%d): %s\n", what, len(ids), doc.Printable(list))
}
