package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keymill/internal/doc"
	"keymill/internal/jobs"
	"keymill/internal/jobs/progress"
	"keymill/internal/kube"
	"keymill/internal/store"
)

func jobsCommand(a *app) *cobra.Command {
	return commandGroup("jobs", "List, inspect, cancel and resume jobs",
		"  coordinator jobs list\n  coordinator jobs show 5b1e07c2",
		a.withJSON(jobsListCommand(a)), a.withJSON(jobsShowCommand(a)), jobsCancelCommand(a), jobsResumeCommand(a))
}

func jobsListCommand(a *app) *cobra.Command {
	var limit uint
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the jobs in the store, newest first, each above its children",
		Example: "  coordinator jobs list\n  coordinator jobs list --limit 0 --json",
		Args:    cobra.NoArgs,
		RunE: a.withStore(func(ctx context.Context, s store.Store, _ []string) error {
			records, err := jobs.List(ctx, s, int(limit))
			if err != nil {
				return err
			}
			if len(records) == 0 && !a.asJSON {
				a.tell("no jobs in %s", s)
				return nil
			} else if len(records) == int(limit) && !a.asJSON {
				defer a.tell("these are the newest %d; --limit 0 lists all", limit)
			}
			return show(a, records, listJobs)
		}),
	}
	cmd.Flags().UintVar(&limit, "limit", 50, "list at most this many jobs, children apart; 0 lists all")
	return cmd
}

func listJobs(out listing, records []jobs.Record) {
	out.row("ID", "JOB", "STATE", "STARTED", "TIME", "PROGRESS")
	for _, top := range records {
		for depth, r := range top.All() {
			detail, _, _ := strings.Cut(r.Error, "\n")
			if detail == "" {
				detail = progress.Describe(r)
			}
			out.row(r.ID, strings.Repeat("  ", depth)+progress.Title(r), r.Condition(), localTime(r.Started), progress.Duration(r.Elapsed()), detail)
		}
	}
}

func jobsShowCommand(a *app) *cobra.Command {
	var failures bool
	cmd := &cobra.Command{
		Use:     "show ID",
		Short:   "Show a job's command, progress, workers and failed documents",
		Long:    "Show a job's command, progress, workers and failed documents.\nThe start or the end of an ID is enough, if only one job has it.",
		Example: "  coordinator jobs show 5b1e07c2\n  coordinator jobs show --json 5b1e07c2\n  coordinator jobs show --failures 5b1e07c2",
		Args:    cobra.ExactArgs(1),
		RunE: a.withStore(func(ctx context.Context, s store.Store, args []string) error {
			id, err := kube.JobID(ctx, s, args[0])
			if err != nil {
				return err
			}
			r, top, err := jobs.Find(ctx, s, id)
			if err != nil {
				return err
			} else if failures {
				return listFailures(ctx, a, s, top)
			}
			return show(a, r, func(out listing, r jobs.Record) { showJob(out, r, s.String()) })
		}),
	}
	cmd.Flags().BoolVar(&failures, "failures", false, "print every failed document, one a line, and nothing else")
	return cmd
}

func listFailures(ctx context.Context, a *app, s store.Store, top jobs.Record) error {
	out, missing := bufio.NewWriter(os.Stdout), top.Status.Failed
	for f, err := range jobs.Failures(ctx, s, top, 0) {
		if err != nil {
			return errors.Join(err, out.Flush())
		}
		if missing--; !a.asJSON {
			fmt.Fprintln(out, doc.Printable(f.Document+": "+f.Cause))
		} else if err := json.NewEncoder(out).Encode(f); err != nil {
			return err
		}
	}
	if missing > 0 {
		defer a.tell("%d more failed, which the store does not list", missing)
	}
	return out.Flush()
}

