//go:build integration && linux

package clustertest

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"
)

type action string

const (
	killWorker       action = "kill a worker"
	freezeWorker     action = "freeze a worker"
	killAndRerun     action = "kill the coordinator and rerun"
	killResume       action = "kill the coordinator and resume"
	restartNATS      action = "restart a NATS server"
	wipeNATS         action = "restart NATS without its data"
	loseNode         action = "lose the NATS node that leads the queue"
	restartMinIO     action = "restart MinIO"
	cutConnections   action = "cut a program's connections"
	stallConnections action = "stall a program's connections"
	secondExtract    action = "start a second extract into the output"
)

// fault is what happens when writes of one kind have been seen so many times.
type fault struct {
	action
	after int
	// delay lets the writer go on first. Without it, the fault finds it waiting.
	delay time.Duration
	// frozen is how long a freeze lasts: less or more than anyone waits for it.
	frozen time.Duration
	// bytes is how much more a stalling connection carries, so that it stops in mid-message.
	bytes int
	// choice picks a victim where the writer is not the one.
	choice int
}

// plan is all that a seed decides.
type plan struct {
	// clustered runs have three NATS nodes, and the others one. An unreplicated
	// cluster starts with a queue that lies on one node only.
	clustered, unreplicated bool
	faults                  map[string]fault
}

// newPlan gives each kind of write a fault. writes has a calm run's count of each kind.
func newPlan(seed uint64, writes map[string]int) plan {
	p := plan{clustered: seed%2 == 1, unreplicated: seed%4 == 1, faults: map[string]fault{}}
	random := rand.New(rand.NewPCG(seed, 0))
	actions := []action{killWorker, freezeWorker, killAndRerun, killResume, restartNATS, restartMinIO, cutConnections, stallConnections}
	if !p.clustered {
		actions = append(actions, wipeNATS)
	}
	// These two strike once in every run that allows them. A node is lost while there is work left to queue.
	fixed := map[string]action{[]string{"extract", "results"}[random.IntN(2)]: secondExtract}
	if early := []string{"annotated", "counts", "attributes", "compiled", checkpoints, "crf", "models"}; p.clustered {
		fixed[early[random.IntN(len(early))]] = loseNode
	}
	for _, kind := range slices.Sorted(maps.Keys(writes)) {
		f := fault{
			action: actions[random.IntN(len(actions))], after: random.IntN(writes[kind]), choice: random.IntN(6),
			frozen: time.Duration(1+random.IntN(12)) * time.Second, bytes: random.IntN(2000),
		}
		if a, ok := fixed[kind]; ok {
			f.action, f.after = a, f.after/2 // another fault may swallow a stage's last writes
		}
		if kind == checkpoints { // strike within an evaluation
			f.delay = time.Duration(1+random.IntN(200)) * time.Millisecond
		}
		p.faults[kind] = f
	}
	return p
}
