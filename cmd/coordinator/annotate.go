package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"keymill/internal/doc"
)

func annotateCommand(a *app) *cobra.Command {
	var in inputFlags
	var names []string
	cmd := &cobra.Command{
		Use:   "annotate INPUT...",
		Short: "Print tokens, tags, lemmas, chunks, entities and dependencies as CoNLL-U",
		Long: `Print the linguistic annotation that the recipes see, as CoNLL-U.

Chunks, phrases and named entities go in the last field, with each token's
offsets. In a .conllu input, all that it holds is kept and each "_" is filled
in. The work is done in this process, with no store or workers.`,
		Example: `  coordinator annotate paper.pdf > paper.conllu
  echo "TiO2-based cells were tested." | coordinator annotate --layers tags,lemmas -`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, inputs []string) error {
			layers, err := parseLayers(names)
			if err != nil {
				return err
			}
			read, err := in.corpus(a, inputs).WriteCoNLLU(cmd.Context(), os.Stdout, layers)
			if a.tellFailures(read.Failures); err != nil {
				return err
			}
			if a.tellAll(in.notes()); read.Failures != nil {
				return exitError{exitFailures, fmt.Errorf("%d of %d documents failed", len(read.Failures), read.Documents)}
			}
			return nil
		},
	}
	cmd.Flags().StringSliceVar(&names, "layers", []string{"all"}, "`layers` to fill in: "+layerNames)
	in.addFlags(cmd.Flags())
	return cmd
}

const layerNames = "tokens, tags, lemmas, phrases, chunks, entities, parses or all"

func parseLayers(names []string) (doc.Layers, error) {
	known := map[string]doc.Layers{
		"tokens": doc.Tokens, "tags": doc.Tags, "lemmas": doc.Lemmas, "phrases": doc.Phrases,
		"chunks": doc.Chunks, "entities": doc.Entities, "parses": doc.Parses, "all": doc.AllLayers,
	}
	layers := doc.Tokens
	for _, name := range names {
		layer, ok := known[strings.ToLower(strings.TrimSpace(name))]
		if !ok {
			return 0, usagef("--layers takes %s, not %q", layerNames, name)
		}
		layers |= layer
	}
	return layers, nil
}
