package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keymill/internal/doc"
	"keymill/internal/format/textfile"
	"keymill/internal/jobs"
	"keymill/internal/jobs/progress"
	"keymill/internal/jobs/telemetry"
	"keymill/internal/kube"
	"keymill/internal/pipeline"
	"keymill/internal/store"
	"keymill/internal/support/envflag"
)

const defaultCheckpointEvery = 30 * time.Second

// app holds the settings that every command shares.
type app struct {
	store, nats, kube, encoding, metrics string
	threads                              int
	// Only some commands have flags for these.
	checkpointEvery time.Duration
	asJSON          bool

	// args is the command line, which a job's record keeps for 'jobs resume'.
	args []string
	// inputs are the arguments that are not flags.
	inputs []string
	log    *slog.Logger
	// cluster is the one that --kube names. It is nil until a command needs it.
	cluster *kube.Cluster
	// started is set once the command line has been accepted.
	started bool
	// resumed is set if args come from a job's record. An older release took the last value of a repeated flag, so that is allowed.
	resumed bool
}

func (a *app) addFlags(flags *pflag.FlagSet) {
	a.checkpointEvery = defaultCheckpointEvery
	flags.StringVar(&a.store, "store", "", "`folder` or s3://bucket/prefix for models, jobs and caches ($KEYMILL_STORE; default: in your data folder)")
	flags.StringVar(&a.nats, "nats", "", "`URL` of the workers' NATS server ($KEYMILL_NATS; default: work in this process)")
	flags.StringVar(&a.kube, "kube", "", "use the Kubernetes `NAMESPACE`: its store, and a Job for train, extract and learn ($KEYMILL_KUBE)")
	flags.IntVar(&a.threads, "threads", 0, "use `N` threads ($KEYMILL_THREADS; default: all cores)")
	flags.StringVar(&a.encoding, "encoding", "", "`name` of the encoding of text files ($KEYMILL_ENCODING; default: UTF-8)")
	flags.StringVar(&a.metrics, "metrics", "", "serve a job's metrics and health at `HOST:PORT` ($KEYMILL_METRICS)")
}

// start fills the shared flags that were not given from their variables, and checks them.
func (a *app) start(cmd *cobra.Command) error {
	if err := envflag.Fill(cmd.Root().PersistentFlags()); err != nil {
		return err
	}
	if err := a.chooseCluster(cmd); err != nil {
		return err
	}
	telemetry.FitContainer()
	if err := cmp.Or(a.useThreads(a.threads), textfile.CheckEncoding(a.encoding)); err != nil {
		return err
	}
	a.log, a.started, a.inputs = telemetry.NewLogger(os.Stderr), true, cmd.Flags().Args()
	slog.SetDefault(a.log) // for what libraries log
	cmd.SetContext(store.WithLogger(cmd.Context(), a.log))
	notes, err := envflag.CheckRepeats(cmd.Flags(), a.args)
	if err != nil && !a.resumed {
		return usage(err)
	}
	a.tellAll(notes)
	return a.reachBuckets(cmd)
}

// useThreads limits the process to n threads, or leaves it those that it has if n is 0.
func (a *app) useThreads(n int) (err error) {
	a.threads, err = telemetry.UseThreads(n)
	return usage(err)
}

func (a *app) addCheckpointFlag(flags *pflag.FlagSet) {
	flags.DurationVar(&a.checkpointEvery, "checkpoint-every", defaultCheckpointEvery, "the least `time` between checkpoints")
}

func (a *app) openStore(ctx context.Context) (store.Store, error) {
	if a.kube == "" {
		return store.Open(ctx, a.store)
	}
	cluster, err := a.openCluster(ctx)
	if err != nil {
		return nil, err
	}
	return cluster.Connect(ctx)
}

// withStore makes a command's RunE from a function that needs the store.
func (a *app) withStore(run func(context.Context, store.Store, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s, err := a.openStore(cmd.Context())
		if err != nil {
			return err
		}
		return run(cmd.Context(), s, args)
	}
}

// runJob does work as a job, and shows its progress on w. With a nil store, the job has no record and no workers.
func (a *app) runJob(ctx context.Context, s store.Store, request jobs.Request, w io.Writer, work func(*pipeline.Env, *jobs.Job) error) error {
	env, err := pipeline.Connect(ctx, s, a.nats, a.threads, a.log)
	if err != nil {
		return err
	}
	defer env.Close()
	env.CheckpointEvery = a.checkpointEvery
	metrics := telemetry.NewMetrics()
	stopServing, err := metrics.Serve(a.metrics, func() error { return nil })
	if err != nil {
		return err
	}
	defer stopServing()
	request.Args, request.Inputs, request.Owner = a.args, a.inputs, os.Getenv("KEYMILL_JOB_OWNER")
	if request.Dir, err = os.Getwd(); err != nil {
		return err
	}
	job, err := jobs.Start(ctx, s, request)
	if errors.Is(err, jobs.ErrCancelled) {
		return usagef("%w with this KEYMILL_JOB_OWNER", err)
	} else if err != nil {
		return err
	}
	metrics.WatchJob(job)
	defer progress.Watch(job, w)()
	return job.Finish(work(env, job))
}

// tell writes one line for the user on standard error.
func (a *app) tell(format string, args ...any) {
	line := doc.Printable(fmt.Sprintf(format, args...))
	if telemetry.JSONLogs() {
		a.log.Info(line)
		return
	}
	fmt.Fprintln(os.Stderr, line)
}

func (a *app) tellAll(lines []string) {
	for _, line := range lines {
		a.tell("%s", line)
	}
}

func (a *app) tellFailures(failures []doc.Failure) {
	for _, f := range failures {
		a.tell("failed: %s", describeFailure(f))
	}
}
