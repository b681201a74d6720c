package loss

import (
	"errors"
	"math"
	"math/bits"
	"slices"
	"sync"

	"keymill/internal/crf/index"
	"keymill/internal/support/parallel"
)

// Source says how to load a Group.
type Source struct {
	Shards int
	// Load returns what index.Compile gave for a shard. It is called once or
	// twice for each, on several threads, and the Group does not keep the bytes.
	Load func(shard int) ([]byte, error)
	// Target is the label column's place in the index.
	Target, Threads int
	// Budget, if not nil, limits what the Group keeps in memory.
	Budget *Budget
}

// LoadGroup makes a Group, in two passes over the shards. If there is a
// Budget, the caller must Close the Group.
func LoadGroup(source Source) (*Group, error) {
	if source.Shards == 0 {
		return nil, errors.New("a group needs a shard")
	}
	l := loader{Source: source, group: &Group{store: chunkStore{budget: source.Budget}}, sizes: make([]shardSize, source.Shards), kept: make([]*index.Shard, source.Shards)}
	if err := parallel.Try(l.Threads, l.Shards, l.markRows); err != nil {
		return nil, err
	}
	if err := l.placeRows(); err != nil {
		return nil, err
	}
	runs := l.runs()
	chunks := make([][]chunk, len(runs))
	err := parallel.Try(l.Threads, len(runs), func(i int) (err error) {
		chunks[i], err = l.pack(runs[i])
		return err
	})
	if err != nil {
		return nil, errors.Join(err, l.group.Close())
	}
	l.group.chunks = slices.Concat(chunks...)
	return l.group, nil
}

type loader struct {
	Source
	group *Group
	sizes []shardSize
	// offsets holds where each row of the index lies in the Group's Layout.
	offsets []uint32

	mu     sync.Mutex
	labels int
	// kept saves loading shards for the second pass, as far as a third of the Budget holds them.
	kept []*index.Shard
}

type shardSize struct{ sequences, uses int }

// open reads a shard, and checks that it is of the same index as the others.
func (l *loader) open(i int) (*index.Shard, error) {
	data, err := l.Load(i)
	if err != nil {
		return nil, err
	}
	s, err := index.OpenShard(data)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Target >= 0 && l.Target < len(s.Labels) {
		if l.labels == 0 {
			l.labels, l.group.whole, l.offsets = s.Labels[l.Target], s.Shape, make([]uint32, s.Total())
		}
		if s.Shape == l.group.whole && s.Labels[l.Target] == l.labels {
			return s, nil
		}
	}
	return nil, errors.New("a compiled shard belongs to another index")
}

// markRows marks the rows that a shard uses, with a 1 in place of their offset.
func (l *loader) markRows(i int) error {
	s, err := l.open(i)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	offsets := l.offsets
	l.sizes[i] = shardSize{len(s.Lengths), len(s.Matrix)}
	for _, rows := range [][]uint32{s.Uses, s.Valued.Rows, s.Singles.Rows} {
		for _, row := range rows {
			offsets[row] = 1
		}
		l.sizes[i].uses += len(rows)
	}
	if l.group.uses += l.sizes[i].uses; l.Budget != nil && 4*int64(l.group.uses) < l.Budget.left.Load()/3 {
		l.kept[i] = s
	}
	return nil
}

// placeRows lays out the rows that are marked.
func (l *loader) placeRows() error {
	g := l.group
	whole, err := NewLayout(g.whole, l.labels)
	if err != nil {
		return err
	}
	if row, ok := whole.fixedRow(); ok {
		l.offsets[row] = 1
	}
	for row := range whole.Dense {
		l.offsets[row] = 1
	}
	g.used = make(rowSet, (len(l.offsets)+63)/64)
	for row, mark := range l.offsets {
		g.used[row/64] |= uint64(mark) << (row % 64)
	}
	if g.Layout, err = g.used.layout(whole); err != nil {
		return err
	}
	local := 0
	for row := range g.used.rows {
		offset, _ := g.Layout.Place(local)
		l.offsets[row] = uint32(offset)
		local++
	}
	return nil
}

// runs divides the shards into runs that are packed together, so that small
// shards fill their lanes as well as large ones.
func (l *loader) runs() (runs []span) {
	const mostUses = 1 << 24
	from, size := 0, shardSize{}
	for i, s := range l.sizes {
		size = shardSize{size.sequences + s.sequences, size.uses + s.uses}
		if size.sequences >= window || size.uses >= mostUses || i == len(l.sizes)-1 {
			runs, from, size = append(runs, span{uint32(from), uint32(i + 1)}), i+1, shardSize{}
		}
	}
	return runs
}

func (l *loader) pack(run span) (_ []chunk, err error) {
	var sequences []sequence
	for i := run.from; i < run.to; i++ {
		if l.kept[i] == nil {
			if l.kept[i], err = l.open(int(i)); err != nil {
				return nil, err
			}
		}
		sequences, l.kept[i] = appendSequences(sequences, l.kept[i], math.MaxInt), nil
	}
	return l.packSequences(sequences)
}

var errOtherIndex = errors.New("a list of rows belongs to another index")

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
	shape, section := whole.Shape, 0
	clear(shape.Rows[:])
	for row := range s.rows {
		if row >= whole.Total() {
			return nil, errOtherIndex
		}
		for row >= whole.sections[section].firstRow+whole.Rows[section] {
			section++
		}
		shape.Rows[section]++
	}
	if shape.Rows[index.FrequentUnigrams] < shape.Dense {
		return nil, errOtherIndex
	}
	return NewLayout(shape, whole.Labels)
}
