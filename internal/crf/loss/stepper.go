package loss

import (
	"math/bits"
	"slices"

	"keymill/internal/crf/kernel"
)

const (
	// PieceLength is the most tokens of a sequence that go into one batch. Without the
	// cut, a few long sequences would make a few huge steps.
	PieceLength = 64
	// transitionSteps is the least number of a lattice's steps between changes to the
	// transitions, since each change means exponentiating them again.
	transitionSteps = 16
	// mostNetError bounds a step. Where labels come in long runs, a batch's tokens are
	// all wrong in the same way, and a full step would overshoot by far.
	mostNetError = 8
)

// Stepper takes steps of stochastic gradient descent on the loss, each for a batch of
// eight sequences. It serves the rows of a template whose transitions do not vary.
type Stepper struct {
	lattice *lattice
	batches []batch
	// factors holds, for each batch, the factor of each of its unigram rows.
	factors          [][]vec
	transitionFactor float32
	// pending counts the steps since the transitions' weights last moved.
	pending int
}

// NewStepper packs the first sequences of the shards, until they have mostTokens. The batches
// do not depend on how the sequences are cut into shards. Step will change the weights, and
// will move each row by factor(row) times the rate.
func NewStepper(source Source, layout *Layout, mostTokens int, weights []float32, factor func(row int) float32) (*Stepper, error) {
	s := &Stepper{lattice: newLattice(layout)}
	s.lattice.begin(weights, newFixedTransitions(layout, weights), nil)
	l := loader{Source: source, group: &Group{Layout: layout, whole: layout.Shape}, labels: layout.Labels, offsets: make([]uint32, layout.Total())}
	// Rows start at least their width apart, so their offsets still differ after this shift.
	shift := bits.Len(uint(s.lattice.rowWidth)) - 1
	byOffset := make([]float32, layout.Size>>shift+1)
	for row := range l.offsets {
		offset, _ := layout.Place(row)
		l.offsets[row], byOffset[offset>>shift] = uint32(offset), factor(row)
	}
	if row, ok := layout.fixedRow(); ok {
		s.transitionFactor = factor(row)
	}
	chunks, err := l.packFirst(mostTokens)
	for _, c := range chunks {
		s.batches = append(s.batches, c.batches...)
	}
	for i := range s.batches {
		lines := s.batches[i].unigrams.Offsets()
		factors := make([]vec, len(lines))
		for k := range lines {
			for lane, offset := range &lines[k] {
				factors[k][lane] = byOffset[offset>>shift]
			}
		}
		s.factors = append(s.factors, factors)
	}
	return s, err
}

func (l *loader) packFirst(tokens int) ([]chunk, error) {
	var pieces []sequence
	for i := 0; i < l.Shards && tokens > 0; i++ {
		shard, err := l.open(i)
		if err != nil {
			return nil, err
		}
		for _, piece := range appendSequences(nil, shard, PieceLength) {
			if tokens > 0 {
				pieces, tokens = append(pieces, piece), tokens-piece.length
			}
		}
	}
	return l.packSequences(pieces)
}

// Batches returns how many there are.
func (s *Stepper) Batches() int { return len(s.batches) }

// Step moves the weights against the gradient of one batch, unless float32 cannot
// compute it. The next batch is only prefetched.
func (s *Stepper) Step(batch, next int, rate float32) {
	l, b := s.lattice, &s.batches[batch]
	marginals := l.infer(b, &s.batches[next])
	if slices.Contains(l.extreme[:], true) {
		return
	}
	rate *= min(1, mostNetError/l.netError(marginals))
	var descend vec
	for lane := range descend {
		descend[lane] = -rate
	}
	for t := range b.steps {
		step, gradient := &b.steps[t], l.at(marginals, t)
		kernel.Product(gradient, gradient, l.ones, &descend)
		kernel.AddToRows(l.weights, l.scored(marginals, t), b.unigramsAt(t), s.factors[batch][step.unigrams.from:step.unigrams.to])
	}
	if l.edges != nil {
		l.addEdgeGradient()
		if s.pending += len(b.steps); s.pending >= transitionSteps {
			s.moveTransitions(rate * s.transitionFactor)
		}
	}
}

// netError turns the batch's marginals into the gradient of its scores. It returns the largest
// difference between how often a label is expected in the batch and how often it is there.
func (l *lattice) netError(marginals []vec) (largest float32) {
	totals := l.terms[:l.labels]
	clear(totals)
	for t := range l.batch.steps {
		l.subtractGold(l.at(marginals, t), t)
		kernel.Add(totals, l.at(marginals, t))
	}
	for _, v := range totals {
		sum := v[0] + v[1] + v[2] + v[3] + v[4] + v[5] + v[6] + v[7]
		largest = max(largest, sum, -sum)
	}
	return largest
}

func (s *Stepper) moveTransitions(rate float32) {
	e := &s.lattice.fixed
	scores := e.weights[e.offset:][:len(e.gradient)]
	for pair, sum := range e.gradient {
		scores[pair] -= float32(rate / kernel.One * float32(sum))
	}
	clear(e.gradient)
	e.setScores(scores, e.labels)
	s.pending = 0
}
