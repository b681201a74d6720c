package main

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"keymill/internal/jobs"
	"keymill/internal/jobs/telemetry"
	"keymill/internal/pipeline"
	"keymill/internal/store"
	"keymill/internal/support/version"
)

// serve works until ctx ends, and then drains.
func serve(ctx context.Context, s settings, log *slog.Logger) error {
	// The probes are answered from the start, since the servers may take minutes to come.
	var started atomic.Pointer[jobs.Worker]
	metrics := telemetry.NewMetrics()
	stopMetrics, err := metrics.Serve(s.metrics, func() error {
		if worker := started.Load(); worker != nil {
			return worker.Ready()
		}
		return errors.New("connecting to the store and NATS")
	})
	if err != nil {
		return err
	}
	defer stopMetrics()
	objects, err := store.Open(ctx, s.store)
	if err != nil {
		return err
	}
	conn, err := jobs.Connect(ctx, s.nats, objects, pipeline.StagesVersion(), log)
	if err != nil {
		return err
	}
	defer conn.Close()
	host := pipeline.NewHost(objects, s.threads)
	defer host.Close()

	worker := &jobs.Worker{
		Conn: conn, Name: jobs.WorkerName(), Threads: s.threads, Handlers: host.Handlers(),
		Grace: s.grace, Observe: metrics.ObserveTask,
	}
	gradients := host.Gradients(conn, worker.Name)
	worker.Groups = gradients.Groups
	started.Store(worker)
	log.Info("worker ready", "name", worker.Name, "version", version.String(), "threads", s.threads,
		"memory", telemetry.UsableMemory(), "nats", jobs.RedactURL(s.nats), "store", objects.String())
	defer context.AfterFunc(ctx, func() { log.Info("draining", "grace", s.grace.String()) })()
	group, working := errgroup.WithContext(ctx)
	group.Go(func() error { return worker.Run(working) })
	group.Go(func() error { return gradients.Run(working) })
	return group.Wait()
}
