package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"keymill/internal/python"
)

func pythonCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "python",
		Short:   "Answer the calls of the Python package, which starts this command itself",
		Example: "  coordinator python",
		Hidden:  true,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Waiting for a call, it has nothing to finish, so a signal ends it at once.
			signal.Reset(os.Interrupt, syscall.SIGTERM)
			// When Python goes in mid-call, the write fails and the call cleans up.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			return python.Serve(cmd.Context(), os.Stdin, os.Stdout, python.Options{Store: a.store, Encoding: a.encoding, Threads: a.threads})
		},
	}
}
