// Command coordinator trains keyphrase models and extracts with them, on this
// machine or across workers.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"keymill/internal/doc"
	"keymill/internal/jobs/telemetry"
	"keymill/internal/store"
	"keymill/internal/support/retry"
)

func main() { os.Exit(run(os.Args)) }

// Exit statuses other than success.
const (
	exitFailed   = 1
	exitUsage    = 2
	exitFailures = 3 // finished, with more failed documents than allowed
)

// exitError gives an error an exit status other than exitFailed.
type exitError struct {
	status int
	error
}

func (e exitError) Unwrap() error { return e.error }

// usagef reports a mistake in the command line.
func usagef(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}

// usage marks an error as the command line's. It returns nil for nil.
func usage(err error) error {
	if err == nil {
		return nil
	}
	return exitError{exitUsage, err}
}

// commandOfLink has the command that the program acts as when it is called by another name.
var commandOfLink = map[string]string{"crf_learn": "learn", "crf_test": "tag", "wapiti": "wapiti"}

func run(argv []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	args := argv[1:]
	if command, isLink := commandOfLink[strings.TrimSuffix(filepath.Base(argv[0]), ".exe")]; isLink {
		args = append([]string{command}, args...)
	}
	a := &app{args: args}
	root := rootCommand(a)
	if runtime.GOOS == "windows" {
		expandWildcardsIn(root)
	}
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if a.cluster != nil {
		a.cluster.Close()
	}
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		err = retry.Later(err) // whatever failed, a signal stopped it
	}
	if runtime.GOOS == "windows" && isClosedOutput(err) {
		return exitClosedPipe
	}
	return report(cmd, err, a.started)
}

// usageStatus is KEYMILL_USAGE_STATUS, or else exitUsage. If the variable is set, every
// error that no retry would cure gets that status. A program that retries commands
// cannot go by exitUsage, since the Go runtime also exits with 2 when it crashes.
func usageStatus() int {
	if status, err := strconv.Atoi(os.Getenv("KEYMILL_USAGE_STATUS")); err == nil && status > exitFailures && status < 126 {
		return status
	}
	return exitUsage
}

// worthRetrying reports whether an error is the fault of a server, a worker or
// this machine, and not of the command or its inputs.
func worthRetrying(err error) bool {
	temporary := []error{store.ErrFull, store.ErrNotFound, store.ErrCorrupt, context.DeadlineExceeded, syscall.ENOSPC, syscall.ENOMEM, syscall.EIO}
	return retry.IsLater(err) || slices.ContainsFunc(temporary, func(kind error) bool { return errors.Is(err, kind) })
}

// report prints why a command ended, and returns its exit status. An error
// from before the command started is about its flags or arguments.
func report(cmd *cobra.Command, err error, started bool) int {
	status := exitFailed
	if exit, ok := errors.AsType[exitError](err); ok {
		status = exit.status
	} else if !started {
		status = exitUsage
	}
	usual := status
	if final := usageStatus(); status == exitUsage || status == exitFailed && final != exitUsage && !worthRetrying(err) {
		status = final
	}
	message := withAdvice(err.Error(), doc.SettingOf(err))
	if telemetry.JSONLogs() {
		telemetry.NewLogger(os.Stderr).Error(message, "status", status, "usual_status", usual)
		return status
	}
	prefix := "coordinator: "
	for line := range strings.Lines(message) {
		fmt.Fprintln(os.Stderr, prefix+doc.Printable(strings.TrimSuffix(line, "\n")))
		prefix = ""
	}
	if usual == exitUsage {
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", cmd.CommandPath())
	}
	return status
}
