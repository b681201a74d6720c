package loss

import (
	"slices"

	"keymill/internal/crf/kernel"
)

// transitions is the part of a lattice that bigram rows decide. A step t stands
// for the edges from t-1 to t.
type transitions interface {
	// forward multiplies by the step's matrix, and adds its share of the loss.
	forward(dst, alpha []vec, t int)
	// backward multiplies by the transpose.
	backward(dst, ahead []vec, t int)
	// addGradient adds the marginal of every pair of labels in the batch, less the
	// gold pairs of the lanes that have them.
	addGradient()
}

// stepsPerRounding is how many steps' products are summed before they are rounded. The sum
// over eight lanes then stays below the 2048 that AddLanes allows.
const stepsPerRounding = 128

// fixedTransitions is the one matrix of a plain B template, made once for each
// evaluation and shared by its threads.
type fixedTransitions struct {
	offset int
	// penalties holds top score - score, and matrix holds exp(-penalty).
	penalties          []float64
	matrix, transposed []float32
}

func newFixedTransitions(layout *Layout, weights []float32) *fixedTransitions {
	row, ok := layout.fixedRow()
	if !ok {
		return nil
	}
	offset, n := layout.Place(row)
	f := &fixedTransitions{offset, make([]float64, n), make([]float32, n), make([]float32, n)}
	f.setScores(weights[offset:][:n], layout.Labels)
	return f
}

func (f *fixedTransitions) setScores(scores []float32, labels int) {
	top := slices.Max(scores)
	for i := range labels {
		for j, score := range scores[i*labels:][:labels] {
			power := kernel.ScalarExp(score - top)
			f.penalties[i*labels+j], f.matrix[i*labels+j], f.transposed[j*labels+i] = float64(top)-float64(score), power, power
		}
	}
}

type fixedEdges struct {
	*lattice
	*fixedTransitions
	gradient []int64
	row      []vec
}

func (e *fixedEdges) begin(f *fixedTransitions) {
	e.fixedTransitions, e.gradient, e.row = f, make([]int64, len(f.matrix)), make([]vec, e.labels)
}

func (e *fixedEdges) finish() {
	for pair, sum := range e.gradient {
		e.sums.add(e.offset+pair, sum)
	}
}

// goldPair returns the place in a matrix of a lane's gold labels at t-1 and t.
func (l *lattice) goldPair(t, lane int) int {
	return int(l.batch.steps[t-1].gold[lane])*l.labels + int(l.batch.steps[t].gold[lane])
}

func (e *fixedEdges) forward(dst, alpha []vec, t int) {
	kernel.MatVec(dst, alpha, e.matrix)
	for lane := range int(e.batch.steps[t].active) {
		e.loss[lane].sum += e.penalties[e.goldPair(t, lane)]
	}
}

func (e *fixedEdges) backward(dst, ahead []vec, _ int) { kernel.MatVec(dst, ahead, e.transposed) }

func (e *fixedEdges) addGradient() {
	steps, n := len(e.batch.steps), e.labels
	for t := 1; t < steps; t += stepsPerRounding {
		for i := range n {
			kernel.Combine(e.row, e.alpha[(t-1)*e.width+i:], e.potentials[t*e.width:], e.width, e.width, min(stepsPerRounding, steps-t))
			kernel.AddLanes(e.gradient[i*n:], e.row, e.matrix[i*n:])
		}
	}
	for lane, length := range e.batch.lengths {
		for t := 1; t < length && e.hasGold(lane); t++ {
			e.gradient[e.goldPair(t, lane)] -= kernel.One
		}
	}
}

// varyingEdges serves B templates with macros, which give each token a matrix
// of its own.
type varyingEdges struct {
	*lattice
	// matrices is a ring of the most recent steps' matrices, and held says which
	// step each belongs to. A long sequence does not fit, and computes them again.
	matrices [][]vec
	held     []int
}

// ringVecs bounds the ring at 8 MB.
const ringVecs = 1 << 18

// gather returns the scores of a step's pairs, in the step's place in the ring.
func (e *varyingEdges) gather(t int) []vec {
	pairs := e.labels * e.labels
	if e.held == nil {
		size := min(max(1, ringVecs/pairs), 1024)
		e.matrices, e.held = make([][]vec, size), make([]int, size)
	}
	i := t % len(e.held)
	if e.matrices[i] == nil {
		e.matrices[i] = make([]vec, kernel.Pad(pairs))
	}
	e.held[i] = t
	kernel.Gather(e.matrices[i], e.weights, e.batch.bigramsAt(t))
	return e.matrices[i][:pairs]
}

// matrix returns the matrix of a step that forward has passed.
func (e *varyingEdges) matrix(t int) []vec {
	if i := t % len(e.held); e.held[i] == t {
		return e.matrices[i][:e.labels*e.labels]
	}
	var top vec
	matrix := e.gather(t)
	kernel.Exp(matrix, &top)
	return matrix
}

func (e *varyingEdges) forward(dst, alpha []vec, t int) {
	matrix, active := e.gather(t), int(e.batch.steps[t].active)
	for lane := range active {
		e.loss[lane].sum -= float64(matrix[e.goldPair(t, lane)][lane])
	}
	var top vec
	kernel.Exp(matrix, &top)
	for lane := range active {
		e.loss[lane].sum += float64(top[lane])
	}
	kernel.Combine(dst, alpha, matrix, 1, e.labels, e.labels)
}

func (e *varyingEdges) backward(dst, ahead []vec, t int) {
	matrix := e.matrix(t)
	for i := range dst {
		kernel.Combine(dst[i:i+1], ahead, matrix[i*e.labels:], 1, 1, e.labels)
	}
}

func (e *varyingEdges) addGradient() {
	n := e.labels
	for t := 1; t < len(e.batch.steps); t++ {
		pairs, alpha := e.matrix(t), e.at(e.alpha, t-1)
		e.held[t%len(e.held)] = -1 // the matrix is overwritten
		for i := range alpha {
			kernel.Product(pairs[i*n:][:n], pairs[i*n:], e.at(e.potentials, t), &alpha[i])
		}
		for lane := range int(e.batch.steps[t].active) {
			if e.hasGold(lane) {
				pairs[e.goldPair(t, lane)][lane]--
			}
		}
		pairs = pairs[:cap(pairs)]
		clear(pairs[n*n:])
		e.scatter(pairs, e.batch.bigramsAt(t))
	}
}
