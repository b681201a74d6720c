package crf

import (
	"math"
	"math/bits"

	"keymill/internal/crf/kernel"
)

// table is a model laid out for tagging.
type table struct {
	labelCount int

	// slots is an open-addressed hash table, at most half full, indexed by the
	// top bits of an attribute's hash.
	slots   []slot
	shift   uint
	dense   []float32
	entries []entry

	unigrams []hashedRule
	// bigrams are the bigram rules that read cells. The others are summed in
	// transitions, as Lattice.SetTransitions takes them.
	bigrams     []hashedRule
	transitions []float32
	views       []*View

	itemTable
}

// slot says where an attribute's weights are: count entries from entries[start],
// or, if count is denseRow, a whole row from dense[start]. A free slot has count 0.
type slot struct {
	hash         uint64
	start, count uint32
}

const denseRow = math.MaxUint32

func (m *Model) table() *table {
	m.compileOnce.Do(func() { m.compiled = compile(m) })
	return m.compiled
}

func compile(m *Model) *table {
	size := bits.Len(uint(2*len(m.Attributes) + 1))
	tb := &table{labelCount: len(m.Labels), slots: make([]slot, 1<<size), shift: uint(64 - size)}
	tb.transitions = make([]float32, tb.labelCount*kernel.Pad(tb.labelCount))
	if m.Items {
		tb.insertItems(m)
		return tb
	} else if m.sparse != nil {
		tb.insertSparse(m, func(attribute int, s slot) {
			s.hash = hashOf(m.Attributes[attribute])
			*tb.find(s.hash) = s
		})
	} else {
		tb.insertDense(m)
	}
	tb.views = m.Template.Views
	var constant []uint64
	for _, rule := range m.Template.Rules {
		switch {
		case !rule.Bigram:
			tb.unigrams = append(tb.unigrams, hashRule(rule))
		case len(rule.Cells) > 0:
			tb.bigrams = append(tb.bigrams, hashRule(rule))
		default:
			constant = append(constant, hashOf(rule.Text[0]))
		}
	}
	(&rowAdder{table: tb}).addPairs(tb.transitions, constant, 1)
	return tb
}

// insertDense points the slots at the model's own weights.
func (tb *table) insertDense(m *Model) {
	tb.dense = m.dense
	start := 0
	for _, attribute := range m.Attributes {
		width := Width(attribute, tb.labelCount)
		s := slot{hashOf(attribute), uint32(start), denseRow}
		if start+kernel.Pad(width) > len(tb.dense) { // the kernel would read past the end
			s.start, s.count = uint32(len(tb.entries)), uint32(width)
			for i, w := range tb.dense[start:][:width] {
				tb.entries = append(tb.entries, entry{uint32(i), w})
			}
		}
		*tb.find(s.hash) = s
		start += width
	}
}

// insertSparse gives put each attribute's slot. A row with many weights is stored
// whole, with its zeros, since adding it with a kernel is then quicker.
func (tb *table) insertSparse(m *Model, put func(attribute int, s slot)) {
	tb.entries = m.sparse.entries
	quickerInFull := func(i int) bool {
		return len(m.sparse.row(i)) > 1+Width(m.Attributes[i], tb.labelCount)/kernel.Lanes
	}
	size := kernel.Lanes
	for i, attribute := range m.Attributes {
		if quickerInFull(i) {
			size += Width(attribute, tb.labelCount)
		}
	}
	tb.dense = make([]float32, size)
	start := 0
	for i, attribute := range m.Attributes {
		row := m.sparse.row(i)
		s := slot{start: m.sparse.starts[i], count: uint32(len(row))}
		if quickerInFull(i) {
			s.start, s.count = uint32(start), denseRow
			addEntries(tb.dense[start:], row)
			start += Width(attribute, tb.labelCount)
		}
		put(i, s)
	}
}

// find returns the attribute's slot, or the free one where it would be.
func (tb *table) find(hash uint64) *slot {
	for i := hash >> (tb.shift & 63); ; i = (i + 1) & uint64(len(tb.slots)-1) {
		if s := &tb.slots[i]; s.hash == hash || s.count == 0 {
			return s
		}
	}
}

// rowAdder adds up the weights of attributes. It holds one goroutine's scratch space.
type rowAdder struct {
	*table
	offsets []uint32
	sparse  []slot
	pairs   []float32
	fetched uint32 // keeps the compiler from dropping prefetch's reads
}

// prefetch loads slots into the cache before they are needed. No branch depends on
// what it reads, so the processor can wait for many of them at once.
func (a *rowAdder) prefetch(hashes []uint64) {
	slots, shift, fetched := a.slots, a.shift&63, uint32(0)
	for _, hash := range hashes {
		fetched += slots[hash>>shift].count
	}
	a.fetched = fetched
}

// sum sets dst, which is padded, to the sum of the rows of hashes[0],
// hashes[step], hashes[2*step] and so on. The padding is left undefined.
func (a *rowAdder) sum(dst []float32, hashes []uint64, step int) {
	offsets, sparse := a.offsets[:0], a.sparse[:0]
	for i := 0; i < len(hashes); i += step {
		if found := a.find(hashes[i]); found.count == denseRow {
			offsets = append(offsets, found.start)
		} else if found.count > 0 {
			sparse = append(sparse, *found)
		}
	}
	kernel.SumRows(dst, a.dense, offsets)
	for _, found := range sparse {
		addEntries(dst, a.entries[found.start:][:found.count])
	}
	a.offsets, a.sparse = offsets, sparse
}

// addPairs is like sum for bigram attributes, but adds to a matrix of padded rows.
func (a *rowAdder) addPairs(matrix []float32, hashes []uint64, step int) {
	a.pairs = resize(a.pairs, kernel.Pad(a.labelCount*a.labelCount))
	a.sum(a.pairs, hashes, step)
	AddPairs(matrix, a.pairs, a.labelCount)
}
