package fit

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"keymill/internal/crf"
	"keymill/internal/crf/kernel"
)

// learner is what the online algorithms share: the weights, and the lattice of the
// sequence that is being learned.
type learner struct {
	*problem
	*corpus
	shuffler
	// The model is scale × weights, so that SGD can shrink it in one
	// multiplication. Between passes, scale is 1.
	weights []float32
	scale   float64

	current *sequence
	lattice *crf.Lattice
	matrix  []float32
	// direction is the step for the current sequence.
	direction []term
	// sumDirection fills changes, and uses totals, which is all zeros between calls.
	changes []change
	totals  []float32
}

// term is a change to one label's weight, or one label pair's, in every
// attribute of a token.
type term struct {
	uses
	index  uint32
	amount float32
}

func newOnline(p *problem, data Data) (method, error) {
	c, err := readCorpus(p, data)
	if err != nil {
		return nil, err
	}
	n := len(p.labels)
	l := &learner{
		problem: p, corpus: c, shuffler: newShuffler(len(c.sequences)), lattice: crf.NewLattice(n), matrix: make([]float32, n*kernel.Pad(n)),
		weights: make([]float32, c.size+kernel.Lanes), // SumRows reads past the last row
	}
	l.restart()
	switch p.Algorithm {
	case MIRA:
		return newMIRA(l), nil
	case SGD:
		return newSGD(l), nil
	case L2SGD:
		return newL2SGD(l), nil
	}
	return newMargin(l), nil
}

// restart sets the weights to those of From, or to zero.
func (l *learner) restart() {
	clear(l.weights)
	l.scale = 1
	l.eachStartWeight(func(attribute, place int, weight float32) {
		if offset := l.offsets[attribute] + uint32(place); l.isFeature(offset) {
			l.weights[offset] = weight
		}
	})
}

// isFeature reports whether the weight at an offset may change.
func (l *learner) isFeature(offset uint32) bool { return l.frozen == nil || !l.frozen[offset] }

func (l *learner) itemModelOf(weight func(offset int) float32) (*crf.Model, error) {
	return l.itemModel(func(a, k int) float32 {
		return weight(int(l.offsets[a] + l.index.Items.Attributes[a].Features[k].Place))
	})
}

// measure returns how many of an item model's weights are not zero, and their length.
func (l *learner) measure(weight func(offset int) float32) (active int, norm float64) {
	for a, attribute := range l.index.Items.Attributes {
		for _, f := range attribute.Features {
			if w := float64(weight(int(l.offsets[a] + f.Place))); w != 0 {
				active, norm = active+1, norm+float64(w*w)
			}
		}
	}
	return active, math.Sqrt(norm)
}

func (l *learner) Model() (*crf.Model, error) {
	return crf.NewModel(l.index.Template, l.labels, l.index.Features, l.index.Attributes(), slices.Clone(l.weights[:l.size]))
}

// load scores sequence i under the present weights, and empties the direction.
func (l *learner) load(i int) {
	s := &l.sequences[i]
	l.current, l.direction = s, l.direction[:0]
	l.lattice.SetTransitions(l.transitions, l.index.Varying)
	l.lattice.Reset(len(s.gold))
	for token := range s.gold {
		states := l.lattice.States(token)
		if u := s.unigrams(token); u.values == nil {
			kernel.SumRows(states, l.weights, u.offsets)
		} else {
			kernel.SumScaledRows(states, l.weights, u.offsets, u.values)
		}
		multiply(states, l.scale)
	}
}

func (l *learner) transitions(token int) []float32 {
	clear(l.matrix)
	for _, offset := range l.current.bigrams(token).offsets {
		crf.AddPairs(l.matrix, l.weights[offset:], len(l.labels))
	}
	multiply(l.matrix, l.scale)
	return l.matrix
}

func multiply(v []float32, factor float64) {
	if factor == 1 {
		return
	}
	for i := range v {
		v[i] *= float32(factor)
	}
}

func (l *learner) addLabel(token, label int, amount float32) {
	l.direction = append(l.direction, term{l.current.unigrams(token), uint32(label), amount})
}

