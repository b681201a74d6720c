package jobs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"keymill/internal/doc"
	"keymill/internal/store"
	"keymill/internal/testenv"
)

func wantMessage(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got error %v, want one with %q and no password", err, part)
		}
	}
}

func TestEmbeddedTasksRunOnceAndLeaveOnlyTheirOutputs(t *testing.T) {
	c := &cluster{t: t, store: newStore(t)}
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	conn, err := Connect(t.Context(), "", c.store, "1", slog.New(slog.DiscardHandler))
	check(t, err)
	t.Cleanup(conn.Close)
	c.queue, err = NewQueue(conn)
	check(t, err)
	var runs atomic.Int32
	serve(t, &Worker{Conn: conn, Name: WorkerName(), Threads: 3, Handlers: map[string]Handler{
		"test": func(_ context.Context, payload []byte) ([]byte, error) {
			runs.Add(1)
			return payload, nil
		},
	}})
	job := c.job()
	var results []<-chan error
	for i := range 20 {
		results = append(results, c.do(job, strings.Repeat("x", i)))
	}
	for i, result := range results {
		check(t, <-result)
		c.wantOutput(strings.Repeat("x", i), strings.Repeat("x", i))
	}
	if workers := job.Record().Status.Workers; runs.Load() != 20 || len(workers) != 1 || workers[0].Tasks != 20 {
		t.Errorf("%d runs, credited as %v", runs.Load(), workers)
	}
	for info := range c.store.List(t.Context(), "") {
		if !strings.HasPrefix(info.Key, "cache/test/") {
			t.Errorf("left %s in the store", info.Key)
		}
	}
	if entries, _ := os.ReadDir(temp); len(entries) > 0 {
		t.Errorf("left %v on disk", entries)
	}
}

// counting counts the looks at a store.
type counting struct {
	store.Store
	stats atomic.Int32
}

func (c *counting) Stat(ctx context.Context, key string) (store.Info, error) {
	c.stats.Add(1)
	return c.Store.Stat(ctx, key)
}

func TestAnOutputIsLookedForOnlyAfterItsTask(t *testing.T) {
	t.Parallel()
	c := newServer(t, server.Options{JetStream: true})
	s := &counting{Store: c.store}
	conn := c.connect(s, "v1")
	conn.timing.tick = time.Hour // a tick may look too
	queue, err := NewQueue(conn)
	check(t, err)
	c.worker("w", echo)
	if check(t, queue.Do(t.Context(), c.job(), task("x"))); s.stats.Load() != 1 {
		t.Errorf("%d looks", s.stats.Load())
	}
}

func TestAPayloadOverMaxPayload(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.worker("w", echo)
	var payload strings.Builder
	for i := 0; payload.Len() < 300<<10; i++ {
		fmt.Fprintln(&payload, i)
	}
	check(t, <-c.do(c.job(), payload.String()))
	c.wantOutput(payload.String(), payload.String())
}

func TestHandlerErrors(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	var runs atomic.Int32
	c.worker("w", func(ctx context.Context, payload []byte) ([]byte, error) {
		run := runs.Add(1)
		switch string(payload) {
		case "bad input":
			return nil, doc.Advise(errors.New("caf\xe9.ann:3: no tab"), doc.SettingEncoding)
		case "missing":
			return store.Load(ctx, c.store, "cache/gone")
		case "damaged":
			return store.Unwrap(nil)
		case "panic":
			panic("index out of range")
		case "flaky":
			if run > 1 {
				return payload, nil
			}
		}
		return nil, &fs.PathError{Op: "read", Path: "shard", Err: syscall.EIO}
	})
	do := func(payload string, wantRuns int32) error {
		runs.Store(0)
		err := <-c.do(c.job(), payload)
		if runs.Load() != wantRuns {
			t.Errorf("%s ran %d times", payload, runs.Load())
		}
		return err
	}
	if err := do("bad input", 1); err == nil || err.Error() != "caf\xe9.ann:3: no tab" || errors.Is(err, store.ErrNotFound) || doc.SettingOf(err) != doc.SettingEncoding {
		t.Errorf("bad input gives %v", err)
	}
	wantError(t, do("missing", 1), store.ErrNotFound)
	wantError(t, do("damaged", 1), store.ErrCorrupt)
	wantMessage(t, do("panic", maxErrors), "index out of range", "worker w")
	wantMessage(t, do("always", maxErrors), "read shard", "failed 3 times")
	check(t, do("flaky", 2))
	wantMessage(t, c.queue.Do(t.Context(), c.job(), Task{Kind: "new", Output: "cache/x"}), `worker w cannot run tasks of kind "new"`)
}

