package jobs

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// A record is rewritten every second, so its lists are capped.
const (
	maxNotes  = 200
	maxPoints = 400
)

// Status is how far a job has come. Stages update it, and bars, log lines,
// 'jobs show' and pages display it.
type Status struct {
	Stage string `json:"stage,omitempty"`
	// Done and Total count Units, such as "documents". Total is 0 while unknown.
	Done  int    `json:"done"`
	Total int    `json:"total,omitempty"`
	Unit  string `json:"unit,omitempty"`
	// Rate is recent Units a second. Update works it out.
	Rate float64 `json:"rate,omitempty"`
	// Waiting says what holds the job up, such as "waiting for a worker".
	Waiting string   `json:"waiting,omitempty"`
	Notes   []string `json:"notes,omitempty"`

	Iteration int `json:"iteration,omitempty"`
	// Curve is thinned as it grows, and keeps its first and last points.
	Curve   []Point `json:"curve,omitempty"`
	Holdout *Scores `json:"holdout,omitempty"`

	Workers []WorkerStatus `json:"workers,omitempty"`
	// Skipped counts the documents that the model did not read, such as those in another language.
	Skipped int `json:"skipped,omitempty"`
	// Failed counts every failed document. Failures has the first MaxFailures,
	// and the function Failures finds them all.
	Failed   int       `json:"failed,omitempty"`
	Failures []Failure `json:"failures,omitempty"`
}

// Point is the objective after an iteration.
type Point struct {
	Iteration int     `json:"iteration"`
	Objective float64 `json:"objective"`
}

// Scores are fractions between 0 and 1, measured on held-out data.
type Scores struct {
	Iteration int     `json:"iteration"`
	Accuracy  float64 `json:"accuracy"`
	F1        float64 `json:"f1"`
}

// WorkerStatus is one worker's share of a job.
type WorkerStatus struct {
	Name string `json:"name"`
	// Shards is how many shards' gradients it computes.
	Shards int `json:"shards,omitempty"`
	// Tasks is how many tasks it has finished. Queue.Do counts them.
	Tasks int `json:"tasks,omitempty"`
	// Gone is set if the worker went away while the job ran.
	Gone Departure `json:"gone,omitempty"`
}

// Departure is how a worker went away.
type Departure string

// A worker has Left if it was told to stop, and is Lost if it died or froze.
const (
	Left Departure = "left"
	Lost Departure = "lost"
)

// Worker returns the entry for a worker, which it adds if need be.
func (s *Status) Worker(name string) *WorkerStatus {
	i := slices.IndexFunc(s.Workers, func(w WorkerStatus) bool { return w.Name == name })
	if i < 0 {
		i, s.Workers = len(s.Workers), append(s.Workers, WorkerStatus{Name: name})
	}
	return &s.Workers[i]
}

// Remaining estimates the time left in the stage, or is 0 if it cannot.
func (s Status) Remaining() time.Duration {
	if s.Rate <= 0 || s.Total <= s.Done {
		return 0
	}
	return time.Duration(min(float64(s.Total-s.Done)/s.Rate, 1e9) * float64(time.Second))
}

func (s *Status) trim() {
	s.Notes = s.Notes[:min(len(s.Notes), maxNotes)]
	if len(s.Curve) <= maxPoints {
		return
	}
	last := s.Curve[len(s.Curve)-1]
	gap := 2 * (last.Iteration - s.Curve[0].Iteration) / maxPoints
	kept := s.Curve[:1]
	for _, p := range s.Curve[1 : len(s.Curve)-1] {
		if p.Iteration > kept[len(kept)-1].Iteration+gap {
			kept = append(kept, p)
		}
	}
	s.Curve = append(kept, last)
}

// snapshot returns a copy that shares nothing, and that JSON can hold.
func (s Status) snapshot() Status {
	s.Notes, s.Workers, s.Failures = slices.Clone(s.Notes), slices.Clone(s.Workers), slices.Clone(s.Failures)
	s.Curve = slices.DeleteFunc(slices.Clone(s.Curve), func(p Point) bool { return finite(p.Objective) != p.Objective })
	if s.Done > s.Total {
		s.Total = 0 // an estimate that proved too low
	}
	if h := s.Holdout; h != nil {
		s.Holdout = &Scores{h.Iteration, finite(h.Accuracy), finite(h.F1)}
	}
	return s
}

func finite(x float64) float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return 0
	}
	return x
}

// rateWindow is how far back a rate looks: between this and twice this. A
// resumed job races through what is cached, which soon stops counting.
const rateWindow = 15 * time.Second

// rateMeter measures a stage's rate.
type rateMeter struct {
	stage        string
	older, newer reading
}

type reading struct {
	at   time.Time
	done int
}

func (m *rateMeter) rate(stage string, now reading) float64 {
	if stage != m.stage || now.done < m.newer.done || m.older.at.IsZero() {
		*m = rateMeter{stage, now, now}
	}
	if now.at.Sub(m.newer.at) > rateWindow && now.done > m.newer.done {
		m.older, m.newer = m.newer, now
	}
	elapsed := now.at.Sub(m.older.at)
	if elapsed < time.Second {
		return 0 // too soon to tell
	}
	return float64(now.done-m.older.done) / elapsed.Seconds()
}

// Update changes the job's status. It is cheap: the heartbeat stores it later.
func (j *Job) Update(change func(*Status)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	s := &j.record.Status
	change(s)
	s.trim()
	s.Rate = j.speed.rate(s.Stage, reading{time.Now(), s.Done})
}

// Stage begins a stage of total units, or of an unknown number if total is 0.
func (j *Job) Stage(name, unit string, total int) {
	j.Update(func(s *Status) { s.Stage, s.Unit, s.Done, s.Total = name, unit, 0, total })
}

// Advance counts n more units of the stage as done.
func (j *Job) Advance(n int) { j.Update(func(s *Status) { s.Done += n }) }

// taskCount adds up the stages of tasks that a job runs side by side.
type taskCount struct{ stages, done, total int }

// Tasks begins a stage of n tasks. Unlike Stage, it may overlap with others on
// the same job, whose tasks are then counted together. Call done after each
// task, and end after the stage.
func (j *Job) Tasks(name string, n int) (done, end func()) {
	add := func(stages, done, total int) {
		j.Update(func(s *Status) {
			c := &j.tasks
			if c.stages == 0 {
				*c = taskCount{}
			}
			if stages > 0 || s.Unit != "tasks" {
				s.Stage = name
			}
			*c = taskCount{c.stages + stages, c.done + done, c.total + total}
			s.Unit, s.Done, s.Total = "tasks", c.done, c.total
		})
	}
	add(1, 0, n)
	return func() { add(0, 1, 0) }, func() { j.Update(func(*Status) { j.tasks.stages-- }) }
}

// Note tells the user one sentence, once.
func (j *Job) Note(format string, args ...any) {
	note := fmt.Sprintf(format, args...)
	j.Update(func(s *Status) {
		if !slices.Contains(s.Notes, note) {
			s.Notes = append(s.Notes, note)
		}
	})
}

// Iterated records the objective after an iteration of training.
func (j *Job) Iterated(iteration int, objective float64) {
	j.Update(func(s *Status) {
		for len(s.Curve) > 0 && s.Curve[len(s.Curve)-1].Iteration >= iteration { // an earlier attempt went further
			s.Curve = s.Curve[:len(s.Curve)-1]
		}
		s.Iteration, s.Curve = iteration, append(s.Curve, Point{iteration, objective})
	})
}
