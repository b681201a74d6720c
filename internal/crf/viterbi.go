package crf

import (
	"slices"

	"keymill/internal/crf/kernel"
)

// viterbi is the state of the search for the best labelling.
type viterbi struct {
	decoded bool
	// best[token*stride + label] is the score of the best labelling up to the token
	// that ends in the label, less a constant for the token.
	best []float32
	path []int
}

// Viterbi returns the most probable labelling. The next sequence reuses the slice.
func (l *Lattice) Viterbi() []int {
	if l.decoded {
		return l.path
	}
	l.decoded, l.path = true, resize(l.path, l.tokens)
	if l.tokens == 0 {
		return l.path
	}
	l.fillBest()
	last := l.row(l.best, l.tokens-1)[:l.labels]
	l.path[l.tokens-1] = max(0, slices.Index(last, slices.Max(last))) // an online trainer's scores can overflow to NaN
	for token := l.tokens - 1; token > 0; token-- {
		l.path[token-1] = l.bestBefore(token, l.transitionsInto(token)[l.path[token]:])
	}
	return l.path
}

// fillBest computes best[t][j] = states[t][j] + max over i of (best[t-1][i] + transitions[i][j]).
func (l *Lattice) fillBest() {
	l.best = resize(l.best, l.tokens*l.stride)
	copy(l.best, l.States(0))
	for token := 1; token < l.tokens; token++ {
		previous, current := l.row(l.best, token-1)[:l.labels], l.row(l.best, token)
		if token%16 == 0 { // float32 would lose the differences as the scores grew
			top := slices.Max(previous)
			for i := range previous {
				previous[i] -= top
			}
		}
		kernel.MaxPlus(current, previous, l.transitionsInto(token))
		for j, w := range l.States(token)[:l.labels] {
			current[j] += w
		}
	}
}

// bestBefore returns the best label for the token before, given the column of
// the transitions that lead to this token's label. Finding it on the way back,
// for one label, spares fillBest from finding it for every label.
func (l *Lattice) bestBefore(token int, column []float32) int {
	previous := l.row(l.best, token-1)[:l.labels]
	label, top := 0, previous[0]+column[0]
	for i, score := range previous {
		if score += column[i*l.stride]; score > top {
			label, top = i, score
		}
	}
	return label
}
