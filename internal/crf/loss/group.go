package loss

import (
	"context"
	"errors"
	"math/bits"
	"sync"

	"keymill/internal/crf/index"
	"keymill/internal/parallel"
)

// Group is shards that are held in memory, ready to be evaluated for one target.
// Its Layout has only the rows that they use; for all the shards of an index,
// that is the index's own. Evaluations of one Group take turns.
type Group struct {
	Layout *Layout

	whole   index.Shape
	used    rowSet
	batches []batch
	// chunks holds the batch at which each thread's portion of work starts.
	chunks []int
	// repeats is the most times that one token uses one frequent row.
	repeats int
	uses    int

	mu       sync.Mutex
	lattices []*lattice
	// weights and sums serve Reply.
	weights []float32
	sums    *Sums
}

// NewGroup reads shards from index.Compile, and does not keep their bytes.
func NewGroup(compiled [][]byte, target, threads int) (*Group, error) {
	if len(compiled) == 0 {
		return nil, errors.New("a group needs a shard")
	}
	shards := make([]*index.Shard, len(compiled))
	err := parallel.Try(threads, len(shards), func(i int) (err error) {
		shards[i], err = index.OpenShard(compiled[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	g := &Group{whole: shards[0].Shape}
	for _, s := range shards {
		if s.Shape != g.whole || target < 0 || target >= len(s.Labels) || s.Labels[target] != shards[0].Labels[target] {
			return nil, errors.New("a compiled shard belongs to another index")
		}
		g.uses += len(s.Uses)
	}
	offsets, err := g.placeRows(shards, shards[0].Labels[target])
	if err != nil {
		return nil, err
	}
	g.pack(shards, target, offsets, threads)
	return g, nil
}

// placeRows lays out the rows that are used, and returns each one's offset.
func (g *Group) placeRows(shards []*index.Shard, labels int) ([]uint32, error) {
	whole, err := NewLayout(g.whole, labels)
	if err != nil {
		return nil, err
	}
	offsets := make([]uint32, g.whole.Total())
	if row, ok := whole.fixedRow(); ok {
		offsets[row] = 1
	}
	for _, s := range shards {
		for _, row := range s.Uses {
			offsets[row] = 1
		}
	}
	g.used = make(rowSet, (len(offsets)+63)/64)
	for row, used := range offsets {
		g.used[row/64] |= uint64(used) << (row % 64)
	}
	if g.Layout, err = g.used.layout(whole); err != nil {
		return nil, err
	}
	local := 0
	for row := range g.used.rows {
		offset, _ := g.Layout.Place(local)
		offsets[row] = uint32(offset)
		local++
	}
	return offsets, nil
}

// rowSet has one bit for each row of an index.
type rowSet []uint64

func (s rowSet) rows(yield func(int) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(64*i + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}

// layout lays out the rows of the set alone, in the same order.
func (s rowSet) layout(whole *Layout) (*Layout, error) {
	shape, section := index.Shape{Varying: whole.Varying}, 0
	for row := range s.rows {
		if row >= whole.Total() {
			return nil, errors.New("a list of rows belongs to another index")
		}
		for row >= whole.sections[section].firstRow+whole.Rows[section] {
			section++
		}
		shape.Rows[section]++
	}
	return NewLayout(shape, whole.Labels)
}

// UsefulThreads limits the threads that evaluate a gradient. Each has a vector
// of sums to be merged, so it should have at least as many rows to add.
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
	if len(weights) != g.Layout.Size || *sums.layout != *g.Layout {
		return errors.New("the weights are not laid out for these shards")
	}
	chunks := len(g.chunks) - 1
	threads = UsefulThreads(min(threads, chunks), g.uses, g.Layout.Total())
	sums.grow(threads)
	for len(g.lattices) < threads {
		g.lattices = append(g.lattices, newLattice(g.Layout, g.repeats))
	}
	fixed := newFixedTransitions(g.Layout, weights)
	for thread, l := range g.lattices[:threads] {
		l.begin(weights, fixed, sums.parts[thread])
	}
	parallel.For(threads, chunks, func(thread, chunk int) {
		if ctx.Err() != nil {
			return
		}
		for b := g.chunks[chunk]; b < g.chunks[chunk+1]; b++ {
			g.lattices[thread].add(&g.batches[b], &g.batches[(b+1)%len(g.batches)])
		}
	})
	for _, l := range g.lattices[:threads] {
		sums.add(l.finish())
	}
	return context.Cause(ctx)
}
