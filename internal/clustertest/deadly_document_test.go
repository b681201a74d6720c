//go:build integration && linux

package clustertest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"
)

func TestADocumentThatKillsEveryWorkerFailsAlone(t *testing.T) {
	t.Parallel()
	c, folder := newCluster(t), t.TempDir()
	paper := &fstest.MapFile{Data: []byte("Graphene sensors measure soil moisture.")}
	check(t, os.CopyFS(folder, fstest.MapFS{"in/a.txt": paper, "in/deadly.txt": paper, "in/z.txt": paper}))
	// The results come in this order: the shard's, and then one for each document.
	var mu sync.Mutex
	var results []string
	died := make(chan struct{}, 100)
	c.watch(func(w write) {
		if kindOf(w.path) != "extract" || !w.by.isWorker {
			return
		}
		mu.Lock()
		if !slices.Contains(results, w.path) {
			results = append(results, w.path)
		}
		n := slices.Index(results, w.path)
		mu.Unlock()
		if n == 0 || n == 2 {
			w.by.Kill()
			died <- struct{}{}
			<-t.Context().Done() // the write never arrives
		}
	})
	c.worker()
	out := filepath.Join(folder, "out.jsonl")
	extract := c.coordinator("extract", "--out", out, filepath.Join(folder, "in"))
	for !ended(extract.Process) {
		select {
		case <-died:
			c.start(true, built.worker) // as a Deployment would
		case <-extract.Exited():
		case <-time.After(hangAfter):
			t.Fatal("the job hangs")
		}
	}
	contains(t, exits(t, extract.Process, 3), "deadly.txt: every worker that took this document died", "2 extracted, 1 failed")
	data, err := os.ReadFile(out)
	if check(t, err); strings.Count(string(data), "soil moisture\",") < 2 || strings.Contains(string(data), "deadly") {
		t.Errorf("the output holds:\n%s", data)
	}
}
