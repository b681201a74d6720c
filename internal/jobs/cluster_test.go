package jobs

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"keymill/internal/store"
	"keymill/internal/testenv"
)

// cluster is a NATS server on loopback, a store and a queue, with a quick tick.
type cluster struct {
	t       *testing.T
	options server.Options
	server  *server.Server
	store   store.Store
	queue   *Queue
	// request, if set, is how long a call to NATS waits for its answer.
	request time.Duration
}

func newCluster(t *testing.T) *cluster {
	c := newServer(t, server.Options{MaxPayload: 64 << 10, JetStream: true})
	c.listen()
	return c
}

func (c *cluster) listen() {
	var err error
	c.queue, err = NewQueue(c.connect(c.store, "v1"))
	check(c.t, err)
}

func newServer(t *testing.T, options server.Options) *cluster {
	c := &cluster{t: t, store: newStore(t), options: options}
	c.options.Host, c.options.Port, c.options.StoreDir = "127.0.0.1", server.RANDOM_PORT, t.TempDir()
	c.options.NoSigs, c.options.NoLog = true, true
	c.start()
	return c
}

func (c *cluster) start() {
	srv, err := server.NewServer(c.options.Clone())
	check(c.t, err)
	srv.Start()
	c.t.Cleanup(srv.Shutdown)
	if !srv.ReadyForConnections(time.Minute) {
		c.t.Fatal("NATS did not start")
	}
	c.server, c.options.Port = srv, srv.Addr().(*net.TCPAddr).Port
}

func (c *cluster) connect(s store.Store, version string) *Conn {
	url := c.server.ClientURL()
	conn := &Conn{
		store: s, log: slog.New(slog.DiscardHandler), address: url, shutdown: func() {},
		pool: pool{Version: version}, timing: timing{40 * time.Millisecond, cmp.Or(c.request, 5*time.Second)},
	}
	check(c.t, conn.open(c.t.Context(), url))
	c.t.Cleanup(conn.Close)
	return conn
}

// worker starts a worker with one thread, whose tasks are of the kind "test".
func (c *cluster) worker(name string, handler Handler) (w *Worker, drain func()) {
	w = &Worker{Conn: c.connect(c.store, "v1"), Name: name, Threads: 1, Handlers: map[string]Handler{"test": handler}}
	return w, serve(c.t, w)
}

func serve(t *testing.T, w *Worker) (drain func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := w.Run(ctx); err != nil {
			t.Error(err)
		}
	})
	drain = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(drain)
	return drain
}

func (c *cluster) job() *Job { return start(c.t, c.t.Context(), nil) }

func task(payload string) Task {
	return Task{Kind: "test", Output: store.Key("cache/test", payload), Payload: []byte(payload)}
}

// do runs a task in the background.
func (c *cluster) do(job *Job, payload string) <-chan error {
	result := make(chan error, 1)
	go func() { result <- c.queue.Do(c.t.Context(), job, task(payload)) }()
	return result
}

func (c *cluster) wantOutput(payload, want string) {
	c.t.Helper()
	if got, err := store.Load(c.t.Context(), c.store, task(payload).Output); err != nil || string(got) != want {
		c.t.Errorf("the output is %.40q, want %.40q: %v", got, want, err)
	}
}

func (c *cluster) awaitWorkers(n int) {
	testenv.Eventually(c.t, "the workers are known", func() bool { return len(c.queue.Workers()) == n })
}

func echo(_ context.Context, payload []byte) ([]byte, error) { return payload, nil }

// gate is a handler that says when it starts, and then waits.
type gate struct{ started, open, stopped chan struct{} }

func newGate() gate {
	return gate{make(chan struct{}, 100), make(chan struct{}), make(chan struct{}, 100)}
}

func (g gate) handle(ctx context.Context, payload []byte) ([]byte, error) {
	g.started <- struct{}{}
	select {
	case <-g.open:
		return payload, nil
	case <-ctx.Done():
		g.stopped <- struct{}{}
		return nil, ctx.Err()
	}
}
