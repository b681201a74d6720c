package crf

import (
	"slices"

	"keymill/internal/crf/kernel"
)

// blockTokens is how many tokens' unigram attributes are hashed at a time: enough
// for tight loops, and few enough to stay in the cache.
const blockTokens = 64

// Tagger applies a model to one sequence at a time. It serves one goroutine, and
// allocates nothing once it has seen its longest sequence. Labels are indexes
// into Model.Labels.
type Tagger struct {
	summer
	tokens int

	cells  [][]digest // [column][MaxRow+token]
	hashes []uint64   // of the current block: [rule*block length + token]
	// bigramHashes is [rule*tokens + token], and matrix the transitions at one token.
	bigramHashes []uint64
	matrix       []float32
	// states[token*stride + label] is the sum of the label's unigram weights.
	states []float32

	viterbi
	lattice
}

// NewTagger returns a tagger with no sequence. A model's first tagger builds the
// lookup table that they all share.
func (m *Model) NewTagger() *Tagger {
	m.compileOnce.Do(func() { m.compiled = compile(m) })
	return &Tagger{summer: summer{table: m.compiled}, cells: make([][]digest, m.Template.Columns())}
}

// Set gives the tagger the sequence that its other methods are about:
// columns[c][t] is column c of token t. There must be Template.Columns() columns
// or more, and those that the template reads must be as long as the first. Cells
// are read as CleanCell gives them, and are not kept.
func (t *Tagger) Set(columns [][]string) {
	t.tokens, t.decoded, t.summed = 0, false, false
	if len(columns) == 0 || len(columns[0]) == 0 {
		return
	}
	t.tokens = len(columns[0])
	for _, c := range t.columns {
		t.cells[c] = digestColumn(t.cells[c], columns[c][:t.tokens])
	}
	t.states = resize(t.states, t.tokens*t.stride)
	for first := 0; first < t.tokens; first += blockTokens {
		n := min(blockTokens, t.tokens-first)
		t.hashes = t.hashRules(t.hashes, t.unigrams, first, n)
		for i := range n {
			t.sum(t.row(t.states, first+i), t.hashes[min(i, len(t.hashes)):], n)
		}
	}
	t.bigramHashes = t.hashRules(t.bigramHashes, t.bigrams, 0, t.tokens)
}

// Len returns the number of tokens in the sequence.
func (t *Tagger) Len() int { return t.tokens }

func digestColumn(dst []digest, column []string) []digest {
	dst = resize(dst, len(column)+2*MaxRow)
	for distance := 1; distance <= MaxRow; distance++ {
		dst[MaxRow-distance] = digestOf(Boundary(-distance))
		dst[MaxRow+len(column)-1+distance] = digestOf(Boundary(distance))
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

// row returns one token's padded row of a token-by-label array.
func (t *Tagger) row(array []float32, token int) []float32 {
	return array[token*t.stride:][:t.stride]
}

// transitionsInto returns the weights of the label pairs that end at a token, as
// [previous*stride + label]. The next call may overwrite them.
func (t *Tagger) transitionsInto(token int) []float32 {
	if len(t.bigrams) == 0 {
		return t.transitions
	}
	t.matrix = append(t.matrix[:0], t.transitions...)
	t.addPairs(t.matrix, t.bigramHashes[token:], t.tokens)
	return t.matrix
}

// score returns the sum of the weights that labels from start on have among themselves.
func (t *Tagger) score(start int, labels []int) float64 {
	score := 0.0
	for i, label := range labels {
		score += float64(t.row(t.states, start+i)[label])
		if i > 0 {
			score += float64(t.transitionsInto(start + i)[labels[i-1]*t.stride+label])
		}
	}
	return score
}

// viterbi is the state of the search for the best labelling.
type viterbi struct {
	decoded bool
	// best[token*stride + label] is the score of the best labelling up to the token
	// that ends in the label, less a constant for the token.
	best []float32
	path []int
}

// Viterbi returns the most probable labelling. The next Set reuses the slice.
func (t *Tagger) Viterbi() []int {
	if t.decoded {
		return t.path
	}
	t.decoded, t.path = true, resize(t.path, t.tokens)
	if t.tokens == 0 {
		return t.path
	}
	t.fillBest()
	last := t.row(t.best, t.tokens-1)[:t.labels]
	t.path[t.tokens-1] = slices.Index(last, slices.Max(last))
	for token := t.tokens - 1; token > 0; token-- {
		t.path[token-1] = t.bestBefore(token, t.transitionsInto(token)[t.path[token]:])
	}
	return t.path
}

// fillBest computes best[t][j] = states[t][j] + max over i of (best[t-1][i] + transitions[i][j]).
func (t *Tagger) fillBest() {
	t.best = resize(t.best, t.tokens*t.stride)
	copy(t.best, t.row(t.states, 0))
	for token := 1; token < t.tokens; token++ {
		previous, current := t.row(t.best, token-1)[:t.labels], t.row(t.best, token)
		if token%16 == 0 { // float32 would lose the differences as the scores grew
			top := slices.Max(previous)
			for i := range previous {
				previous[i] -= top
			}
		}
		kernel.MaxPlus(current, previous, t.transitionsInto(token))
		for j, w := range t.row(t.states, token)[:t.labels] {
			current[j] += w
		}
	}
}

// bestBefore returns the best label for the token before, given the column of
// the transitions that lead to this token's label. Finding it on the way back,
// for one label, spares fillBest from finding it for every label.
func (t *Tagger) bestBefore(token int, column []float32) int {
	previous := t.row(t.best, token-1)[:t.labels]
	label, top := 0, previous[0]+column[0]
	for i, score := range previous {
		if score += column[i*t.stride]; score > top {
			label, top = i, score
		}
	}
	return label
}
