//go:build integration && linux

package clustertest

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"keymill/internal/jobs"
	"keymill/internal/store"
	"keymill/internal/testenv"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // the tests mostly wait; -parallel overrides this
	os.Exit(m.Run())
}

var built struct {
	sync.Once
	coordinator, worker string
}

func programs(t *testing.T) (coordinator, worker string) {
	t.Helper()
	built.Do(func() { built.coordinator, built.worker = testenv.Programs(t) })
	if built.worker == "" {
		t.Fatal("the programs do not build")
	}
	return built.coordinator, built.worker
}

const storeURL = "s3://keymill"

// cluster is a NATS server and a MinIO of one test's own.
type cluster struct {
	t           *testing.T
	nats, minio *testenv.Server
	// env is added to the environment of each program started from now on.
	env []string
	gate
	// nodes, if set, are the NATS servers. Then each program has a network that can fail.
	nodes []*testenv.Server
}

// member is one of keymill's programs in a cluster.
type member struct {
	*testenv.Process
	isWorker bool
	// network is nil unless the cluster has nodes.
	network *network
}

func newCluster(t *testing.T) *cluster {
	programs(t)
	return &cluster{t: t, nats: testenv.NATS(t), minio: testenv.MinIO(t)}
}

func (c *cluster) start(isWorker bool, program string, args ...string) *member {
	c.t.Helper()
	m, started := &member{isWorker: isWorker}, make(chan struct{})
	defer close(started)
	endpoint := c.open(c.t, c.minio.URL, func() *member {
		<-started
		return m
	})
	servers := []string{c.nats.URL}
	if c.nodes != nil {
		m.network, servers = &network{t: c.t}, nil
		endpoint = m.network.route(endpoint)
		for _, node := range c.nodes {
			servers = append(servers, m.network.route(node.URL))
		}
	}
	env := []string{"AWS_ENDPOINT_URL=" + endpoint, "KEYMILL_NATS=" + strings.Join(servers, ","), "KEYMILL_STORE=" + storeURL, "KEYMILL_THREADS=1"}
	m.Process = testenv.Start(c.t, slices.Concat(c.minio.Env, env, c.env), program, args...)
	return m
}

// worker starts a worker with one thread, and waits until it is ready.
func (c *cluster) worker(args ...string) *member {
	c.t.Helper()
	w := c.start(true, built.worker, args...)
	says(c.t, w.Process, "worker ready")
	return w
}

func (c *cluster) coordinator(args ...string) *member {
	c.t.Helper()
	return c.start(false, built.coordinator, args...)
}

// run runs a coordinator to a good end, and returns what it printed.
func (c *cluster) run(args ...string) string {
	c.t.Helper()
	return exits(c.t, c.coordinator(args...).Process, 0)
}

func (c *cluster) export(model string) string {
	c.t.Helper()
	file := filepath.Join(c.t.TempDir(), "model")
	c.run("models", "export", model, file)
	return readFile(c.t, file)
}

// bucket opens a place in MinIO for the test itself.
func (c *cluster) bucket(url string) store.Store {
	c.t.Helper()
	return openBucket(c.t, url, c.minio.Env)
}

func openBucket(t *testing.T, url string, env []string) store.Store {
	t.Helper()
	s, err := store.OpenS3(t.Context(), url, store.AWSConfig(func(name string) string {
		for _, v := range env {
			if value, ok := strings.CutPrefix(v, name+"="); ok {
				return value
			}
		}
		return ""
	}))
	check(t, err)
	return s
}

// objects returns the keys below a prefix, in order.
func objects(t *testing.T, s store.Store, prefix string) []string {
	t.Helper()
	var keys []string
	for info, err := range s.List(t.Context(), prefix) {
		check(t, err)
		keys = append(keys, info.Key)
	}
	return keys
}

// records returns the records of an output folder.
func records(t *testing.T, folder store.Store) string {
	t.Helper()
	var all []byte
	for _, key := range objects(t, folder, "") {
		if strings.HasPrefix(key, "part-") {
			part, err := folder.Get(t.Context(), key)
			check(t, err)
			all = append(all, part...)
		}
	}
	if first, _, _ := strings.Cut(string(all), "\n"); !json.Valid([]byte(first)) {
		t.Fatalf("%s has no records", folder)
	}
	return string(all)
}

// job waits until the newest job's record passes a test.
func (c *cluster) job(what string, test func(jobs.Record) bool) (r jobs.Record) {
	c.t.Helper()
	s := c.bucket(storeURL)
	testenv.Eventually(c.t, what, func() bool {
		newest, err := jobs.List(c.t.Context(), s, 1)
		check(c.t, err)
		if len(newest) == 0 || !test(newest[0]) {
			time.Sleep(200 * time.Millisecond) // a record changes once a second
			return false
		}
		r = newest[0]
		return true
	})
	return r
}

func (c *cluster) newestJob() jobs.Record {
	c.t.Helper()
	return c.job("there is a job", func(jobs.Record) bool { return true })
}

// alone runs a coordinator that has no servers to a good end, on one thread.
func alone(t *testing.T, folder string, args ...string) {
	t.Helper()
	exits(t, startAlone(t, folder, args...), 0)
}

func startAlone(t *testing.T, folder string, args ...string) *testenv.Process {
	t.Helper()
	coordinator, _ := programs(t)
	return testenv.Start(t, []string{"KEYMILL_STORE=" + folder, "KEYMILL_THREADS=1"}, coordinator, args...)
}

// hangAfter only ends a test that would never end. It measures nothing.
const hangAfter = 8 * time.Minute

func exits(t *testing.T, p *testenv.Process, want int) string {
	t.Helper()
	receive(t, "a program exits", p.Exited())
	if status := p.Wait(); status != want {
		t.Fatalf("exit status %d, want %d, after:\n%s", status, want, p.Output())
	}
	return p.Output()
}

func ended(p *testenv.Process) bool {
	select {
	case <-p.Exited():
		return true
	default:
		return false
	}
}

func says(t *testing.T, p *testenv.Process, text string) {
	t.Helper()
	testenv.Eventually(t, "a program says "+text, func() bool { return ended(p) || strings.Contains(p.Output(), text) })
	contains(t, p.Output(), text)
}

func contains(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Fatalf("%q is not in:\n%s", text, output)
		}
	}
}

func receive[T any](t *testing.T, what string, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(hangAfter):
		t.Fatalf("gave up waiting until %s", what)
	}
	return value
}

func same(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want || got == "" {
		t.Errorf("%s differs: %d bytes, and the reference has %d", what, len(got), len(want))
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	check(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}
