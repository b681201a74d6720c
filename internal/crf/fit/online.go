package fit

import (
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
	// The model is scale × weights, so that SGD can shrink it in one
	// multiplication. Between passes, scale is 1.
	weights []float32
	scale   float64

	current *sequence
	lattice *crf.Lattice
	matrix  []float32
	// direction is the step for the current sequence.
	direction []term
}

// term is a change to one label's weight, or one label pair's, in every
// attribute of a token.
type term struct {
	offsets []uint32
	index   uint32
	amount  float32
}

func newOnline(p *problem, data Data) (method, error) {
	c, err := readCorpus(p, data)
	if err != nil {
		return nil, err
	}
	n := len(p.labels)
	l := &learner{
		problem: p, corpus: c, lattice: crf.NewLattice(n), matrix: make([]float32, n*kernel.Pad(n)),
		weights: make([]float32, c.size+kernel.Lanes), // SumRows reads past the last row
	}
	l.restart()
	if p.Algorithm == MIRA {
		return newMIRA(l), nil
	}
	return newSGD(l), nil
}

// restart sets the weights to the first ones.
func (l *learner) restart() {
	clear(l.weights)
	l.scale = 1
	l.eachStartWeight(func(attribute, place int, weight float32) { l.weights[int(l.offsets[attribute])+place] = weight })
}

func (l *learner) Model() (*crf.Model, error) {
	return crf.NewModel(l.index.Template, l.labels, l.index.Features, l.index.Attributes(), slices.Clone(l.weights[:l.size]))
}

// load scores a sequence under the present weights, and empties the direction.
func (l *learner) load(s *sequence) {
	l.current, l.direction = s, l.direction[:0]
	l.lattice.SetTransitions(l.transitions, l.index.Varying)
	l.lattice.Reset(len(s.gold))
	for token := range s.gold {
		states := l.lattice.States(token)
		kernel.SumRows(states, l.weights, s.unigrams(token))
		multiply(states, l.scale)
	}
}

func (l *learner) transitions(token int) []float32 {
	clear(l.matrix)
	for _, offset := range l.current.bigrams(token) {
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
		for _, offset := range t.offsets {
			l.weights[offset+t.index] += change
		}
	}
}

// squaredNorm returns |w|².
func (l *learner) squaredNorm() float64 {
	sum := 0.0
	for _, w := range l.weights {
		sum += float64(float64(w) * float64(w))
	}
	return sum * l.scale * l.scale
}

// tally counts the mistakes of one pass.
type tally struct{ tokens, sequences int }

// add counts, and returns, the wrong labels of the current sequence's best labelling.
func (t *tally) add(l *learner) int {
	wrong := 0
	for token, label := range l.lattice.Viterbi() {
		if label != l.current.gold[token] {
			wrong++
		}
	}
	t.tokens += wrong
	t.sequences += min(wrong, 1)
	return wrong
}

func (t *tally) shares(l *learner) (tokens, sequences float64) {
	return float64(t.tokens) / float64(l.index.Tokens), float64(t.sequences) / float64(len(l.sequences))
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
