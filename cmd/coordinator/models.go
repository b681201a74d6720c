package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"keymill/internal/model/builtin"
	"keymill/internal/model/modelstore"
	"keymill/internal/source"
	"keymill/internal/store"
	"keymill/internal/store/registry"
)

func modelsCommand(a *app) *cobra.Command {
	return commandGroup("models", "List, inspect, roll back, export, import and remove models",
		"  coordinator models list\n  coordinator models show keyphrases",
		a.withJSON(modelsListCommand(a)), a.withJSON(modelsShowCommand(a)), modelsUseCommand(a),
		modelsExportCommand(a), modelsImportCommand(a), modelsRemoveCommand(a))
}

func modelsListCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List every version of the store's models, and the built-in ones",
		Example: "  coordinator models list",
		Args:    cobra.NoArgs,
		RunE: a.withStore(func(ctx context.Context, s store.Store, _ []string) error {
			models, err := modelstore.List(ctx, s)
			if err != nil {
				return err
			}
			return show(a, models, listModels)
		}),
	}
}

func listModels(out listing, models []modelstore.Listed) {
	out.row("MODEL", "CURRENT", "SIZE", "PUBLISHED", "ORIGIN")
	for _, m := range models {
		name, origin, current := m.String(), modelstore.Origin(m.Version), ""
		if m.Builtin {
			name, origin = m.Name, "built in"
		}
		if m.Current {
			current = "*"
		}
		out.row(name, current, byteSize(m.Size), localTime(m.Published), origin)
	}
}

func modelsUseCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "use NAME@N",
		Short:   "Move a name back to an older version",
		Long:    "Move a name back to an older version. This adds a version with the same bytes,\nso nothing is lost, and it can be undone in the same way.",
		Example: "  coordinator models use sci@2",
		Args:    cobra.ExactArgs(1),
		RunE: a.withStore(func(ctx context.Context, s store.Store, args []string) error {
			name, number, err := registry.ParseRef(args[0])
			if err != nil {
				return usage(err)
			}
			if number == 0 {
				return usagef("say which version, such as %s@1; 'coordinator models list' shows them", name)
			}
			v, err := registry.Use(ctx, s, args[0])
			switch {
			case err != nil:
			case v.Number == number:
				fmt.Printf("%s is %s already\n", name, v)
			default:
				fmt.Printf("%s is now %s, the same model as %s@%d\n", name, v, name, number)
			}
			return err
		}),
	}
}

func modelsExportCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "export MODEL FILE",
		Short:   "Write a model to one file, or with - to standard output",
		Example: "  coordinator models export sci@2 sci.keymill",
		Args:    cobra.ExactArgs(2),
		RunE: a.withStore(func(ctx context.Context, s store.Store, args []string) error {
			file, _, err := modelstore.Load(ctx, s, args[0])
			if err != nil {
				return err
			}
			bundle, err := file.Export()
			if err != nil {
				return err
			}
			if args[1] != "-" {
				if err := checkModelPath(ctx, args[1]); err != nil {
					return err
				}
				return writeFile(ctx, args[1], bundle)
			}
			if isTerminal(os.Stdout) {
				return usagef("a model is not text: give a file, or redirect standard output")
			}
			_, err = os.Stdout.Write(bundle)
			return err
		}),
	}
}

func modelsImportCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "import FILE NAME",
		Short:   "Add an exported model to the store, as the next version of NAME",
		Long:    "Add an exported model to the store, as the next version of NAME.\nA FILE of - is standard input.",
		Example: "  coordinator models import sci.keymill sci --store s3://keymill",
		Args:    cobra.ExactArgs(2),
		RunE: a.withStore(func(ctx context.Context, s store.Store, args []string) error {
			if _, err := registry.CleanName(args[1]); err != nil {
				return usage(err)
			}
			file, name, err := source.OpenInput(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			v, err := modelstore.Import(ctx, s, file, name, args[1], a.hub())
			if err == nil {
				fmt.Println("imported", v)
			}
			return err
		}),
	}
}

func modelsRemoveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "rm NAME",
		Short:   "Remove a name with all its versions",
		Example: "  coordinator models rm sci",
		Args:    cobra.ExactArgs(1),
		RunE: a.withStore(func(ctx context.Context, s store.Store, args []string) error {
			if strings.Contains(args[0], "@") {
				return usagef("rm removes a name with all its versions, never one version; 'coordinator models use' goes back to an older one")
			}
			name, err := registry.CleanName(args[0])
			if err != nil {
				return usage(err)
			}
			n, err := registry.Remove(ctx, s, name)
			if errors.Is(err, registry.ErrNotFound) && slices.Contains(builtin.Names(), name) {
				return fmt.Errorf("%s is built in, and cannot be removed", name)
			}
			if err == nil {
				fmt.Printf("removed %s, up to %s@%d\n", name, name, n)
			}
			return err
		}),
	}
}
