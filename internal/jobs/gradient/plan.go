package gradient

import (
	"cmp"
	"slices"

	"keymill/internal/jobs"
)

// candidate is a worker with its speed, in units of Shard.Cost a second.
type candidate struct {
	jobs.WorkerInfo
	speed float64
}

// assignment is the shards that a plan gives one worker, by their index.
type assignment struct {
	worker jobs.WorkerInfo
	shards []int
}

// plan divides the shards among the fastest workers, and predicts the seconds
// that an evaluation will take. Each worker costs the coordinator overhead
// seconds, so one is taken only if it saves more than that.
func plan(shards []Shard, workers []candidate, overhead float64) (shares []assignment, seconds float64) {
	workers = slices.Clone(workers)
	slices.SortStableFunc(workers, func(a, b candidate) int { return cmp.Compare(b.speed, a.speed) })
	total := 0.0
	for _, s := range shards {
		total += float64(s.Cost)
	}
	n, speed := 1, workers[0].speed
	for n < len(workers) && total/speed-total/(speed+workers[n].speed) > overhead {
		speed += workers[n].speed
		n++
	}
	workers = workers[:n]

	// The costliest shard goes first, each to the worker that would finish it soonest.
	order := make([]int, len(shards))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(shards[b].Cost, shards[a].Cost) })
	busy, given := make([]float64, n), make([][]int, n)
	for _, i := range order {
		finish := func(w int) float64 { return busy[w] + float64(shards[i].Cost)/workers[w].speed }
		best := 0
		for w := range workers {
			if finish(w) < finish(best) {
				best = w
			}
		}
		busy[best], given[best] = finish(best), append(given[best], i)
	}
	for w, indexes := range given {
		if len(indexes) > 0 {
			slices.Sort(indexes)
			shares = append(shares, assignment{workers[w].WorkerInfo, indexes})
		}
	}
	return shares, slices.Max(busy) + overhead*float64(len(shares))
}
