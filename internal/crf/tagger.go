package crf

// blockTokens is how many tokens' unigram attributes are hashed at a time: enough
// for tight loops, and few enough to stay in the cache.
const blockTokens = 64

// Tagger applies a model to one sequence at a time. It serves one goroutine, and
// allocates nothing once it has seen its longest sequence. Labels are indexes
// into Model.Labels.
type Tagger struct {
	*Lattice
	rowAdder

	cells  [][]digest // [view][MaxRow+token]
	hashes []uint64   // of the current block: [rule*block length + token]
	// bigramHashes is [rule*tokens + token], and matrix the transitions at one token.
	bigramHashes []uint64
	matrix       []float32

	// For the current item, values goes with the offsets of whole rows, and scaled
	// holds the other weights times their values.
	values []float32
	scaled []entry
}

// NewTagger returns a tagger with no sequence. A model's first tagger builds the
// lookup table that they all share.
func (m *Model) NewTagger() *Tagger {
	t := &Tagger{Lattice: NewLattice(len(m.Labels)), rowAdder: rowAdder{table: m.table()}, cells: make([][]digest, len(m.Template.Views))}
	t.SetTransitions(t.transitionsAt, len(t.bigrams) > 0)
	return t
}

// Set scores a sequence, about which the Lattice's methods then answer questions.
// columns[c][t] is column c of token t. There must be Template.Columns() columns
// or more, and those that the template reads must be as long as the first. Cells
// are read as CleanCell gives them, and are not kept.
func (t *Tagger) Set(columns [][]string) {
	if len(columns) == 0 || len(columns[0]) == 0 {
		t.Reset(0)
		return
	}
	t.Reset(len(columns[0]))
	for i, view := range t.views {
		t.cells[i] = view.digests(t.cells[i], columns[view.Column][:t.tokens])
	}
	for first := 0; first < t.tokens; first += blockTokens {
		n := min(blockTokens, t.tokens-first)
		t.hashes = t.hashRules(t.hashes, t.unigrams, first, n)
		t.prefetch(t.hashes)
		for i := range n {
			t.sum(t.States(first+i), t.hashes[min(i, len(t.hashes)):], n)
		}
	}
	t.bigramHashes = t.hashRules(t.bigramHashes, t.bigrams, 0, t.tokens)
}

// digests returns the digest of each cell, with MaxRow more before and after the sequence.
func (v *View) digests(dst []digest, column []string) []digest {
	dst = resize(dst, len(column)+2*MaxRow)
	if v.wapiti {
		for i := range dst {
			dst[i] = digestOf(v.At(column, i-MaxRow))
		}
		return dst
	}
	for distance := 1; distance <= MaxRow; distance++ {
		dst[MaxRow-distance] = digestOf(boundary(-distance))
		dst[MaxRow+len(column)-1+distance] = digestOf(boundary(distance))
	}
	for i, cell := range column {
		dst[MaxRow+i] = cellDigest(cell)
	}
	return dst
}

// hashRules hashes each rule's attribute at n tokens from first on.
func (t *Tagger) hashRules(dst []uint64, rules []hashedRule, first, n int) []uint64 {
	dst = resize(dst, len(rules)*n)
	for r := range rules {
		rules[r].apply(dst[r*n:][:n], t.cells, first)
	}
	return dst
}

// transitionsAt is the lattice's source of transitions.
func (t *Tagger) transitionsAt(token int) []float32 {
	if len(t.bigrams) == 0 {
		return t.transitions
	}
	t.matrix = append(t.matrix[:0], t.transitions...)
	t.addPairs(t.matrix, t.bigramHashes[token:], t.tokens)
	return t.matrix
}
