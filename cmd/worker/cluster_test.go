//go:build integration && unix

package main

import (
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"keymill/internal/testenv"
)

func TestAWorkerServesAWaitingJobAndDrains(t *testing.T) {
	coordinator, worker := testenv.Programs(t)
	const password = "hunter2"
	nats, minio := testenv.NATS(t, "--user", "me", "--pass", password), testenv.MinIO(t)
	env := slices.Concat(minio.Env, []string{"KEYMILL_STORE=s3://keymill", "KEYMILL_THREADS=1", "KEYMILL_LOG_FORMAT=json"})
	url := strings.Replace(nats.URL, "://", "://me:"+password+"@", 1)
	says := func(p *testenv.Process, text string) {
		t.Helper()
		testenv.Eventually(t, "it says "+text, func() bool { return strings.Contains(p.Output(), text) })
	}

	stray := testenv.Start(t, env, worker, "--nats", url, "--store", t.TempDir())
	train := testenv.Start(t, env, coordinator, "train", "--nats", url, "--recipe", "ntnu", "--model", "sci", "--max-iter", "3",
		filepath.Join(testenv.Root(t), "examples", "corpus"))
	says(train, "waiting for a worker")
	says(train, "refused worker")
	nats.Wipe()
	address := testenv.FreeAddress(t)
	good := testenv.Start(t, env, worker, "--nats", url, "--metrics", address)
	if status := train.Wait(); status != 0 {
		t.Fatalf("train exited with %d", status)
	}

	response, err := http.Get("http://" + address + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); !strings.Contains(string(body), "keymill_tasks_total{") {
		t.Errorf("no task is counted in\n%s", body)
	}
	good.Signal(syscall.SIGTERM)
	if status := good.Wait(); status != 0 {
		t.Errorf("the worker exited with %d", status)
	}
	list := testenv.Start(t, env, coordinator, "jobs", "list", "--json")
	says(list, nats.URL)
	for _, p := range []*testenv.Process{stray, train, good, list} {
		if strings.Contains(p.Output(), password) {
			t.Errorf("the password is in\n%s", p.Output())
		}
	}
}
