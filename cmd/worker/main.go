// Command worker runs the tasks and gradients of any coordinator that shares its
// NATS server and its store. It keeps nothing that cannot be rebuilt from the store.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"keymill/internal/doc"
	"keymill/internal/jobs/telemetry"
	"keymill/internal/store"
	"keymill/internal/support/envflag"
	"keymill/internal/support/version"
)

// Exit statuses other than success, as the coordinator's.
const (
	exitFailed = 1
	exitUsage  = 2
)

type settings struct {
	nats, store, metrics string
	threads              int
	grace                time.Duration
}

func main() {
	os.Exit(run(os.Args[1:]))
}

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	log, status := telemetry.NewLogger(os.Stderr), exitUsage
	slog.SetDefault(log) // for what libraries log
	cmd := command(args, func(s settings) error {
		status = exitFailed
		if err := serve(store.WithLogger(ctx, log), s, log); !errors.Is(err, context.Canceled) {
			return err
		}
		return nil // it was told to stop, maybe while it waited for its servers
	})
	err := cmd.Execute()
	if err == nil {
		return 0
	}
	report(log, err, status)
	return status
}

func report(log *slog.Logger, err error, status int) {
	if telemetry.JSONLogs() {
		log.Error(err.Error())
		return
	}
	fmt.Fprintln(os.Stderr, "worker: "+doc.Printable(err.Error()))
	if status == exitUsage {
		fmt.Fprintln(os.Stderr, "See 'worker --help'.")
	}
}

func command(args []string, serve func(settings) error) *cobra.Command {
	var s settings
	cmd := &cobra.Command{
		Use:   "worker --nats URL --store URL",
		Short: "Parse, annotate, train and extract for keymill's coordinators",
		Long: `Parse, annotate, train and extract for any coordinator of the same version that
uses the same NATS server and store. Start and stop workers at any time.

Each flag has a variable: --nats is KEYMILL_NATS, --threads is KEYMILL_THREADS, and so on.`,
		Example: "  worker --nats nats://127.0.0.1:4222 --store s3://keymill",
		Version: version.String(),
		// Cobra's own message would repeat the argument, which may hold a password.
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("only flags may follow the program's name")
			}
			return nil
		},
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if _, err := envflag.CheckRepeats(cmd.Flags(), args); err != nil {
				return err
			}
			if err := envflag.Fill(cmd.Flags()); err != nil {
				return err
			}
			if s.nats == "" {
				return errors.New("give --nats, the address of the NATS server that the coordinator uses")
			}
			telemetry.FitContainer()
			if s.threads, err = telemetry.UseThreads(s.threads); err != nil {
				return err
			}
			return serve(s)
		},
	}
	cmd.SetArgs(args)
	flags := cmd.Flags()
	flags.StringVar(&s.nats, "nats", "", "`URL` of the NATS server")
	flags.StringVar(&s.store, "store", "", "folder or s3://bucket/prefix that the coordinator uses (default: as the coordinator's)")
	flags.IntVar(&s.threads, "threads", 0, "threads to use (default: every CPU, within a container's limit)")
	flags.StringVar(&s.metrics, "metrics", "", "serve /metrics, /healthz and /readyz at `HOST:PORT`")
	flags.DurationVar(&s.grace, "grace", 20*time.Second, "how long running tasks may go on after SIGTERM")
	return cmd
}
