package gradient

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"keymill/internal/jobs"
	"keymill/internal/store"
	"keymill/internal/testenv"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// The objective under test: shard k adds k times each byte of the vector,
// modulo 256. The vector is several messages long.
const (
	testShards  = 6
	vectorBytes = 100_000
	maxPayload  = 32 << 10
)

type testGroup struct {
	factor byte
	before func(context.Context) error
}

func (g testGroup) Rows() []byte { return nil }
func (g testGroup) Close() error { return nil }

func (g testGroup) Evaluate(ctx context.Context, weights []byte) ([]byte, error) {
	if err := g.before(ctx); err != nil {
		return nil, err
	}
	for i := range weights {
		weights[i] *= g.factor
	}
	return weights, nil
}

type cluster struct {
	*testing.T
	server *server.Server

	vector, total []byte
	mu            sync.Mutex
	assigned      map[string]int
	waiting       chan struct{}
	// heard has each worker's last announcement, as a jobs.Queue would.
	heard map[string]jobs.WorkerInfo
}

func newCluster(t *testing.T) *cluster {
	t.Parallel()
	s, err := server.NewServer(&server.Options{DontListen: true, NoSigs: true, NoLog: true, MaxPayload: maxPayload})
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	t.Cleanup(s.Shutdown)
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("NATS did not start")
	}
	return &cluster{T: t, server: s, waiting: make(chan struct{}, 1), heard: map[string]jobs.WorkerInfo{}}
}

func (c *cluster) connect() *nats.Conn {
	nc, err := nats.Connect("", nats.InProcessServer(c.server), nats.Timeout(time.Minute))
	if err != nil {
		c.Error(err)
	}
	c.Cleanup(nc.Close)
	return nc
}

// worker starts a worker that calls before ahead of each evaluation.
func (c *cluster) worker(name string, before func(context.Context, *nats.Conn) error) (nc *nats.Conn, drain func()) {
	nc = c.connect()
	s := &Server{Conn: nc, Prefix: "test", Name: name}
	s.Load = func(_ context.Context, _ []byte, shards []string) (Group, error) {
		g := testGroup{before: func(ctx context.Context) error { return before(ctx, nc) }}
		for _, key := range shards {
			k, _ := strconv.Atoi(key)
			g.factor += byte(k)
		}
		return g, nil
	}
	ctx, drain := context.WithCancel(c.Context())
	go func() { _ = s.Run(ctx) }()
	testenv.Eventually(c, "the worker listens", func() bool { return nc.NumSubscriptions() > 0 && nc.Flush() == nil })
	go func() {
		for ; ctx.Err() == nil && !nc.IsClosed(); time.Sleep(100 * time.Millisecond) {
			c.mu.Lock()
			c.heard[name] = jobs.WorkerInfo{Name: name, Threads: 1, Heard: time.Now()}
			c.mu.Unlock()
		}
	}()
	return nc, drain
}

func (c *cluster) workers() []jobs.WorkerInfo {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.heard))
}

func (c *cluster) awaitWorkers(x *Exchange, n int) {
	testenv.Eventually(c, "the workers are heard", func() bool { return len(x.present()) >= n })
}

func healthy(context.Context, *nats.Conn) error { return nil }

func (c *cluster) Weights() []byte { return bytes.Clone(c.vector) }

func (c *cluster) Add(sum []byte) error {
	for i, b := range sum {
		c.total[i] += b
	}
	return nil
}

// open returns an exchange that has heard from that many workers.
func (c *cluster) open(workers int) *Exchange {
	config := Config{
		Conn: c.connect(), Prefix: "test", Workers: c.workers,
		Part: func([]byte) (*Part, error) { return &Part{c.Weights, c.Add}, nil },
		Assigned: func(shards map[string]int) {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.assigned = maps.Clone(shards)
			if len(shards) == 0 && len(c.waiting) == 0 {
				c.waiting <- struct{}{}
			}
		},
	}
	for k := 1; k <= testShards; k++ {
		config.Shards = append(config.Shards, Shard{Key: strconv.Itoa(k), Cost: 100})
	}
	x := Open(config)
	x.timeout = 2 * time.Second
	c.Cleanup(x.Close)
	c.awaitWorkers(x, workers)
	return x
}

// evaluate checks that one evaluation counts every shard exactly once.
func (c *cluster) evaluate(x *Exchange) {
	c.Helper()
	c.vector, c.total = make([]byte, vectorBytes), make([]byte, vectorBytes)
	for i := range c.vector {
		c.vector[i] = byte(i*7 + i>>8 + x.calls)
	}
	if err := x.Evaluate(c.Context()); err != nil {
		c.Fatal(err)
	}
	for i, b := range c.vector {
		if want := b * (testShards * (testShards + 1) / 2); c.total[i] != want {
			c.Fatalf("total[%d] = %d, want %d", i, c.total[i], want)
		}
	}
}

func (c *cluster) wantAssigned(want map[string]int) {
	c.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if !maps.Equal(c.assigned, want) {
		c.Errorf("assigned %v, want %v", c.assigned, want)
	}
}

func TestShardsAreSharedAndCountedOnce(t *testing.T) {
	c := newCluster(t)
	for _, name := range []string{"a", "b", "c"} {
		c.worker(name, healthy)
	}
	x := c.open(3)
	c.evaluate(x)
	c.wantAssigned(map[string]int{"a": 2, "b": 2, "c": 2})
	c.evaluate(x)
}

func TestShardsOfADeadWorkerMove(t *testing.T) {
	c := newCluster(t)
	c.worker("steady", healthy)
	c.worker("doomed", func(_ context.Context, nc *nats.Conn) error { nc.Close(); return nil })
	x := c.open(2)
	c.evaluate(x)
	c.wantAssigned(map[string]int{"steady": testShards})
	c.evaluate(x)
}

