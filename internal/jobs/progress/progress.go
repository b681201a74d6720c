// Package progress shows a running job to its user: as bars on a terminal, and
// as log lines anywhere else.
package progress

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"keymill/internal/doc"
	"keymill/internal/jobs"
	"keymill/internal/jobs/telemetry"
	"keymill/internal/support/parallel"
)

const (
	pollEvery = 200 * time.Millisecond
	// A stage gets a line once it has lasted quietFor. The line is repeated after
	// lineEvery if it has changed, and else once a minute.
	quietFor  = 2 * time.Second
	lineEvery = 10 * time.Second
)

// Watch shows a job and its children on w until stop is called, which is best
// done after the job's Finish. On a terminal, call it before printing results.
func Watch(job *jobs.Job, w io.Writer) (stop func()) { return Follow(job.Record, w) }

// Follow is Watch for a job that runs elsewhere. record returns its latest record.
func Follow(record func() jobs.Record, w io.Writer) (stop func()) {
	show, end := display(w)
	stopPolling := parallel.Every(pollEvery, func() { show(record(), time.Now()) })
	return sync.OnceFunc(func() {
		stopPolling()
		end()
		show(record(), time.Now())
	})
}

// Plain hides that w is a terminal, so that progress is shown on it as lines and not as bars.
func Plain(w io.Writer) io.Writer { return struct{ io.Writer }{w} }

// display chooses how to show a job. After end, show prints only lasting lines.
func display(w io.Writer) (show func(jobs.Record, time.Time), end func()) {
	if telemetry.JSONLogs() {
		return newLinePrinter(jsonLines(telemetry.NewLogger(w)), true).show, func() {}
	}
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" {
		b := newBars(w)
		return b.show, b.end
	}
	return newLinePrinter(plainLines(w), true).show, func() {}
}

// say puts out one line about a job.
type say func(r jobs.Record, text string)

func plainLines(w io.Writer) say {
	return func(r jobs.Record, text string) { fmt.Fprintf(w, "%s: %s\n", Title(r), doc.Printable(text)) }
}

func jsonLines(log *slog.Logger) say {
	return func(r jobs.Record, text string) {
		s := r.Status
		fields := []any{"job", r.ID, "kind", r.Kind, "name", r.Name, "state", r.State,
			"stage", s.Stage, "done", s.Done, "total", s.Total, "rate", s.Rate, "failed", s.Failed}
		if len(s.Curve) > 0 {
			fields = append(fields, "iteration", s.Iteration, "objective", s.Curve[len(s.Curve)-1].Objective)
		}
		if r.Error != "" {
			fields = append(fields, "error", r.Error)
		}
		log.Info(text, fields...)
	}
}

// linePrinter turns successive records into lines: each note and ending once, and
// where each job stands now and then.
type linePrinter struct {
	say say
	// withStatus asks for lines about how far running jobs are. Bars show that themselves.
	withStatus bool
	histories  map[string]*history
}

// history is what has been said about one job.
type history struct {
	notes int
	ended bool
	// phase is the stage and what it waits for, which were first seen at since.
	phase string
	since time.Time
	// line was said at the time at. It is empty if none was said in this phase.
	line string
	at   time.Time
}

// due reports whether it is time to say line.
func (h *history) due(s jobs.Status, line string, now time.Time) bool {
	if phase := s.Stage + s.Waiting; phase != h.phase || h.since.IsZero() {
		h.phase, h.since, h.line = phase, now, ""
	}
	switch {
	case line == "":
		return false
	case h.line == "":
		return now.Sub(h.since) >= quietFor || s.Waiting != "" && now.After(h.since)
	case line == h.line:
		return now.Sub(h.at) >= time.Minute
	}
	return now.Sub(h.at) >= lineEvery
}

func newLinePrinter(say say, withStatus bool) *linePrinter {
	return &linePrinter{say, withStatus, map[string]*history{}}
}

func (p *linePrinter) show(top jobs.Record, now time.Time) { p.showJob(top, 0, now) }

// showJob gives the status of a job and its children. Deeper down, as in cross-validation, there are
// so many jobs that only their notes and troubles are worth a line.
func (p *linePrinter) showJob(r jobs.Record, depth int, now time.Time) {
	h := p.histories[r.ID]
	if h == nil {
		h = &history{}
		p.histories[r.ID] = h
		if depth == 0 && !r.Ephemeral {
			p.say(r, "job "+r.ID)
		}
	}
	for ; h.notes < len(r.Status.Notes); h.notes++ {
		p.say(r, r.Status.Notes[h.notes])
	}
	if p.withStatus && r.State == jobs.Running && (depth < 2 || r.Status.Waiting != "") {
		if line := Describe(r); h.due(r.Status, line, now) {
			p.say(r, line)
			h.line, h.at = line, now
		}
	}
	for _, child := range r.Children {
		p.showJob(child, depth+1, now)
	}
	// A child that was only stopped has nothing to add to its parent's ending.
	matters := depth == 0 || r.State == jobs.Failed || depth == 1 && r.State == jobs.Done
	if r.State != jobs.Running && matters && !h.ended {
		p.say(r, ending(r))
		h.ended = true
	}
}
