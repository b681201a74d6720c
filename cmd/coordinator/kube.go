package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keymill/internal/jobs"
	"keymill/internal/kube"
	"keymill/internal/source"
	"keymill/internal/store"
)

// kubeFlags are those of a command that can run as a Kubernetes Job.
type kubeFlags struct {
	workers        int
	detach, dryRun bool
}

// asJob makes a command run as a Kubernetes Job when --kube is given.
func asJob(a *app, cmd *cobra.Command) *cobra.Command {
	var f kubeFlags
	flags, runHere := cmd.Flags(), cmd.RunE
	flags.IntVar(&f.workers, "workers", 0, "with --kube, start `N` workers that go when the job ends (default: 1 if the cluster has none)")
	flags.BoolVar(&f.detach, "detach", false, "with --kube, print the job's ID and return; the same command without this attaches")
	flags.BoolVar(&f.dryRun, "dry-run", false, "with --kube, print the Kubernetes objects and change nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case a.kube == "" && f != kubeFlags{}:
			return usagef("--workers, --detach and --dry-run need --kube NAMESPACE")
		case a.kube == "":
			return runHere(cmd, args)
		case f.workers < 0:
			return usagef("--workers must not be negative")
		}
		command, err := jobCommand(a, cmd, args)
		if err != nil {
			return err
		}
		command.Workers = f.workers
		return f.run(cmd.Context(), a, command)
	}
	return cmd
}

func (f kubeFlags) run(ctx context.Context, a *app, command kube.Command) error {
	cluster, err := a.openCluster(ctx)
	if err != nil {
		return err
	}
	if f.dryRun {
		return printJob(ctx, a, cluster, command)
	}
	run, err := cluster.Start(ctx, command, !f.detach)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%w: run the same command again to go on from here", jobs.ErrInterrupted)
	} else if err != nil {
		return err
	}
	if f.detach {
		fmt.Println(run.Name())
		return nil
	}
	err = run.Follow(ctx, os.Stdout, os.Stderr)
	if failure, ok := errors.AsType[kube.Failure](err); ok {
		return exitError{failure.Status, err}
	} else if err != nil && ctx.Err() != nil {
		return fmt.Errorf("the job goes on in the cluster\nTo follow it, run the same command again.\nTo stop it: coordinator jobs cancel --kube %s %s", a.kube, run.Name())
	}
	return err
}

func printJob(ctx context.Context, a *app, cluster *kube.Cluster, command kube.Command) error {
	objects, err := cluster.Print(ctx, command)
	if err != nil {
		return err
	}
	if command.HasFiles() {
		a.tell("this Job needs local files, which --dry-run does not upload: for one to apply yourself, name only s3:// addresses")
	}
	if command.Workers > 0 {
		a.tell("if you apply these objects yourself, delete the workers' Deployment when the Job has ended")
	}
	_, err = os.Stdout.Write(objects)
	return err
}

// namesFile matches the word that stands for a flag's value in --help, if that can be a local file.
var namesFile = regexp.MustCompile(`FILE|PATH|MODEL|FOLDER`)

// laptopFlags are not passed on to the Job.
var laptopFlags = []string{"kube", "workers", "detach", "dry-run", "metrics", "encoding"}

// jobCommand writes the command line out again for a pod, and notes the local files that it names.
func jobCommand(a *app, cmd *cobra.Command, args []string) (kube.Command, error) {
	c := kube.Command{Args: []string{cmd.Name()}, Transcript: cmd.Name() == "learn"}
	again := pflag.NewFlagSet("", pflag.ContinueOnError)
	again.AddFlagSet(cmd.Flags())
	err := again.ParseAll(a.args, func(flag *pflag.Flag, value string) (err error) {
		switch word, _ := pflag.UnquoteUsage(flag); {
		case slices.Contains(laptopFlags, flag.Name):
			return nil
		case flag.Name == "out":
			value, err = c.Writes(value)
		case namesFile.MatchString(word):
			value, err = c.MayRead(value, word == "MODEL")
		}
		c.Args = append(c.Args, "--"+flag.Name+"="+value)
		return err
	})
	if err != nil {
		return c, usage(err)
	}
	if a.encoding != "" { // it may come from the environment
		c.Args = append(c.Args, "--encoding="+a.encoding)
	}
	if flags := cmd.Flags(); cmd.Name() == "extract" && !flags.Changed("out") && !flags.Changed("format") && isTerminal(os.Stdout) {
		c.Args = append(c.Args, "--format=table")
	}
	c.Args = append(c.Args, "--")
	for i, arg := range args {
		if cmd.Name() != "learn" || i < len(args)-1 {
			arg, err = c.Reads(arg)
		} else if arg, err = c.Writes(arg); err == nil && cmd.Flags().Changed("textmodel") {
			_, err = c.Writes(args[i] + ".txt")
		}
		if err != nil {
			return c, err
		}
		c.Args = append(c.Args, arg)
	}
	return c, nil
}

// chooseCluster decides whether --kube applies, or else --store and --nats.
func (a *app) chooseCluster(cmd *cobra.Command) error {
	flags := cmd.Flags()
	if other := flags.Changed("store") || flags.Changed("nats"); other && a.kube != "" && flags.Changed("kube") {
		return errors.New("--kube uses the cluster's own store and NATS, so it takes neither --store nor --nats")
	} else if other || cmd.Name() == kube.PodCommand {
		a.kube = "" // a flag wins over KEYMILL_KUBE
	}
	if a.kube != "" {
		a.nats = ""
	}
	return nil
}

// reachBuckets makes the s3:// addresses of a command that runs here mean the cluster's buckets.
func (a *app) reachBuckets(cmd *cobra.Command) error {
	namesBucket := func(arg string) bool {
		_, value, _ := strings.Cut(arg, "=")
		return source.IsS3(arg) || source.IsS3(value)
	}
	if runsAsJob := cmd.Flags().Lookup("detach") != nil; a.kube == "" || runsAsJob || !slices.ContainsFunc(a.args, namesBucket) {
		return nil
	}
	_, err := a.openStore(cmd.Context())
	return err
}

func (a *app) openCluster(ctx context.Context) (_ *kube.Cluster, err error) {
	if a.cluster == nil {
		a.cluster, err = kube.Open(ctx, a.kube, a.tell)
	}
	return a.cluster, err
}

func kubeJobCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     kube.PodCommand + " NAME -- COMMAND...",
		Short:   "Run a command among the files that --kube uploaded; a Job's pod calls this",
		Example: "  coordinator kube-job keymill-extract-5b1e07c2aa -- extract papers/",
		Hidden:  true,
		Args:    cobra.MinimumNArgs(2),
		RunE: a.withStore(func(ctx context.Context, s store.Store, args []string) error {
			status, err := kube.RunInPod(ctx, s, args[0], args[1:], usageStatus())
			if err == nil && status != 0 {
				os.Exit(status) // the command has said why
			}
			return err
		}),
	}
}