func (l *learner) addPair(token, previous, label int, amount float32) {
	l.direction = append(l.direction, term{l.current.bigrams(token), uint32(previous*len(l.labels) + label), amount})
}

// addLabelling adds the features that a labelling has at one token.
func (l *learner) addLabelling(token int, labels []int, amount float32) {
	l.addLabel(token, labels[token], amount)
	if token > 0 {
		l.addPair(token, labels[token-1], labels[token], amount)
	}
}

// move moves the model by size × direction.
func (l *learner) move(size float64) {
	for _, t := range l.direction {
		change := float32(float64(t.amount) * size / l.scale)
		for k, offset := range t.offsets {
			if l.isFeature(offset + t.index) {
				l.weights[offset+t.index] += float32(change * t.value(k))
			}
		}
	}
}

// addMistakes sets the direction from the best labelling to the gold one, and
// returns how much more the best one scores.
func (l *learner) addMistakes() (lead float64) {
	gold, best := l.current.gold, l.lattice.Viterbi()
	for token := range gold {
		if gold[token] != best[token] || token > 0 && gold[token-1] != best[token-1] {
			l.addLabelling(token, gold, 1)
			l.addLabelling(token, best, -1)
		}
	}
	return l.lattice.Score(0, best) - l.lattice.Score(0, gold)
}

// change is the direction's element for one weight.
type change struct {
	offset uint32
	amount float32
}

// sumDirection adds up the direction's terms, which may share weights. The next call
// reuses the result.
func (l *learner) sumDirection() []change {
	if l.totals == nil {
		l.totals = make([]float32, l.size)
	}
	for _, t := range l.direction {
		for k, offset := range t.offsets {
			l.totals[offset+t.index] += float32(t.amount * t.value(k))
		}
	}
	l.changes = l.changes[:0]
	for _, t := range l.direction {
		for _, offset := range t.offsets {
			if offset += t.index; l.totals[offset] != 0 && l.isFeature(offset) {
				l.changes = append(l.changes, change{offset, l.totals[offset]})
			}
			l.totals[offset] = 0
		}
	}
	return l.changes
}

func squaredLength(changes []change) (sum float64) {
	for _, c := range changes {
		sum += float64(float64(c.amount) * float64(c.amount))
	}
	return sum
}

// squaredNorm returns |w|².
func (l *learner) squaredNorm() float64 {
	sum := 0.0
	for _, w := range l.weights {
		sum += float64(float64(w) * float64(w))
	}
	return sum * l.scale * l.scale
}

// pass loads some sequences in turn, and calls learn with each one's number and its
// count of wrong labels. It records the error rates in it.
func (l *learner) pass(ctx context.Context, order []int, it *Iteration, learn func(i, wrong int) error) error {
	for _, i := range order {
		l.load(i)
		wrong := 0
		for token, label := range l.lattice.Viterbi() {
			if label != l.current.gold[token] {
				wrong++
			}
		}
		if err := cmp.Or(context.Cause(ctx), learn(i, wrong)); err != nil {
			return err
		}
		it.TokenError, it.SequenceError = it.TokenError+float64(wrong), it.SequenceError+float64(min(wrong, 1))
	}
	it.TokenError, it.SequenceError = it.TokenError/float64(l.index.Tokens), it.SequenceError/float64(len(l.sequences))
	return nil
}

// shuffler gives each pass an order of the sequences, the same in every run.
type shuffler struct {
	order  []int
	random *rand.Rand
	passes int
}

func newShuffler(sequences int) shuffler {
	s := shuffler{random: rand.New(rand.NewPCG(1, 1))}
	for i := range sequences {
		s.order = append(s.order, i)
	}
	return s
}

// shuffle sets the order of a pass. After a checkpoint, it first repeats the earlier shuffles.
func (s *shuffler) shuffle(pass int) {
	for ; s.passes <= pass; s.passes++ {
		s.random.Shuffle(len(s.order), func(i, j int) { s.order[i], s.order[j] = s.order[j], s.order[i] })
	}
}
