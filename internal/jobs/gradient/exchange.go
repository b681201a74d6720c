// Package gradient sums a function of a vector over shards that workers hold.
// Each worker pulls the part of the vector that its shards touch and returns
// one sum for all of them, over core NATS. Any worker can take any shard, and
// every shard is counted exactly once, whichever workers die or stall.
// This package knows no CRF.
package gradient

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"

	"keymill/internal/jobs"
	"keymill/internal/support/retry"
)

// Shard names one piece of an objective, and the work in it in any unit.
type Shard struct {
	Key  string
	Cost int64
}

// Part is the coordinator's side of one group of shards.
type Part struct {
	// Weights returns the group's part of the current vector, in new memory.
	Weights func() []byte
	// Add adds the group's sum to the total.
	Add func(sum []byte) error
}

// Config describes one objective.
type Config struct {
	Conn   *nats.Conn
	Prefix string
	// Workers returns those that have announced themselves, as jobs.Queue's does.
	Workers func() []jobs.WorkerInfo
	// Spec reaches Server.Load with the keys of a group's Shards.
	Spec   []byte
	Shards []Shard
	// Part makes the coordinator's side of a group from its Group.Rows. It and
	// the Part's functions run one at a time, on the goroutine that called Evaluate.
	Part func(rows []byte) (*Part, error)
	// Assigned is told how many shards each worker has, by name. An empty map
	// means that the exchange is waiting for a worker.
	Assigned func(shards map[string]int)
}

// Usage is what evaluations have cost so far. The first is left out, since it also loads the shards.
type Usage struct {
	Evaluations int
	// Compute is the workers' time, summed.
	Compute time.Duration
	// Wall is the coordinator's time in Evaluate, of which it spent Serial on
	// picking weights and adding sums. Between is its time between the calls.
	Wall, Serial, Between time.Duration
	// Bytes are the weights and sums that it sent and received.
	Bytes int64
}

// Exchange evaluates one objective on workers. It is not safe for concurrent use.
type Exchange struct {
	Config
	Usage Usage

	run       string // the subject of this run, with its random token
	calls     int
	timeout   time.Duration
	groups    []*group
	estimates estimates
	// lostAt is when each worker last failed to answer a call, by its name.
	lostAt                 map[string]time.Time
	plannedAt, evaluatedAt time.Time
}

// group is shards that are evaluated together, on one worker.
type group struct {
	worker jobs.WorkerInfo
	shards []int
	cost   int64
	id     string
	part   *Part // nil until the worker has loaded the shards
}

const (
	// lookEvery is how often an exchange that has no worker looks for one.
	lookEvery = 100 * time.Millisecond
	// A plan is reconsidered every replanEvery. A new one must save minSaving of
	// an evaluation's time, and pay for its loading within payback evaluations.
	replanEvery = time.Second
	minSaving   = 0.15
	payback     = 50
)

// Open returns an exchange that has called no worker yet.
func Open(c Config) *Exchange {
	return &Exchange{
		Config: c, run: c.Prefix + ".gradient.run." + uuid.NewString(), timeout: defaultTimeout,
		lostAt: map[string]time.Time{}, estimates: estimates{speeds: map[string]speed{}},
	}
}

// Close frees the workers.
func (x *Exchange) Close() {
	for _, g := range x.groups {
		x.drop(g)
	}
}

// Evaluate adds every shard's sum, exactly once, through the Parts.
func (x *Exchange) Evaluate(ctx context.Context) error {
	start := time.Now()
	if x.groups == nil || start.Sub(x.plannedAt) > replanEvery {
		workers, err := x.awaitWorkers(ctx)
		if err != nil {
			return err
		}
		x.replan(workers)
	}
	x.Usage.Evaluations++
	before := x.Usage
	err := newRound(x).run(ctx)
	seconds := (x.Usage.Serial - before.Serial).Seconds() + float64(x.Usage.Bytes-before.Bytes)/wireRate
	x.estimates.overhead = smooth(x.estimates.overhead, seconds/float64(len(x.groups))+callSeconds)
	x.Usage.Wall += time.Since(start)
	if x.Usage.Between += start.Sub(x.evaluatedAt); x.evaluatedAt.IsZero() {
		x.Usage = Usage{}
	}
	x.evaluatedAt = time.Now()
	return err
}

// present returns the workers that have been heard lately, and since they last failed to answer a call.
func (x *Exchange) present() []jobs.WorkerInfo {
	return slices.DeleteFunc(x.Workers(), func(w jobs.WorkerInfo) bool {
		return time.Since(w.Heard) > x.timeout || w.Heard.Before(x.lostAt[w.Name])
	})
}

// awaitWorkers returns the workers that are there, once there is one. Those
// that hold the fewest groups come first, so that jobs spread out.
func (x *Exchange) awaitWorkers(ctx context.Context) ([]candidate, error) {
	present := x.present()
	for len(present) == 0 {
		x.Assigned(map[string]int{})
		if retry.Sleep(ctx, lookEvery); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if present = x.present(); len(present) > 0 && x.groups != nil {
			x.announce()
		}
	}
	rand.Shuffle(len(present), func(i, j int) { present[i], present[j] = present[j], present[i] })
	slices.SortStableFunc(present, func(a, b jobs.WorkerInfo) int { return a.Groups - b.Groups })
	workers := make([]candidate, len(present))
	for i, w := range present {
		workers[i] = candidate{w, x.estimates.speedOf(w)}
	}
	return workers, nil
}

func (x *Exchange) replan(workers []candidate) {
	x.plannedAt = time.Now()
	shares, seconds := plan(x.Shards, workers, x.estimates.overhead)
	if x.groups != nil {
		now := x.predict()
		if saved := now - seconds; saved < minSaving*now || saved*payback < x.estimates.loading.Seconds() {
			return
		}
	}
	old := x.groups
	x.groups = nil
	for _, s := range shares {
		i := slices.IndexFunc(old, func(g *group) bool {
			return g.worker.Name == s.worker.Name && slices.Equal(g.shards, s.shards)
		})
		if i < 0 {
			x.groups = append(x.groups, x.newGroup(s.worker, s.shards))
			continue
		}
		x.groups = append(x.groups, old[i])
		old = slices.Delete(old, i, i+1)
	}
	for _, g := range old {
		x.drop(g)
	}
	x.announce()
}

// predict returns the seconds that an evaluation takes with the present groups.
func (x *Exchange) predict() float64 {
	busy, longest := map[string]float64{}, 0.0
	for _, g := range x.groups {
		busy[g.worker.Name] += x.estimates.expect(g.worker, g.cost).Seconds()
		longest = max(longest, busy[g.worker.Name])
	}
	return longest + x.estimates.overhead*float64(len(x.groups))
}

func (x *Exchange) newGroup(worker jobs.WorkerInfo, shards []int) *group {
	g := &group{worker: worker, shards: shards, id: x.subject()}
	for _, i := range shards {
		g.cost += x.Shards[i].Cost
	}
	return g
}

// subject returns a name that no other group or call has.
func (x *Exchange) subject() string {
	x.calls++
	return x.run + "." + strconv.Itoa(x.calls)
}

func (x *Exchange) drop(g *group) {
	_ = x.Conn.Publish(workerSubject(x.Prefix, g.worker.Name), header{Op: opDrop, Group: g.id}.frame(nil)) // else it goes when idle
}

func (x *Exchange) announce() {
	shards := map[string]int{}
	for _, g := range x.groups {
		shards[g.worker.Name] += len(g.shards)
	}
	x.Assigned(shards)
}