func TestATaskWritesOnlyWhereTasksMay(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.worker("w", echo)
	for _, key := range []string{"cache/../../x", "models/sci/1", "jobs/x", "/x"} {
		bad := Task{Kind: "test", Output: key}
		wantMessage(t, c.queue.Do(t.Context(), c.job(), bad), key)
	}
}

func TestADeadWorkersTaskMoves(t *testing.T) {
	t.Parallel()
	c, g := newCluster(t), newGate()
	doomed, _ := c.worker("doomed", g.handle)
	result := c.do(c.job(), "x")
	<-g.started
	doomed.Conn.nc.Close()
	c.worker("heir", echo)
	check(t, <-result)
	c.wantOutput("x", "x")
}

func TestWorkersThatGoAwayAreMarked(t *testing.T) {
	t.Parallel()
	c, g := newCluster(t), newGate()
	job := c.job()
	result := c.do(job, "x")
	_, drain := c.worker("stopped", g.handle)
	<-g.started
	drain()
	killed, _ := c.worker("killed", g.handle)
	<-g.started
	killed.Conn.nc.Close()
	c.worker("alive", echo)
	check(t, <-result)
	want := []WorkerStatus{{Name: "stopped", Gone: Left}, {Name: "killed", Gone: Lost}, {Name: "alive", Tasks: 1}}
	testenv.Eventually(t, "they are marked", func() bool { return slices.Equal(job.Record().Status.Workers, want) })
}

func TestASlowWorkersTaskIsAlsoRunByAnIdleOne(t *testing.T) {
	t.Parallel()
	c, g := newCluster(t), newGate()
	c.worker("slow", g.handle)
	job := c.job()
	result := c.do(job, "x")
	<-g.started
	c.worker("quick", echo)
	check(t, <-c.do(job, "shows how long a task takes"))
	check(t, <-result)
	<-g.stopped
}

func TestATaskThatKillsEveryWorker(t *testing.T) {
	for name, test := range map[string]struct {
		workers, deaths int
		suspect         bool
	}{"few workers": {2, 2, false}, "many": {6, maxLosses, false}, "a suspect": {6, minLosses, true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t)
			for i := range test.workers {
				conn := c.connect(c.store, "v1")
				serve(t, &Worker{Conn: conn, Name: fmt.Sprint("victim", i), Threads: 1, Handlers: map[string]Handler{
					"test": func(ctx context.Context, _ []byte) ([]byte, error) {
						conn.nc.Close()
						<-ctx.Done()
						return nil, ctx.Err()
					},
				}})
			}
			poison := task("poison")
			poison.Suspect = test.suspect
			err := c.queue.Do(t.Context(), c.job(), poison)
			wantError(t, err, ErrKillsWorkers)
			if n := strings.Count(err.Error(), "victim"); n != test.deaths {
				t.Errorf("%d workers are named: %v", n, err)
			}
		})
	}
}

func TestWorkersThatComeBackDoNotIncriminateATask(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.worker("w", echo)
	c.awaitWorkers(1)
	d := newDispatch(c.queue, c.job(), task("x"))
	for i := range maxLosses {
		d.attempts[fmt.Sprint(i)] = &attempt{worker: "w", silent: lostTicks}
	}
	check(t, d.checkLosses())
	d.task.Suspect, d.attempts["other"] = true, &attempt{worker: "dead", silent: lostTicks}
	testenv.Eventually(t, "only the dead worker counts", func() bool { return d.checkLosses() == nil })
}

