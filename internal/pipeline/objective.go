package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"keymill/internal/crf/fit"
	"keymill/internal/crf/loss"
	"keymill/internal/jobs"
	"keymill/internal/jobs/gradient"
	"keymill/internal/store"
)

// objective returns the gradient of one target over compiled shards: in this
// process if the worker is embedded, and otherwise on the workers. The two give
// the same bits.
func (e *Env) objective(ctx context.Context, job *jobs.Job, shards []gradient.Shard, target int, layout *loss.Layout) (f fit.Objective, release func(), err error) {
	if e.host == nil {
		return e.remoteObjective(ctx, job, shards, target, layout)
	}
	keys := make([]string, len(shards))
	for i, s := range shards {
		keys[i] = s.Key
	}
	g, err := e.host.loadGroup(ctx, keys, target)
	if err != nil {
		return nil, nil, err
	}
	f = func(ctx context.Context, weights []float32, sums *loss.Sums) error {
		return g.Add(ctx, weights, sums, g.threads)
	}
	return f, func() { _ = g.Close() }, nil // all that it can fail to free is a cache
}

// group is a worker's side of the gradient exchange.
type group struct {
	*loss.Group
	threads int
}

func (h *Host) loadGroup(ctx context.Context, keys []string, target int) (*group, error) {
	g, err := loss.LoadGroup(loss.Source{
		Shards: len(keys), Load: func(i int) ([]byte, error) { return store.Load(ctx, h.Store, keys[i]) },
		Target: target, Threads: h.Threads, Budget: h.shardMemory,
	})
	return &group{g, h.Threads}, err
}

func (g *group) Evaluate(ctx context.Context, weights []byte) ([]byte, error) {
	return g.Reply(ctx, weights, g.threads)
}

// Gradients returns the server with which a worker evaluates gradients.
func (h *Host) Gradients(conn *jobs.Conn, name string) *gradient.Server {
	load := func(ctx context.Context, spec []byte, keys []string) (gradient.Group, error) {
		var target int
		if err := json.Unmarshal(spec, &target); err != nil {
			return nil, err
		}
		g, err := h.loadGroup(ctx, keys, target)
		if lost(err) {
			err = errors.Join(gradient.ErrRebuild, err)
		}
		return g, err
	}
	return &gradient.Server{Conn: conn.NATS(), Prefix: conn.Prefix(), Name: name, Threads: h.Threads, Load: load}
}

// evaluation is the vectors of the evaluation in progress.
type evaluation struct {
	weights []float32
	sums    *loss.Sums
}

// part is the coordinator's side of a group.
type part struct {
	*evaluation
	selection *loss.Selection
}

func (p part) Weights() []byte        { return p.selection.Request(p.weights) }
func (p part) Add(reply []byte) error { return p.selection.Add(p.sums, reply) }

func (e *Env) remoteObjective(ctx context.Context, job *jobs.Job, shards []gradient.Shard, target int, layout *loss.Layout) (fit.Objective, func(), error) {
	current := &evaluation{}
	exchange, err := gradient.Open(ctx, gradient.Config{
		Conn: e.Conn.NATS(), Prefix: e.Conn.Prefix(), Spec: fmt.Append(nil, target), Shards: shards,
		Part: func(rows []byte) (gradient.Part, error) {
			selection, err := loss.NewSelection(layout, rows)
			return part{current, selection}, err
		},
		Assigned: func(shards map[string]int) { job.Update(func(s *jobs.Status) { showAssignment(s, shards) }) },
	})
	if err != nil {
		return nil, nil, err
	}
	var meter meter
	objective := func(ctx context.Context, weights []float32, sums *loss.Sums) error {
		*current = evaluation{weights, sums}
		err := exchange.Evaluate(ctx)
		if errors.Is(err, gradient.ErrRebuild) {
			return fmt.Errorf("%w (%w)", err, store.ErrNotFound)
		}
		meter.observe(exchange.Usage)
		return err
	}
	return objective, func() {
		exchange.Close()
		meter.report(job)
	}, nil
}

func showAssignment(s *jobs.Status, shards map[string]int) {
	s.Waiting = ""
	if len(shards) == 0 {
		s.Waiting = "waiting for a worker"
	}
	for i := range s.Workers {
		s.Workers[i].Shards = 0
	}
	for name, n := range shards {
		s.Worker(name).Shards = n
	}
}

// meter measures evaluations after the first, which also loads the shards.
type meter struct {
	first, last gradient.Usage
	start, end  time.Time
}

func (m *meter) observe(u gradient.Usage) {
	if m.last, m.end = u, time.Now(); m.start.IsZero() {
		m.first, m.start = m.last, m.end
	}
}

// report says where the time went, which tells whether more workers would help.
func (m *meter) report(job *jobs.Job) {
	n := float64(m.last.Evaluations - m.first.Evaluations)
	if n == 0 {
		return
	}
	total := m.end.Sub(m.start)
	stepping := total - (m.last.Wall - m.first.Wall)
	ms := func(d time.Duration) float64 { return d.Seconds() * 1e3 / n }
	job.Note("an evaluation took %.1f ms: %.1f ms of work on workers, %.1f ms stepping and %.1f ms summing on the coordinator, %.2f MB on the wire",
		ms(total), ms(m.last.Compute-m.first.Compute), ms(stepping), ms(m.last.Serial-m.first.Serial), float64(m.last.Bytes-m.first.Bytes)/1e6/n)
}
