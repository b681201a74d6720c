//go:build integration && linux

package clustertest

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"keymill/internal/jobs"
)

var (
	firstSeed = flag.Uint64("first-seed", 1, "the first seed of TestFaults")
	seeds     = flag.Uint64("seeds", 2, "how many seeds TestFaults runs")
)

// TestFaults trains and extracts while a fault strikes at a random write of each
// kind that a calm run makes, and so in every stage.
func TestFaults(t *testing.T) {
	t.Parallel()
	var writes map[string]int
	if !t.Run("calm", func(t *testing.T) {
		s := newStorm(t, 0, nil)
		s.trainAndExtract().check(t)
		writes = s.writes()
		t.Logf("writes seen: %v", writes)
	}) {
		return
	}
	for _, kind := range []string{"annotated", "counts", "attributes", "compiled", checkpoints, "crf", "verdict", "models", "extract", "results"} {
		if writes[kind] == 0 {
			t.Fatalf("a calm run writes no %s, so no fault would strike there", kind)
		}
	}
	writes[checkpoints] = 10 // more depend on the clock, but each of five fits writes one
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			s := newStorm(t, seed, writes)
			s.trainAndExtract().check(t)
			// A fault in one stage can swallow the very last write of another.
			if t.Logf("%d of %d faults struck", s.struck, len(writes)); s.struck < len(writes)-2 {
				t.Error("too few faults struck")
			}
		})
	}
}

const checkpoints = "checkpoint"

// kindOf names the kind of object at a path, or is empty for heartbeats and pins.
func kindOf(path string) string {
	switch parts := strings.Split(path, "/"); {
	case len(parts) < 3:
		return ""
	case parts[0] == "results":
		return "results"
	case parts[1] == "cache":
		return parts[2]
	case parts[1] == "models":
		return "models"
	case strings.HasSuffix(path, ".verdict"):
		return "verdict"
	}
	return ""
}

type action string

const (
	killWorker   action = "kill a worker"
	freezeWorker action = "freeze a worker"
	killAndRerun action = "kill the coordinator and rerun"
	killResume   action = "kill the coordinator and resume"
	restartNATS  action = "restart NATS"
	wipeNATS     action = "restart NATS without its data"
	restartMinIO action = "restart MinIO"
)

// fault is what happens when writes of one kind have been seen so many times.
type fault struct {
	action
	after int
	// delay lets the writer go on first. Without it, the fault finds it waiting.
	delay time.Duration
	// frozen is how long a freeze lasts: less or more than anyone waits for it.
	frozen time.Duration
	// victim is the worker that is struck if the writer is not one.
	victim int
}

// strike asks the test's goroutine to carry out a fault.
type strike struct {
	fault
	write
	done chan struct{}
}

// storm is a cluster with two workers, and a plan of faults.
type storm struct {
	*cluster
	plan    map[string]fault
	strikes chan strike
	struck  int
	workers [2]*member

	mu   sync.Mutex
	seen map[string]int
}

func newStorm(t *testing.T, seed uint64, writes map[string]int) *storm {
	s := &storm{cluster: newCluster(t), plan: map[string]fault{}, strikes: make(chan strike), seen: map[string]int{}}
	random := rand.New(rand.NewPCG(seed, 0))
	actions := []action{killWorker, freezeWorker, killAndRerun, killResume, restartNATS, wipeNATS, restartMinIO}
	for _, kind := range slices.Sorted(maps.Keys(writes)) {
		f := fault{
			action: actions[random.IntN(len(actions))], after: random.IntN(writes[kind]), victim: random.IntN(2),
			frozen: time.Duration(1+random.IntN(12)) * time.Second,
		}
		if kind == checkpoints { // strike within an evaluation
			f.delay = time.Duration(1+random.IntN(200)) * time.Millisecond
		}
		s.plan[kind] = f
	}
	s.watch(s.onWrite)
	s.workers = [2]*member{s.worker(), s.worker()}
	return s
}

func (s *storm) writes() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.seen)
}

func (s *storm) onWrite(w write) {
	kind := kindOf(w.path)
	if kind == "" {
		return
	}
	s.mu.Lock()
	f, planned := s.plan[kind]
	due := planned && s.seen[kind] == f.after
	s.seen[kind]++
	s.mu.Unlock()
	if !due {
		return
	}
	k := strike{f, w, make(chan struct{})}
	time.AfterFunc(f.delay, func() {
		select {
		case s.strikes <- k:
		case <-s.t.Context().Done():
		}
	})
	if f.delay == 0 {
		select {
		case <-k.done:
		case <-s.t.Context().Done():
		}
	}
}

func (s *storm) trainAndExtract() outcome {
	s.weather(training(s.t)...)
	s.weather(extraction(s.t, "s3://results/out/")...)
	s.watch(func(write) {})
	return outcome{s.export("sci"), records(s.t, s.bucket("s3://results/out"))}
}

// serverWasDown matches the one error that a fault may cause: a program refuses
// to start while a server is away. Kubernetes would start it again.
var serverWasDown = regexp.MustCompile(`(?m)^(coordinator|worker): (cannot open the store|cannot connect to NATS|cannot create the work queue)`)

// weather sees one command through to its end.
func (s *storm) weather(args ...string) {
	coordinator, hung := s.coordinator(args...), time.After(hangAfter)
	for {
		select {
		case k := <-s.strikes:
			s.t.Logf("fault: %s: %s", kindOf(k.path), k.action)
			coordinator = s.carryOut(k, coordinator, args)
			s.struck++
			close(k.done)
		case <-coordinator.Exited():
			if coordinator.Wait() == 0 {
				return
			}
			coordinator = s.startAgain(coordinator, built.coordinator, args...)
		case <-s.workers[0].Exited():
			s.workers[0] = s.startAgain(s.workers[0], built.worker)
		case <-s.workers[1].Exited():
			s.workers[1] = s.startAgain(s.workers[1], built.worker)
		case <-hung:
			coordinator.Signal(syscall.SIGQUIT) // for its stacks
			coordinator.Wait()
			s.t.Fatalf("%s hangs", args[0])
		}
	}
}

func (s *storm) startAgain(m *member, program string, args ...string) *member {
	if !serverWasDown.MatchString(m.Output()) {
		s.t.Fatalf("a program exited with status %d, after:\n%s", m.Wait(), m.Output())
	}
	s.t.Log("a program started while a server was down")
	return s.start(m.isWorker, program, args...)
}

// carryOut returns the coordinator that is running after a fault.
func (s *storm) carryOut(k strike, coordinator *member, args []string) *member {
	victim := slices.Index(s.workers[:], k.by)
	if victim < 0 {
		victim = k.victim
	}
	switch worker := s.workers[victim]; k.action {
	case killWorker:
		worker.Kill()
		s.workers[victim] = s.start(true, built.worker)
	case freezeWorker:
		worker.Signal(syscall.SIGSTOP)
		time.AfterFunc(k.frozen, func() { worker.Signal(syscall.SIGCONT) })
	case restartNATS:
		s.nats.Restart()
	case wipeNATS:
		s.nats.Wipe()
	case restartMinIO:
		s.minio.Restart()
	case killAndRerun, killResume:
		coordinator.Kill()
		if job := s.newestJob(); k.action == killResume && job.Kind == args[0] && job.State != jobs.Done {
			return s.coordinator("jobs", "resume", job.ID)
		}
		return s.coordinator(args...)
	}
	return coordinator
}
