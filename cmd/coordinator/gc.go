package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"keymill/internal/jobs/gc"
	"keymill/internal/kube"
	"keymill/internal/store"
)

func gcCommand(a *app) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Free the store's space that no running job needs",
		Long: `Remove cached annotations, columns, indexes and checkpoints, what killed jobs left
behind, and what --kube uploaded for jobs that are over. Models, job records and results
stay. It is safe beside running jobs. The next training on a corpus annotates it again.`,
		Example: "  coordinator gc --dry-run\n  coordinator gc --store s3://keymill",
		Args:    cobra.NoArgs,
		RunE: a.withStore(func(ctx context.Context, s store.Store, _ []string) error {
			report, err := gc.Sweep(ctx, s, dryRun)
			if err == nil {
				err = kube.Sweep(ctx, s, dryRun, &report)
			}
			if err != nil {
				return err
			}
			if a.asJSON {
				return printJSON(report)
			}
			verb := "removed"
			if dryRun {
				verb = "would remove"
			}
			fmt.Printf("%s %d objects (%s) from %s\n", verb, report.Removed.Objects, byteSize(report.Removed.Bytes), s)
			if report.Kept.Objects > 0 {
				fmt.Printf("kept %d (%s) that running jobs may need\n", report.Kept.Objects, byteSize(report.Kept.Bytes))
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say how much would be removed, and remove nothing")
	return a.withJSON(cmd)
}
