package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"keymill/internal/jobs"
	"keymill/internal/jobs/progress"
	"keymill/internal/model/builtin"
	"keymill/internal/store"
	"keymill/internal/store/registry"
)

// completionTime is how long a shell may be kept waiting by the store.
const completionTime = 2 * time.Second

// addCompletions gives the shells' completion the values of flags and arguments.
func addCompletions(root *cobra.Command, a *app) {
	const withFiles, noFiles = cobra.ShellCompDirectiveDefault, cobra.ShellCompDirectiveNoFileComp
	words := func(words ...string) cobra.CompletionFunc { return cobra.FixedCompletions(words, noFiles) }
	models := a.completeFromStore(withFiles, builtin.Names(), modelNames, modelVersions)
	names := a.completeFromStore(noFiles, nil, modelNames)
	jobIDs := a.completeFromStore(noFiles, nil, recentJobs)
	algorithm := words("CRF-L2", "CRF-L1", "MIRA", "SGD")

	for place, complete := range map[string]cobra.CompletionFunc{
		"extract --model": models, "extract --format": words("table", "jsonl", "csv", "brat", "pubtator"), "extract --given": words("spans", "mentions"),
		"train --model": names, "train --from": models, "train --algorithm": algorithm, "learn --algorithm": algorithm,
		"models show": models, "models export": models, "models rm": names, "models use": a.completeFromStore(noFiles, nil, modelVersions),
		"jobs show": jobIDs, "jobs cancel": jobIDs, "jobs resume": jobIDs,
	} {
		path, flag, isFlag := strings.Cut(place, " --")
		cmd, _, err := root.Find(strings.Fields(path))
		cobra.CheckErr(err)
		if isFlag {
			cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete))
		} else {
			cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
				if len(args) > 0 { // any later argument is a file
					return nil, withFiles
				}
				return complete(cmd, args, typed)
			}
		}
	}
	addShellExamples(root)
}

// addShellExamples gives an example to the commands that cobra supplies.
func addShellExamples(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for path, example := range map[string]string{
		"help":                  "coordinator help extract",
		"completion":            "source <(coordinator completion bash)",
		"completion bash":       "source <(coordinator completion bash)",
		"completion zsh":        "source <(coordinator completion zsh)",
		"completion fish":       "coordinator completion fish | source",
		"completion powershell": "coordinator completion powershell | Out-String | Invoke-Expression",
	} {
		cmd, _, err := root.Find(strings.Fields(path))
		cobra.CheckErr(err)
		cmd.Example = "  " + example
	}
}

// completeFromStore offers known, and whatever the lists give. A store that
// cannot be read adds nothing: a shell has no place for an error.
func (a *app) completeFromStore(directive cobra.ShellCompDirective, known []string, lists ...func(context.Context, store.Store) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTime)
		defer cancel()
		found := slices.Clone(known)
		if s, err := a.openStore(ctx); err == nil {
			for _, list := range lists {
				found = append(found, list(ctx, s)...)
			}
		}
		slices.Sort(found)
		return slices.DeleteFunc(slices.Compact(found), func(word string) bool { return !strings.HasPrefix(word, typed) }), directive
	}
}

func modelVersions(ctx context.Context, s store.Store) (refs []string) {
	versions, _ := registry.List(ctx, s)
	for _, v := range versions {
		refs = append(refs, v.String())
	}
	return refs
}

func modelNames(ctx context.Context, s store.Store) []string {
	names := modelVersions(ctx, s)
	for i, ref := range names {
		names[i], _, _ = strings.Cut(ref, "@")
	}
	return names
}

func recentJobs(ctx context.Context, s store.Store) (ids []string) {
	records, _ := jobs.List(ctx, s, 20)
	for _, r := range records {
		ids = append(ids, cobra.CompletionWithDesc(r.ID, progress.Title(r)+", "+string(r.State)))
	}
	return ids
}