func TestNATSRestartsInMidJob(t *testing.T) {
	for _, wipe := range []bool{false, true} {
		t.Run(fmt.Sprint("wiped ", wipe), func(t *testing.T) {
			t.Parallel()
			c, g := newCluster(t), newGate()
			c.worker("w", g.handle)
			job := c.job()
			results := []<-chan error{c.do(job, "a"), c.do(job, "b"), c.do(job, "c")}
			<-g.started
			c.server.Shutdown()
			c.server.WaitForShutdown()
			testenv.Eventually(t, "the job says what is wrong", func() bool {
				return strings.HasPrefix(job.Record().Status.Waiting, "waiting for NATS")
			})
			close(g.open)
			if wipe {
				check(t, os.RemoveAll(c.options.StoreDir))
			}
			c.start()
			for _, result := range results {
				check(t, <-result)
			}
			c.wantOutput("c", "c")
		})
	}
}

func TestCancellingFreesTheWorker(t *testing.T) {
	t.Parallel()
	c, g := newCluster(t), newGate()
	c.worker("w", g.handle)
	job := c.job()
	results := []<-chan error{c.do(job, "a"), c.do(job, "b"), c.do(job, "c")}
	<-g.started
	job.stop(ErrCancelled)
	for _, result := range results {
		wantError(t, <-result, context.Canceled)
	}
	<-g.stopped
	close(g.open)
	check(t, <-c.do(c.job(), "the next job"))
}

func TestADeadCoordinatorsTaskIsDropped(t *testing.T) {
	t.Parallel()
	c, g := newCluster(t), newGate()
	c.worker("w", g.handle)
	result := c.do(c.job(), "x")
	<-g.started
	c.queue.conn.nc.Close()
	<-g.stopped
	wantMessage(t, <-result, "closed")
}

func TestASmallJobDoesNotWaitForALargeOne(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	var mu sync.Mutex
	var order []string
	release := make(chan struct{})
	c.worker("w", func(_ context.Context, payload []byte) ([]byte, error) {
		<-release
		mu.Lock()
		defer mu.Unlock()
		order = append(order, string(payload))
		return nil, nil
	})
	queued := func(n uint64) {
		testenv.Eventually(t, "the tickets are queued", func() bool {
			stream, err := c.queue.conn.js.Stream(t.Context(), streamName)
			return err == nil && stream.CachedInfo().State.Msgs >= n
		})
	}
	large := c.job()
	var results []<-chan error
	for i := range 30 {
		results = append(results, c.do(large, fmt.Sprint(i)))
	}
	queued(2)
	other := *c // another coordinator
	other.listen()
	results = append(results, other.do(c.job(), "small"))
	queued(3)
	close(release)
	for _, result := range results {
		check(t, <-result)
	}
	if place := slices.Index(order, "small"); place > 3 {
		t.Errorf("the small job came after %d tasks", place)
	}
}

func TestDraining(t *testing.T) {
	t.Parallel()
	c, g := newCluster(t), newGate()
	job := c.job()
	// A task that is given back, however often, is not a failure.
	result := c.do(job, "x")
	for i := range maxLosses + 1 {
		_, drain := c.worker(fmt.Sprint("hasty", i), g.handle)
		<-g.started
		drain()
	}
	drain := serve(t, &Worker{Conn: c.connect(c.store, "v1"), Name: "patient", Threads: 1, Grace: time.Hour, Handlers: map[string]Handler{"test": g.handle}})
	<-g.started
	go drain()
	c.awaitWorkers(0)
	close(g.open)
	check(t, <-result)
}

func TestUnfitWorkersAreRefusedByName(t *testing.T) {
	t.Parallel()
	c, other := newCluster(t), newStore(t)
	wrong := map[string]Handler{"test": func(context.Context, []byte) ([]byte, error) { return nil, errors.New("an unfit worker ran") }}
	serve(t, &Worker{Conn: c.connect(c.store, "v0"), Name: "old", Threads: 1, Handlers: wrong})
	serve(t, &Worker{Conn: c.connect(other, "v1"), Name: "stray", Threads: 1, Handlers: wrong})
	job := c.job()
	result := c.do(job, "x")
	testenv.Eventually(t, "both are refused", func() bool {
		s := job.Record().Status
		return len(s.Notes) == 2 && strings.HasPrefix(s.Waiting, "waiting for a worker")
	})
	wantMessage(t, errors.New(strings.Join(job.Record().Status.Notes, "\n")),
		"refused worker old: it is version v0, not v1", "refused worker stray: it uses the store "+other.String())
	c.worker("fit", echo)
	check(t, <-result)
	if waiting := job.Record().Status.Waiting; waiting != "" {
		t.Errorf("still %s", waiting)
	}
}
