package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"keymill/internal/model/builtin"
	"keymill/internal/model/modelstore"
	"keymill/internal/store"
	"keymill/internal/store/registry"
)

func modelsCommand(a *app) *cobra.Command {
	return commandGroup("models", "List, inspect, roll back, export, import and remove models",
		"  coordinator models list\n  coordinator models show keyphrases",
		modelsListCommand(a), modelsShowCommand(a), modelsUseCommand(a),
		modelsExportCommand(a), modelsImportCommand(a), modelsRemoveCommand(a))
}

func modelsListCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List every version of the store's models, and the built-in ones",
		Example: "  coordinator models list",
		Args:    cobra.NoArgs,
		RunE: a.withStore(func(cmd *cobra.Command, s store.Store, _ []string) error {
			models, err := modelstore.List(cmd.Context(), s)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), models)
			}
			out := newListing(cmd.OutOrStdout())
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
			return out.Flush()
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func modelsUseCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "use NAME@N",
		Short:   "Move a name back to an older version",
		Long:    "Move a name back to an older version. This adds a version with the same bytes,\nso nothing is lost, and it can be undone in the same way.",
		Example: "  coordinator models use sci@2",
		Args:    cobra.ExactArgs(1),
		RunE: a.withStore(func(cmd *cobra.Command, s store.Store, args []string) error {
			name, number, err := registry.ParseRef(args[0])
			if err != nil {
				return usagef("%w", err)
			}
			if number == 0 {
				return usagef("say which version, such as %s@1; 'coordinator models list' shows them", name)
			}
			v, err := registry.Use(cmd.Context(), s, args[0])
			switch {
			case err != nil:
			case v.Number == number:
				fmt.Fprintf(cmd.OutOrStdout(), "%s is %s already\n", name, v)
			default:
				fmt.Fprintf(cmd.OutOrStdout(), "%s is now %s, the same model as %s@%d\n", name, v, name, number)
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
		RunE: a.withStore(func(cmd *cobra.Command, s store.Store, args []string) error {
			file, _, err := modelstore.Load(cmd.Context(), s, args[0])
			if err != nil {
				return err
			}
			bundle, err := file.Export()
			if err != nil {
				return err
			}
			if args[1] != "-" {
				if err := checkModelPath(cmd.Context(), args[1]); err != nil {
					return err
				}
				return writeFile(cmd.Context(), args[1], bundle)
			}
			if term.IsTerminal(int(os.Stdout.Fd())) {
				return usagef("a model is not text: give a file, or redirect standard output")
			}
			_, err = cmd.OutOrStdout().Write(bundle)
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
		RunE: a.withStore(func(cmd *cobra.Command, s store.Store, args []string) error {
			if _, err := registry.CleanName(args[1]); err != nil {
				return usagef("%w", err)
			}
			bundle, err := readBundle(args[0], cmd.InOrStdin())
			if err != nil {
				return err
			}
			if _, err := modelstore.Open(cmd.Context(), s, bundle, a.hub()); err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			publisher, err := registry.Prepare(cmd.Context(), s, args[1])
			if err != nil {
				return err
			}
			v, err := publisher.Publish(cmd.Context(), bundle, "")
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "imported", v)
			}
			return err
		}),
	}
}

func readBundle(name string, stdin io.Reader) ([]byte, error) {
	if name == "-" {
		return io.ReadAll(stdin)
	}
	return os.ReadFile(name)
}

func modelsRemoveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "rm NAME",
		Short:   "Remove a name with all its versions",
		Example: "  coordinator models rm sci",
		Args:    cobra.ExactArgs(1),
		RunE: a.withStore(func(cmd *cobra.Command, s store.Store, args []string) error {
			if strings.Contains(args[0], "@") {
				return usagef("rm removes a name with all its versions, never one version; 'coordinator models use' goes back to an older one")
			}
			name, err := registry.CleanName(args[0])
			if err != nil {
				return usagef("%w", err)
			}
			n, err := registry.Remove(cmd.Context(), s, name)
			if errors.Is(err, registry.ErrNotFound) && slices.Contains(builtin.Names(), name) {
				return fmt.Errorf("%s is built in, and cannot be removed", name)
			}
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "removed %s, up to %s@%d\n", name, name, n)
			}
			return err
		}),
	}
}
