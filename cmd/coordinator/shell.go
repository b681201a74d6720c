package main

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"keymill/internal/support/wildcard"
)

// This file does on Windows what a Unix shell and SIGPIPE do elsewhere.

// exitClosedPipe is the status that a shell reports for SIGPIPE.
const exitClosedPipe = 141

// isClosedOutput reports whether the reader of standard output has gone, as 'more' does when it is quit.
func isClosedOutput(err error) bool {
	const brokenPipe, pipeClosing = syscall.Errno(109), syscall.Errno(232)
	failure, ok := errors.AsType[*fs.PathError](err)
	return ok && failure.Path == os.Stdout.Name() && (errors.Is(err, brokenPipe) || errors.Is(err, pipeClosing))
}

// expandWildcardsIn makes each command expand its arguments. Flags keep their patterns.
func expandWildcardsIn(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		if run := cmd.RunE; run != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				args = wildcard.Expand(args)
				if err := cmd.ValidateArgs(args); err != nil {
					return usage(err)
				}
				return run(cmd, args)
			}
		}
	}
}
