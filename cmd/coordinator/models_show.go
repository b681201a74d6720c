package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"keymill/internal/model/modelstore"
	"keymill/internal/recipe"
	"keymill/internal/store"
)

func modelsShowCommand(a *app) *cobra.Command {
	var onlyTemplate bool
	var features uint16
	cmd := &cobra.Command{
		Use:     "show MODEL",
		Short:   "Show a model's recipe, data, scores, template and strongest features",
		Example: "  coordinator models show sci@2\n  coordinator models show --template scienceie > mine.template",
		Args:    cobra.ExactArgs(1),
		RunE: a.withStore(func(ctx context.Context, s store.Store, args []string) error {
			if a.asJSON && onlyTemplate {
				return usagef("give --json or --template, not both")
			}
			report, err := modelstore.Describe(ctx, s, args[0], int(features))
			if err != nil {
				return err
			} else if onlyTemplate {
				_, err := fmt.Print(report.Settings.Template)
				return err
			}
			return show(a, report, showModel)
		}),
	}
	cmd.Flags().BoolVar(&onlyTemplate, "template", false, "print only the template, as a file to edit and train with")
	cmd.Flags().Uint16Var(&features, "features", 10, "how many of each CRF's strongest features to show")
	return cmd
}

func showModel(out listing, r *modelstore.Report) {
	out.field("model", r.Model)
	out.field("recipe", r.Recipe)
	out.field("data", fmt.Sprintf("%d documents, %d tokens", r.Documents, r.Tokens))
	out.field("settings", settingFlags(r.Settings))
	if e := r.Settings.Encoder; e != nil {
		out.field("encoder", fmt.Sprintf("%s, %d layers, sha256 %s", e, e.Layers, e.Digest))
	}
	for _, lexicon := range r.Settings.Lexicons {
		out.field("lexicon", fmt.Sprintf("%s, %d phrases", lexicon.Name, len(lexicon.Phrases)))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Concepts)) {
		out.field("links to", fmt.Sprintf("%s, %d concepts", name, r.Concepts[name]))
	}
	out.field("origin", r.Origin)
	if !r.Published.IsZero() {
		out.field("published", localTime(r.Published))
	}
	out.field("size", byteSize(r.Size))
	out.field("sha256", r.Digest)
	out.field("annotators", r.Annotator)
	for _, note := range r.Notes {
		out.field("score", note)
	}
	out.text("about", r.About)
	out.section("parts")
	for _, part := range r.Parts {
		if part.Labels == nil {
			out.row(part.Name, byteSize(part.Size), "")
		} else {
			out.row(part.Name, byteSize(part.Size), fmt.Sprintf("%d weights for %s", part.Weights, strings.Join(part.Labels, " ")))
		}
	}
	out.text("template", r.Settings.Template)
	for _, part := range r.Parts {
		if len(part.Strongest) > 0 {
			out.section("strongest features of " + part.Name)
		}
		for _, f := range part.Strongest {
			out.row(fmt.Sprintf("%.3f", f.Weight), strings.TrimPrefix(f.Previous+" > "+f.Label, " > "), f.Attribute)
		}
	}
}

// settingFlags gives the settings that were not left to the recipe, as train takes them.
func settingFlags(s recipe.Settings) string {
	var flags []string
	add := func(flag string, value any, set bool) {
		if set {
			flags = append(flags, fmt.Sprint(flag, " ", value))
		}
	}
	add("-c", s.Cost, s.Cost != 0)
	add("-f", s.MinCount, s.MinCount != 0)
	add("-e", s.Eta, s.Eta != 0)
	add("-a", s.Algorithm, s.Algorithm != "")
	add("--max-iter", s.MaxIterations, s.MaxIterations != 0)
	add("--max-weights", s.MaxWeights, s.MaxWeights != 0)
	return strings.Join(flags, " ")
}
