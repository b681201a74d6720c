package telemetry

import (
	"errors"
	"io"
	"net/http"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"keymill/internal/jobs"
	"keymill/internal/testenv"
)

func TestEndpoints(t *testing.T) {
	job, err := jobs.Start(t.Context(), nil, jobs.Request{Kind: "train", Name: "caf\xe9"})
	if err != nil {
		t.Fatal(err)
	}
	job.Child("fit", "Task").Iterated(3, 41.5)
	m := NewMetrics()
	m.WatchJob(job)
	m.ObserveTask("annotate", time.Second, nil)
	var draining atomic.Bool
	address := testenv.FreeAddress(t)
	stop, err := m.Serve(address, func() error {
		if draining.Load() {
			return errors.New("draining")
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	want := func(path string, status int, text string) {
		t.Helper()
		response, err := http.Get("http://" + address + path)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); response.StatusCode != status || !strings.Contains(string(body), text) {
			t.Errorf("%s gives %s without %q:\n%s", path, response.Status, text, body)
		}
	}
	want("/metrics", http.StatusOK, `keymill_tasks_total{kind="annotate",outcome="done"} 1`)
	want("/metrics", http.StatusOK, `name="Task",stage=""} 41.5`)
	want("/readyz", http.StatusOK, "ok")
	draining.Store(true)
	want("/readyz", http.StatusServiceUnavailable, "draining")
	want("/healthz", http.StatusOK, "ok")
}

func TestUsableMemoryIsTheLesserOfLimitAndMachine(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(200 << 20))
	if got := UsableMemory(); got != 200<<20 {
		t.Errorf("under a limit: %d", got)
	}
	debug.SetMemoryLimit(1 << 60)
	if got := UsableMemory(); got <= 200<<20 || got >= 1<<50 {
		t.Errorf("with no limit to speak of: %d", got)
	}
}
