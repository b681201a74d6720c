package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// app holds the settings that every command shares.
type app struct {
	store, nats, encoding string
	threads               int
	// started is set once the command line has been accepted.
	started bool
}

func (a *app) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&a.store, "store", "", "folder or s3://bucket/prefix for models, jobs and caches")
	flags.StringVar(&a.nats, "nats", "", "URL of the NATS server that the workers use")
	flags.IntVar(&a.threads, "threads", 0, "threads to use")
	flags.StringVar(&a.encoding, "encoding", "", "encoding of text files")
}

func (a *app) start(*cobra.Command) error {
	a.started = true
	return nil
}
