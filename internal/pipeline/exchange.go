package pipeline

import (
	"context"
	"encoding/json"
	"time"

	"keymill/internal/jobs"
	"keymill/internal/jobs/gradient"
)

// groupSpec tells a worker which learner its shards are for.
type groupSpec struct {
	// Loss is the step that has a descent's loss. It is nil for a CRF.
	Loss *stepTask `json:",omitempty"`
	// Target is a CRF's label column.
	Target int
}

// Gradients returns the server with which a worker evaluates gradients.
func (h *Host) Gradients(conn *jobs.Conn, name string) *gradient.Server {
	load := func(ctx context.Context, data []byte, keys []string) (gradient.Group, error) {
		var spec groupSpec
		if err := json.Unmarshal(data, &spec); err != nil {
			return nil, err
		} else if spec.Loss != nil {
			return h.loadExamples(ctx, *spec.Loss, keys)
		}
		return h.loadGroup(ctx, keys, spec.Target)
	}
	return &gradient.Server{Conn: conn.NATS(), Prefix: conn.Prefix(), Name: name, Load: load}
}

// openExchange connects a learner to the workers that are to hold its shards.
func (e *Env) openExchange(job *jobs.Job, spec groupSpec, shards []gradient.Shard, part func(rows []byte) (*gradient.Part, error)) (_ *gradient.Exchange, release func()) {
	data, _ := json.Marshal(spec) // plain values, and parameters that are JSON already
	x := gradient.Open(gradient.Config{
		Conn: e.Conn.NATS(), Prefix: e.Conn.Prefix(), Workers: e.Queue.Workers, Spec: data, Shards: shards, Part: part,
		Assigned: func(shards map[string]int) { job.Update(func(s *jobs.Status) { showAssignment(s, shards) }) },
	})
	done := e.Queue.NeedWorkers(job)
	return x, func() {
		done()
		x.Close()
		reportUsage(job, x.Usage)
	}
}

func showAssignment(s *jobs.Status, shards map[string]int) {
	for i := range s.Workers {
		s.Workers[i].Shards = 0
	}
	for name, n := range shards {
		s.Worker(name).Shards = n
	}
}

// reportUsage says where the time went, which shows whether more workers would help.
func reportUsage(job *jobs.Job, u gradient.Usage) {
	if n := float64(u.Evaluations); n > 0 {
		ms := func(d time.Duration) float64 { return d.Seconds() * 1e3 / n }
		job.Note("an evaluation took %.1f ms: %.1f ms of work on workers, %.1f ms stepping and %.1f ms summing on the coordinator, %.2f MB on the wire",
			ms(u.Wall+u.Between), ms(u.Compute), ms(u.Between), ms(u.Serial), float64(u.Bytes)/1e6/n)
	}
}
