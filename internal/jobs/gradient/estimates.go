package gradient

import (
	"time"

	"keymill/internal/jobs"
)

const (
	// wireRate is the bytes a second that the coordinator's link is taken to
	// carry, and callSeconds the cost of a call that carries nothing.
	wireRate    = 1.25e9
	callSeconds = 2e-4
	// speedLifetime is how long a worker's speed counts. After that, one that was
	// left out for being slow gets another chance.
	speedLifetime = time.Minute
)

// estimates is what past evaluations showed about the workers.
type estimates struct {
	speeds map[string]speed // by the worker's name
	// overhead is the seconds that each group adds to an evaluation.
	overhead float64
	// loading is how long the last load of a group took.
	loading time.Duration
}

type speed struct {
	perThread float64
	at        time.Time
}

// smooth is a running mean that forgets in a few evaluations.
func smooth(mean, sample float64) float64 {
	if mean == 0 {
		return sample
	}
	return 0.75*mean + 0.25*sample
}

func (e *estimates) observe(w jobs.WorkerInfo, cost int64, took time.Duration) {
	sample := float64(max(cost, 1)) / max(took.Seconds(), 1e-6) / float64(w.Threads)
	if old := e.speeds[w.Name].perThread; sample > old/4 { // a sudden slowdown is believed at once
		sample = smooth(old, sample)
	}
	e.speeds[w.Name] = speed{sample, time.Now()}
}

// speedOf takes a worker that has not been measured to be as fast, thread for
// thread, as the fastest that has.
func (e *estimates) speedOf(w jobs.WorkerInfo) float64 {
	if s, ok := e.speeds[w.Name]; ok && time.Since(s.at) < speedLifetime {
		return s.perThread * float64(w.Threads)
	}
	perThread := 1.0
	for _, s := range e.speeds {
		perThread = max(perThread, s.perThread)
	}
	return perThread * float64(w.Threads)
}

// expect returns how long a worker should take over shards of that cost.
func (e *estimates) expect(w jobs.WorkerInfo, cost int64) time.Duration {
	return time.Duration(float64(cost) / e.speedOf(w) * float64(time.Second))
}
