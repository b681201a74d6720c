package loss

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"keymill/internal/crf/index"
	"keymill/internal/support/parallel"
)

// Group is shards that are ready to be evaluated for one target. Its Layout has
// only the rows that they use; for all the shards of an index, that is the
// index's own. Evaluations of one Group take turns.
type Group struct {
	Layout *Layout

	whole index.Shape
	used  rowSet
	uses  int

	mu       sync.Mutex
	closed   bool
	chunks   []chunk
	store    chunkStore
	lattices []*lattice
	// weights and sums serve Reply.
	weights []float32
	sums    *Sums
}

// Close gives back the Group's share of its Budget, and its file.
func (g *Group) Close() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed, g.chunks, g.lattices = true, nil, nil
	return g.store.close()
}

// UsefulThreads limits the threads that evaluate a gradient. Each has its own sums for all
// rows, which must be merged, so a thread pays only if it handles at least that many uses.
func UsefulThreads(threads, uses, rows int) int {
	return max(1, min(threads, max(2, uses/max(rows, 1))))
}

// Add evaluates the Group at the weights and adds the result to sums. Both
// follow g.Layout. After an error, sums must be Reset.
func (g *Group) Add(ctx context.Context, weights []float32, sums *Sums, threads int) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.add(ctx, weights, sums, threads)
}

func (g *Group) add(ctx context.Context, weights []float32, sums *Sums, threads int) error {
	if g.closed {
		return errors.New("the group is closed")
	}
	if len(weights) != g.Layout.Size || *sums.layout != *g.Layout {
		return errors.New("the weights are not laid out for these shards")
	}
	threads = UsefulThreads(min(threads, len(g.chunks)), g.uses, g.Layout.Total())
	sums.grow(threads)
	for len(g.lattices) < threads {
		g.lattices = append(g.lattices, newLattice(g.Layout))
	}
	fixed := newFixedTransitions(g.Layout, weights)
	for thread, l := range g.lattices[:threads] {
		l.begin(weights, fixed, sums.parts[thread])
	}
	errs := make([]error, threads)
	parallel.For(threads, len(g.chunks), func(thread, c int) {
		if errs[thread] != nil || ctx.Err() != nil {
			return
		}
		l := g.lattices[thread]
		var batches []batch
		batches, errs[thread] = g.store.fetch(&g.chunks[c], &l.spare)
		for b := range batches {
			l.add(&batches[b], &batches[min(b+1, len(batches)-1)])
		}
	})
	for _, l := range g.lattices[:threads] {
		sums.add(l.finish())
	}
	return cmp.Or(context.Cause(ctx), cmp.Or(errs...))
}
