//go:build integration && linux

package clustertest

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"keymill/internal/jobs"
	"keymill/internal/testenv"
)

func TestASmallJobPassesALargeOneAndCancelFreesTheWorker(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	model := writeFile(t, filepath.Join(t.TempDir(), "model"), reference(t).model)
	small := []string{"extract", "--model", model, filepath.Join(testenv.Root(t), "examples", "paper.txt")}
	var rows strings.Builder // about 500 shards
	for i := range 400_000 {
		fmt.Fprintf(&rows, `{"id":"%d","text":"."}`+"\n", i)
	}
	var stuck atomic.Bool
	working, held := make(chan struct{}, 1), make(chan struct{})
	c.watch(func(w write) {
		if !w.by.isWorker || w.stored {
			return
		}
		if stuck.CompareAndSwap(true, false) {
			close(held)
			<-t.Context().Done()
		}
		select {
		case working <- struct{}{}:
		default:
		}
		time.Sleep(time.Second) // a shard is slow, at no cost in CPU
	})
	c.worker()
	large := c.coordinator("extract", "--model", model, "--out", t.TempDir(), writeFile(t, filepath.Join(t.TempDir(), "rows.jsonl"), rows.String()))
	receive(t, "the large job has the worker", working)
	job := c.newestJob()
	contains(t, c.run(small...), `"mentions"`)
	if ended(large.Process) {
		t.Fatal("the small job waited for the large one")
	}

	stuck.Store(true)
	receive(t, "the worker's one thread is stuck in the large job", held)
	c.run("jobs", "cancel", job.ID)
	contains(t, exits(t, large.Process, 1), jobs.ErrCancelled.Error())
	contains(t, c.run(small...), `"mentions"`)
}

func TestSIGTERMFinishesOrGivesBackTheRunningTask(t *testing.T) {
	t.Parallel()
	c, address := newCluster(t), testenv.FreeAddress(t)
	patient := c.worker("--grace", "10m", "--metrics", address)
	writer, release := c.pause("cache/annotated/", false)
	train := c.coordinator(training(t)...)
	receive(t, "the worker is in a task", writer)
	patient.Signal(syscall.SIGTERM)
	answers(t, "http://"+address+"/readyz", http.StatusServiceUnavailable)
	answers(t, "http://"+address+"/healthz", http.StatusOK)
	release()
	exits(t, patient.Process, 0)
	if done := objects(t, c.bucket(storeURL), "cache/report/"); len(done) != 1 {
		t.Errorf("the draining worker finished %d tasks, and had one", len(done))
	}

	writer, _ = c.pause("cache/annotated/", false) // for good
	hasty := c.worker("--grace", "100ms")
	receive(t, "the second worker is in a task", writer)
	hasty.Signal(syscall.SIGTERM)
	exits(t, hasty.Process, 0)
	c.worker()
	c.finishes(train)
}

func answers(t *testing.T, url string, status int) {
	t.Helper()
	client := &http.Client{Timeout: 10 * time.Second}
	testenv.Eventually(t, fmt.Sprint(url, " answers ", status), func() bool {
		response, err := client.Get(url)
		if err != nil {
			time.Sleep(100 * time.Millisecond)
			return false
		}
		response.Body.Close()
		return response.StatusCode == status
	})
}

func TestUnfitWorkersGetNoTaskAndAreNamed(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	older := filepath.Join(filepath.Dir(built.worker), "older-worker")
	build := exec.Command("go", "build", "-buildvcs=false", "-overlay", otherProtocol(t), "-o", older, "keymill/cmd/worker")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	c.watch(func(w write) {
		if w.by.isWorker && kindOf(w.path) != "" {
			t.Errorf("an unfit worker wrote %s", w.path)
		}
	})
	unfit := map[string]*member{"it is version ": c.start(true, older), "it uses the store s3://other": c.worker("--store", "s3://other")}
	train := c.coordinator(training(t)...)
	says(t, train.Process, "waiting for a worker")
	for why, worker := range unfit {
		says(t, train.Process, why)
		before, _, _ := strings.Cut(train.Output(), ": "+why)
		if name := before[strings.LastIndex(before, " ")+1:]; !worker.isNamed(name) {
			t.Errorf("%q is said of %s", why, name)
		}
	}
}

func TestAnUnreachableServerIsNamed(t *testing.T) {
	t.Parallel()
	coordinator, worker := programs(t)
	nats, nobody := testenv.NATS(t), testenv.FreeAddress(t)
	for _, env := range [][]string{
		{"KEYMILL_NATS=nats://" + nobody, "KEYMILL_STORE=" + t.TempDir()},
		{"KEYMILL_NATS=" + nats.URL, "KEYMILL_STORE=" + storeURL, "AWS_ENDPOINT_URL=http://" + nobody},
	} {
		for _, p := range []*testenv.Process{testenv.Start(t, env, coordinator, training(t)...), testenv.Start(t, env, worker)} {
			if said := exits(t, p, 1); !strings.Contains(said, nobody) || strings.Count(said, "\n") != 1 {
				t.Errorf("not one line with the address:\n%s", said)
			}
		}
	}
}

// otherProtocol writes a build overlay that changes the protocol's version.
func otherProtocol(t *testing.T) string {
	original := filepath.Join(testenv.Root(t), "internal", "pipeline", "versions.go")
	source, err := os.ReadFile(original)
	if err != nil {
		t.Fatal(err)
	}
	changed, overlay := filepath.Join(t.TempDir(), "versions.go"), filepath.Join(t.TempDir(), "overlay.json")
	err = errors.Join(
		os.WriteFile(changed, bytes.Replace(source, []byte("protocolVersion = "), []byte("protocolVersion = -"), 1), 0o666),
		os.WriteFile(overlay, fmt.Appendf(nil, `{"Replace": {%q: %q}}`, original, changed), 0o666))
	if err != nil {
		t.Fatal(err)
	}
	return overlay
}
