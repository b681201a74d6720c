package crf

import "keymill/internal/crf/kernel"

// Lattice holds the scores of one sequence's labels and label pairs, and answers
// questions about its labellings. It works out what a question needs the first
// time that it is asked. A Tagger fills one from a model, and an online trainer
// from the weights that it is changing.
type Lattice struct {
	tokens, labels, stride int
	states                 []float32

	source  func(token int) []float32
	varying bool
	// latest caches what source returned for latestToken. A latestToken of 0 means
	// that nothing is cached, since no transition leads to the first token.
	latest      []float32
	latestToken int

	viterbi
	sums
}

// NewLattice returns a lattice that needs SetTransitions and Reset.
func NewLattice(labels int) *Lattice {
	return &Lattice{labels: labels, stride: kernel.Pad(labels)}
}

// SetTransitions says where to get the scores of the label pairs that end at a
// token, as [previous*kernel.Pad(labels) + label]. Unless they are varying, the
// lattice asks once, and uses the answer for every token and sequence.
func (l *Lattice) SetTransitions(source func(token int) []float32, varying bool) {
	l.source, l.varying, l.latestToken = source, varying, 0
	l.forward.ready, l.backward.ready = false, false
}

// Reset starts a sequence. The caller then fills each token's States.
func (l *Lattice) Reset(tokens int) {
	l.tokens, l.decoded, l.summed = tokens, false, false
	l.states = resize(l.states, tokens*l.stride)
	if l.varying {
		l.latestToken = 0
	}
}

// Len returns the number of tokens in the sequence.
func (l *Lattice) Len() int { return l.tokens }

// States returns the score of each label at a token, padded to kernel.Pad(labels).
func (l *Lattice) States(token int) []float32 { return l.row(l.states, token) }

// row returns one token's padded row of a token-by-label array.
func (l *Lattice) row(array []float32, token int) []float32 {
	return array[token*l.stride:][:l.stride]
}

// transitionsInto returns the transition scores into a token. The slice is reused by the next call.
func (l *Lattice) transitionsInto(token int) []float32 {
	if l.latestToken == 0 || l.varying && l.latestToken != token {
		l.latest, l.latestToken = l.source(token), token
	}
	return l.latest
}

// Score adds up the scores of labels for the tokens from start on, and of the transitions between them.
func (l *Lattice) Score(start int, labels []int) float64 {
	score := 0.0
	for i, label := range labels {
		score += float64(l.States(start + i)[label])
		if i > 0 {
			score += float64(l.transitionsInto(start + i)[labels[i-1]*l.stride+label])
		}
	}
	return score
}

// AddPairs adds a bigram attribute's weights to a matrix that has the layout of
// SetTransitions.
func AddPairs(matrix, weights []float32, labels int) {
	for i := range labels {
		row := matrix[i*kernel.Pad(labels):][:labels]
		for j, w := range weights[i*labels:][:labels] {
			row[j] += w
		}
	}
}