func TestShardsOfAStalledWorkerMove(t *testing.T) {
	c := newCluster(t)
	calledOff := make(chan struct{})
	c.worker("steady", healthy)
	c.worker("stalled", func(ctx context.Context, _ *nats.Conn) error {
		<-ctx.Done()
		close(calledOff)
		return nil
	})
	c.evaluate(c.open(2))
	c.wantAssigned(map[string]int{"steady": testShards})
	<-calledOff
}

func TestEvaluationWaitsForAWorker(t *testing.T) {
	c := newCluster(t)
	x := c.open(0)
	go func() {
		<-c.waiting
		c.worker("late", healthy)
	}()
	c.evaluate(x)
	c.wantAssigned(map[string]int{"late": testShards})
}

func TestNewWorkerIsPutToUse(t *testing.T) {
	c := newCluster(t)
	c.worker("first", healthy)
	x := c.open(1)
	c.evaluate(x)
	c.worker("second", healthy)
	c.awaitWorkers(x, 2)
	for subject := range x.estimates.speeds { // as if the shards were a minute's work
		x.estimates.speeds[subject] = speed{10, time.Now()}
	}
	x.plannedAt = time.Time{}
	c.evaluate(x)
	c.wantAssigned(map[string]int{"first": 3, "second": 3})
}

func TestWorkersErrorEndsTheEvaluation(t *testing.T) {
	c := newCluster(t)
	c.worker("w", func(context.Context, *nats.Conn) error { return fmt.Errorf("shard 3: %w", store.ErrCorrupt) })
	err := c.open(1).Evaluate(t.Context())
	if !store.IsLost(err) || !strings.Contains(err.Error(), "shard 3") {
		t.Fatalf("got %v", err)
	}
}

func TestShardsThatKillEveryWorkerAreBlamed(t *testing.T) {
	c := newCluster(t)
	var deaths atomic.Int32
	for i := range maxLosses + 2 {
		c.worker(strconv.Itoa(i), func(_ context.Context, nc *nats.Conn) error {
			deaths.Add(1)
			nc.Close()
			return nil
		})
	}
	x := c.open(maxLosses + 2)
	x.Shards, x.timeout = x.Shards[:1], 700*time.Millisecond
	if err := x.Evaluate(t.Context()); err == nil || !strings.Contains(err.Error(), "workers were lost") {
		t.Fatalf("got %v", err)
	}
	if n := deaths.Load(); n > maxLosses {
		t.Errorf("%d workers died", n)
	}
}

func TestAWorkerThatComesBackDoesNotIncriminateShards(t *testing.T) {
	c := newCluster(t)
	var calls atomic.Int32
	c.worker("starved", func(ctx context.Context, _ *nats.Conn) error {
		if calls.Add(1) <= maxLosses {
			<-ctx.Done()
		}
		return nil
	})
	x := c.open(1)
	x.Shards, x.timeout = allInOne(), 200*time.Millisecond // less than the time between its heartbeats
	c.evaluate(x)
}

// allInOne is the same objective as one shard, which then meets every loss.
func allInOne() []Shard {
	return []Shard{{Key: strconv.Itoa(testShards * (testShards + 1) / 2), Cost: 100}}
}

func TestWorkersThatDiedTogetherDoNotIncriminateShards(t *testing.T) {
	c := newCluster(t)
	var pool []*nats.Conn
	for i := range 2 * maxLosses {
		nc, _ := c.worker(strconv.Itoa(i), healthy)
		pool = append(pool, nc)
	}
	x := c.open(len(pool))
	x.Shards = allInOne()
	for _, nc := range pool {
		nc.Close()
	}
	go func() {
		<-c.waiting
		c.worker("new", healthy)
	}()
	c.evaluate(x)
}

func TestWorkersThatDrainDoNotIncriminateShards(t *testing.T) {
	c := newCluster(t)
	for i := range maxLosses + 1 {
		busy, begin := context.WithCancel(t.Context())
		_, drain := c.worker(strconv.Itoa(i), func(ctx context.Context, _ *nats.Conn) error {
			begin()
			<-ctx.Done()
			return ctx.Err()
		})
		context.AfterFunc(busy, drain)
	}
	x := c.open(maxLosses + 1)
	x.Shards = allInOne()
	go func() {
		<-c.waiting
		c.worker("new", healthy)
	}()
	c.evaluate(x)
}

func TestPlanTakesOnlyWorkersThatPay(t *testing.T) {
	shards := make([]Shard, 100)
	for i := range shards {
		shards[i].Cost = 1
	}
	workers := make([]candidate, 50)
	for i := range workers {
		workers[i].speed = 1
	}
	// 100/n + 4n is least at n = 5.
	if shares, seconds := plan(shards, workers, 4); len(shares) != 5 || seconds != 40 {
		t.Errorf("%d workers and %g s, want 5 and 40", len(shares), seconds)
	}
	shares, _ := plan(shards, []candidate{{speed: 1}, {speed: 3}}, 0)
	if len(shares) != 2 || len(shares[0].shards) != 75 || len(shares[1].shards) != 25 {
		t.Errorf("workers of speed 3 and 1 got %v", shares)
	}
}

func FuzzParseFrame(f *testing.F) {
	f.Add(header{Op: opDone, Size: 3}.frame([]byte("a\nb")))
	f.Fuzz(func(t *testing.T, data []byte) {
		h, body, err := parseFrame(data)
		if err != nil {
			return
		}
		if again, rest, err := parseFrame(h.frame(body)); err != nil || again != h || !bytes.Equal(rest, body) {
			t.Fatalf("%+v came back as %+v, %v", h, again, err)
		}
	})
}
