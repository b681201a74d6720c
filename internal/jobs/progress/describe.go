package progress

import (
	"fmt"
	"strings"
	"time"

	"keymill/internal/doc"
	"keymill/internal/jobs"
)

// Title names a job in a few words, such as "fit Task".
func Title(r jobs.Record) string { return doc.Printable(strings.TrimSpace(r.Kind + " " + r.Name)) }

// Describe says in one line where a job stands, or how far it came.
func Describe(r jobs.Record) string {
	s, running := r.Status, r.State == jobs.Running
	s.Waiting = r.WaitingFor()
	var parts []string
	add := func(when bool, format string, args ...any) {
		if when {
			parts = append(parts, strings.TrimSpace(fmt.Sprintf(format, args...)))
		}
	}
	if s.Done > s.Total {
		s.Total = 0 // the first release counted overlapping stages into one total
	}
	add(s.Waiting != "", "%s", s.Waiting)
	add(r.Condition() == jobs.Reused, "reused from an earlier job")
	if s.Iteration > 0 || len(s.Curve) > 0 {
		add(true, "iteration %d", s.Iteration)
		if len(s.Curve) > 0 {
			add(true, "objective %.2f", s.Curve[len(s.Curve)-1].Objective)
		}
	} else if r.State != jobs.Done {
		add(s.Total > 0, "%s %d/%d %s", s.Stage, s.Done, s.Total, s.Unit)
		add(s.Total == 0 && s.Done > 0, "%s %d %s", s.Stage, s.Done, s.Unit)
		add(s.Total == 0 && s.Done == 0 && s.Stage != "", "%s", s.Stage)
	} else {
		add(s.Done > 0 && s.Unit != "", "%d %s", s.Done, s.Unit)
	}
	if h := s.Holdout; h != nil {
		add(true, "holdout accuracy %.4f, F1 %.4f", h.Accuracy, h.F1)
	}
	add(s.Skipped > 0, "%d skipped", s.Skipped)
	add(s.Failed > 0, "%d failed", s.Failed)
	if running && s.Waiting == "" {
		add(s.Rate >= 10, "%.0f/s", s.Rate)
		add(s.Rate >= 0.005 && s.Rate < 10, "%.2f/s", s.Rate)
		add(s.Remaining() >= time.Second, "%s left", Duration(s.Remaining()))
	}
	return doc.Printable(strings.Join(parts, ", "))
}

// Duration rounds to what a person cares about.
func Duration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", max(d, 0).Seconds())
	}
	return d.Round(time.Second).String()
}

// ending says how a job ended.
func ending(r jobs.Record) string {
	text := fmt.Sprintf("%s after %s", r.State, Duration(r.Elapsed()))
	if last := Describe(r); last != "" {
		text += " (" + last + ")"
	}
	return text
}

// CheckResumable says why a top job's command cannot be run again from its record, or returns nil.
func CheckResumable(top jobs.Record) error {
	if top.State == jobs.Done {
		return fmt.Errorf("job %s is done: there is nothing to resume", top.ID)
	}
	if len(top.Args) == 0 {
		return fmt.Errorf("job %s has no command to run again", top.ID)
	}
	for i, arg := range top.Args {
		if (arg == "-" || arg == "/dev/stdin" || strings.HasPrefix(arg, "/dev/fd/")) && (i == 0 || top.Args[i-1] != "--out") {
			return fmt.Errorf("job %s read from a pipe, so run its command again yourself: %s", top.ID, CommandLine(top.Args))
		}
	}
	return nil
}

// ResumeCommand is the command that goes on with a top job, from any folder.
func ResumeCommand(top jobs.Record, store string) string {
	return CommandLine([]string{"jobs", "resume", top.ID, "--store", store})
}

// CommandLine quotes arguments as a POSIX shell needs.
func CommandLine(args []string) string {
	if len(args) == 0 {
		return ""
	}
	line := "coordinator"
	for _, arg := range args {
		if arg == "" || strings.ContainsAny(arg, " \t\n'\"\\$`&|;<>()*?[]{}#~!") {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		line += " " + arg
	}
	return line
}
