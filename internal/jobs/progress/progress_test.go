package progress

import (
	"bytes"
	"encoding/json"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vbauerster/mpb/v8"

	"keymill/internal/jobs"
	"keymill/internal/testenv"
)

func running(s jobs.Status) jobs.Record {
	return jobs.Record{ID: "id", Request: jobs.Request{Kind: "extract"}, State: jobs.Running, Status: s}
}

func TestDescribe(t *testing.T) {
	for want, s := range map[string]jobs.Status{
		"tag 100/700 documents, 2 failed, 20/s, 30s left": {Stage: "tag", Done: 100, Total: 700, Unit: "documents", Rate: 20, Failed: 2},
		"tag 3 documents, 0.50/s":                         {Stage: "tag", Done: 3, Unit: "documents", Rate: 0.5},
		"waiting for a worker, tag 1/9":                   {Stage: "tag", Done: 1, Total: 9, Rate: 1, Waiting: "waiting for a worker"},
		"tag 1968 tasks":                                  {Stage: "tag", Done: 1968, Total: 1146, Unit: "tasks"},
		"iteration 7, objective 12.50, holdout accuracy 0.9000, F1 0.5000": {
			Stage: "fit", Iteration: 7, Curve: []jobs.Point{{Iteration: 7, Objective: 12.5}}, Holdout: &jobs.Scores{Accuracy: 0.9, F1: 0.5},
		},
	} {
		if got := Describe(running(s)); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestAReusedFitSaysSo(t *testing.T) {
	if got := Describe(jobs.Record{State: jobs.Done, Status: jobs.Status{Stage: "reused"}}); got != "reused from an earlier job" {
		t.Errorf("got %q", got)
	}
}

func TestPlainLinesAreThrottled(t *testing.T) {
	var out bytes.Buffer
	n, began := newLinePrinter(plainLines(&out), true), time.Now()
	r := running(jobs.Status{Stage: "tag", Total: 120, Notes: []string{"skipped \x1b[2J.txt"}})
	for r.Status.Done = 0; r.Status.Done < 120; r.Status.Done++ {
		n.show(r, began.Add(time.Duration(r.Status.Done)*pollEvery))
	}
	r.State, r.Started, r.Finished, r.Status.Unit = jobs.Done, began, began.Add(24*time.Second), "documents"
	n.show(r, r.Finished)
	n.show(r, r.Finished)
	want := `extract: job id
extract: skipped �[2J.txt
extract: tag 10/120
extract: tag 60/120
extract: tag 110/120
extract: done after 24s (120 documents)
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func TestJSONLines(t *testing.T) {
	t.Setenv("KEYMILL_LOG_FORMAT", "json")
	job, err := jobs.Start(t.Context(), nil, jobs.Request{Kind: "train"})
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	stop := Watch(job, &out)
	job.Note("reused 3 shards")
	_ = job.Finish(nil)
	stop()
	var last struct{ Job, State string }
	for line := range bytes.Lines(out.Bytes()) {
		if err := json.Unmarshal(line, &last); err != nil {
			t.Errorf("%s: %v", line, err)
		}
	}
	if last.Job != job.ID() || last.State != "done" || !strings.Contains(out.String(), "reused 3 shards") {
		t.Errorf("got\n%s", &out)
	}
}

type screen struct {
	sync.Mutex
	text strings.Builder
}

func (s *screen) Write(data []byte) (int, error) {
	s.Lock()
	defer s.Unlock()
	return s.text.Write(data)
}

func (s *screen) shows(text string) bool {
	s.Lock()
	defer s.Unlock()
	return strings.Contains(s.text.String(), text)
}

func TestEachJobHasABar(t *testing.T) {
	var terminal screen
	b := newBars(&terminal, mpb.ForceAutoRefresh(), mpb.WithWidth(120))
	r := running(jobs.Status{Stage: "tag", Done: 1, Total: 4, Rate: 1})
	r.Children = []jobs.Record{{ID: "child", Parent: r.ID, Request: jobs.Request{Kind: "fit", Name: "Task"}, State: jobs.Running}}
	b.show(r, time.Now())
	testenv.Eventually(t, "both bars are drawn", func() bool {
		return terminal.shows("[=====               ] tag 1/4, 1.00/s, 3.0s left") && terminal.shows("  fit Task [")
	})
	r.Status.Notes = []string{"a note just before the end"}
	b.show(r, time.Now())
	r.State = jobs.Done
	b.show(r, time.Now())
	if !terminal.shows("extract: a note just before the end\n") || !terminal.shows("extract: done after") {
		t.Errorf("got %q", terminal.text.String())
	}
}