func showJob(out listing, r jobs.Record, location string) {
	s := r.Status
	out.field("id", r.ID)
	out.field("job", progress.Title(r))
	out.field("parent", r.Parent)
	out.field("state", string(r.Condition()))
	out.field("error", r.Error)
	out.field("progress", progress.Describe(r))
	out.field("started", localTime(r.Started))
	out.field("time", progress.Duration(r.Elapsed()))
	if r.Run > 1 {
		out.field("run", strconv.Itoa(r.Run))
	}
	out.field("command", progress.CommandLine(r.Args))
	out.field("folder", r.Dir)
	if r.State == jobs.Interrupted && progress.CheckResumable(r) == nil {
		out.field("to go on", progress.ResumeCommand(r, location))
	}
	for _, note := range s.Notes {
		out.field("note", note)
	}
	if len(r.Children) > 0 {
		out.section("children")
		listJobs(out, r.Children)
	}
	if len(s.Workers) > 0 {
		out.section("workers")
		out.row("NAME", "SHARDS", "TASKS", "GONE")
		for _, w := range s.Workers {
			out.row(w.Name, w.Shards, w.Tasks, cmp.Or(w.Gone, "-"))
		}
	}
	if s.Failed > 0 {
		out.section("failed documents")
		for _, f := range s.Failures {
			out.row(f.Document + ": " + f.Cause)
		}
		if more := s.Failed - len(s.Failures); more > 0 {
			out.row(fmt.Sprintf("and %d more; --failures lists all", more))
		}
	}
}

func jobsCancelCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "cancel ID",
		Short:   "Stop a job, with its parent and children, and free its workers",
		Long:    "Stop a job, with its parent and children, and free its workers.\nOnce this succeeds, the job publishes no model.",
		Example: "  coordinator jobs cancel 5b1e07c2",
		Args:    cobra.ExactArgs(1),
		RunE: a.withStore(func(ctx context.Context, s store.Store, args []string) error {
			if a.cluster != nil && kube.IsJobName(args[0]) {
				err := a.cluster.Cancel(ctx, args[0])
				if err == nil {
					fmt.Println("cancelled", args[0])
				}
				return err
			}
			top, err := jobs.Cancel(ctx, s, args[0])
			if err == nil {
				fmt.Printf("cancelled %s (%s)\n", top.ID, progress.Title(top))
			}
			return err
		}),
	}
}

func jobsResumeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume ID",
		Short: "Run a job's command again, to go on where it stopped",
		Long: `Run a job's command again, in the folder where it was given and under the same ID.
It finds its finished work in the store. A coordinator that is still on the job stops.
Passwords are not recorded: give them again, in the environment or with --nats.`,
		Example: "  coordinator jobs resume 5b1e07c2",
		Args:    cobra.ExactArgs(1),
	}
	cmd.RunE = a.withStore(func(ctx context.Context, s store.Store, args []string) error {
		_, top, err := jobs.Find(ctx, s, args[0])
		if err != nil {
			return err
		}
		if err := progress.CheckResumable(top); err != nil {
			return err
		}
		if a.kube != "" {
			return usagef("on a cluster, the same command goes on where it stopped: in %s, run it again with --kube %s: %s", top.Dir, a.kube, progress.CommandLine(top.Args))
		}
		if err := os.Chdir(top.Dir); err != nil {
			return fmt.Errorf("job %s ran in a folder that is not here: %w", top.ID, err)
		}
		a.tell("resuming: %s", progress.CommandLine(top.Args))
		root := rootCommand(&app{args: top.Args, resumed: true})
		root.SetArgs(resumedArgs(top.Args, cmd.Flags(), s))
		return root.ExecuteContext(jobs.Resuming(ctx, top))
	})
	return cmd
}

// resumedArgs adds the store, and the flags given to 'jobs resume', where they
// override the recorded ones.
func resumedArgs(recorded []string, given *pflag.FlagSet, s store.Store) []string {
	var overrides []string
	given.Visit(func(f *pflag.Flag) { overrides = append(overrides, "--"+f.Name+"="+f.Value.String()) })
	end := slices.Index(recorded, "--")
	if end < 0 {
		end = len(recorded)
	}
	return slices.Concat(recorded[:end], overrides, []string{"--store=" + s.String()}, recorded[end:])
}
