package loss

import (
	"slices"

	"keymill/internal/crf"
	"keymill/internal/crf/index"
	"keymill/internal/crf/kernel"
)

type vec = kernel.Vec

// leastScale is the smallest scale factor at which float32 is trusted. What
// underflows is below 1e-34, and two scale factors can magnify it.
const leastScale = 1e-12

// lattice is one thread's workspace for forward-backward over a batch. Scores
// are exponentiated once and each step is rescaled to sum to 1, so the inner
// loops hold no logarithm. Its arrays are [step][label][lane].
type lattice struct {
	layout *Layout
	// width is the number of labels, padded as the kernels need.
	labels, width int
	// rowWidth is the number of weights in a unigram row.
	rowWidth int

	weights []float32
	edges   transitions // nil if the model has no bigram row
	sums    *part
	totals  Totals
	// unspilled bounds the additions to any frequent row's 32-bit sums since the last spill.
	unspilled int

	batch, next *batch
	// paths sums over all labellings, and allowed over those of a partly labelled batch.
	paths
	allowed          paths
	beta, ones, mask []vec
	// extreme marks the lanes whose scores are too far apart for float32.
	extreme [lanes]bool

	// terms is scratch space, and unitFactors is as many ones.
	terms       []vec
	unitFactors []float32

	// spare holds a chunk that was read from disk.
	spare chunk

	fixed   fixedEdges
	varying varyingEdges
}

// paths is the arrays of one run of forward-backward.
type paths struct {
	// potentials holds exp(state score). The backward pass replaces it with
	// ahead, which is potential × beta.
	potentials, alpha, marginals []vec
	loss                         [lanes]runningLoss
}

func (p *paths) reset(size int) {
	if size > len(p.alpha) {
		p.potentials, p.alpha, p.marginals = make([]vec, size), make([]vec, size), make([]vec, size)
	}
	for lane := range p.loss {
		p.loss[lane] = runningLoss{product: 1}
	}
}

func newLattice(layout *Layout) *lattice {
	l := &lattice{layout: layout, labels: layout.Labels, width: kernel.Pad(layout.Labels)}
	if l.rowWidth = layout.sections[index.RareUnigrams].width; l.rowWidth == 1 {
		l.width = 2
	}
	l.beta, l.ones = make([]vec, l.labels), slices.Repeat([]vec{{1, 1, 1, 1, 1, 1, 1, 1}}, l.labels)
	l.terms, l.mask = make([]vec, max(l.width, layout.Dense)), make([]vec, l.labels)
	l.unitFactors = slices.Repeat([]float32{1}, len(l.terms))
	l.fixed.lattice, l.varying.lattice = l, l
	return l
}

func (l *lattice) begin(weights []float32, fixed *fixedTransitions, sums *part) {
	l.weights, l.sums, l.totals, l.edges = weights, sums, Totals{}, nil
	if fixed != nil {
		l.fixed.begin(fixed)
		l.edges = &l.fixed
	} else if l.layout.Varying {
		l.edges = &l.varying
	}
}

func (l *lattice) finish() Totals {
	if l.edges == &l.fixed {
		l.fixed.finish()
	}
	l.spill()
	clear(l.sums.wide[:l.layout.blank])
	return l.totals
}

// at returns one step's part of an array.
func (l *lattice) at(array []vec, t int) []vec { return array[t*l.width:][:l.labels] }

// scored returns the part of a step that unigram rows map to.
func (l *lattice) scored(array []vec, t int) []vec {
	if l.labels == 2 {
		return array[2*t+1:][:1]
	}
	return array[t*l.width:][:l.width]
}

// nextUnigrams returns the unigram rows of the step after t, for prefetching.
func (l *lattice) nextUnigrams(t int) kernel.Rows {
	if t+1 < len(l.batch.steps) {
		return l.batch.unigramsAt(t + 1)
	}
	return l.next.unigramsAt(0)
}

// add evaluates one batch. The next one is only prefetched.
func (l *lattice) add(b, next *batch) {
	marginals := l.infer(b, next)
	if l.edges != nil {
		l.redoExtremeLanes()
		l.addEdgeGradient()
	}
	wrong := l.addStateGradient(marginals)
	for lane, length := range b.lengths {
		if length == 0 || l.extreme[lane] {
			continue
		}
		loss := l.loss[lane].value()
		if b.partial != nil {
			loss -= l.allowed.loss[lane].value()
		}
		l.totals.addSequence(length, wrong[lane], loss)
	}
}

// infer runs forward-backward over a batch.
func (l *lattice) infer(b, next *batch) (marginals []vec) {
	l.batch, l.next, l.extreme = b, next, [lanes]bool{}
	l.reset(len(b.steps) * l.width)
	if b.partial != nil {
		l.allowed.reset(len(b.steps) * l.width)
	}
	for t := range b.steps {
		kernel.Prefetch(l.weights, l.rowWidth, l.nextUnigrams(t))
		l.score(t)
		if b.partial != nil {
			copy(l.at(l.allowed.potentials, t), l.at(l.potentials, t))
		}
		l.exponentiate(t)
		l.forward(t)
	}
	if l.edges != nil {
		l.backward()
	}
	if b.partial != nil {
		l.inferAllowed()
	}
	return l.stateMarginals(&l.paths)
}

// stateMarginals returns each label's probability. Without transitions that is alpha.
func (l *lattice) stateMarginals(p *paths) []vec {
	if l.edges == nil {
		return p.alpha
	}
	return p.marginals
}

// score sets the potentials to the state scores.
func (l *lattice) score(t int) {
	l.at(l.potentials, t)[0] = vec{} // with two labels, the first scores zero
	kernel.Gather(l.scored(l.potentials, t), l.weights, l.batch.unigramsAt(t))
	if l.batch.hasValues() {
		l.addValuedScores(t)
	}
}

// exponentiate sets the potentials to exp(score - top score), and to zero in lanes
// that have ended, which zeroes all that follows from them.
func (l *lattice) exponentiate(t int) {
	step, potentials := &l.batch.steps[t], l.at(l.potentials, t)
	var top vec
	for lane, label := range step.gold[:step.active] {
		l.loss[lane].sum -= float64(potentials[label][lane])
	}
	kernel.Exp(potentials, &top)
	for lane, score := range top[:step.active] {
		l.loss[lane].sum += float64(score)
	}
	if step.active < lanes {
		var mask vec
		copy(mask[:step.active], l.ones[0][:])
		kernel.Product(potentials, potentials, l.ones, &mask)
	}
}

// forward computes alpha[t][j] = potential[t][j] * Σi alpha[t-1][i] * transition[i][j].
func (l *lattice) forward(t int) {
	var scale vec
	alpha, incoming := l.at(l.alpha, t), l.ones
	if t > 0 && l.edges != nil {
		l.edges.forward(alpha, l.at(l.alpha, t-1), t)
		incoming = alpha
	}
	kernel.Normalize(alpha, incoming, l.at(l.potentials, t), &scale)
	for lane, s := range scale[:l.batch.steps[t].active] {
		l.loss[lane].addLog(s)
	}
	l.checkScale(&scale, t)
}

// backward computes beta[t][i] = Σj transition[i][j] * ahead[t+1][j], where ahead
// is potential * beta, and the marginals alpha * beta. It leaves ahead so scaled
// that alpha[t-1][i] * transition[i][j] * ahead[t][j] is the marginal of a pair.
func (l *lattice) backward() {
	var scale vec
	last, started := len(l.batch.steps)-1, uint16(0)
	clear(l.beta)
	for t := last; t >= 0; t-- {
		if t < last {
			l.edges.backward(l.beta, l.at(l.potentials, t+1), t+1)
		}
		for ; started < l.batch.steps[t].active; started++ {
			for i := range l.beta {
				l.beta[i][started] = 1
			}
		}
		kernel.Normalize(l.at(l.marginals, t), l.at(l.alpha, t), l.beta, &scale)
		l.checkScale(&scale, t)
		if t < last {
			kernel.Divide(l.at(l.potentials, t+1), &scale)
		}
		if t > 0 {
			// This scale needs no check: it is at least the product of the
			// two that were checked at this step.
			kernel.Normalize(l.at(l.potentials, t), l.at(l.potentials, t), l.beta, &scale)
		}
	}
}

// checkScale marks the lanes whose scale is too small for float32.
func (l *lattice) checkScale(scale *vec, t int) {
	for lane, s := range scale[:l.batch.steps[t].active] {
		if s < leastScale {
			l.extreme[lane] = true
		}
	}
}

// redoExtremeLanes evaluates those lanes in logarithms, and zeroes them here.
func (l *lattice) redoExtremeLanes() {
	for lane, extreme := range l.extreme {
		if extreme {
			l.addInLogarithms(lane)
			l.clearLane(lane, len(l.batch.steps)*l.width)
			if l.batch.partial != nil {
				l.allowed.clearLane(lane, len(l.batch.steps)*l.width)
			}
		}
	}
}

func (p *paths) clearLane(lane, size int) {
	for i := range size {
		p.marginals[i][lane], p.potentials[i][lane] = 0, 0
	}
}

// addEdgeGradient adds marginal minus gold for every pair of labels in the batch.
func (l *lattice) addEdgeGradient() {
	l.edges.addGradient()
	if l.batch.partial != nil {
		l.swapPaths()
		l.edges.addGradient()
		l.swapPaths()
	}
}

// hasGold reports whether the gold labels are subtracted from a lane's marginals. They are not in a
// partly labelled batch, or in a lane that was redone in logarithms.
func (l *lattice) hasGold(lane int) bool { return l.batch.partial == nil && !l.extreme[lane] }

// subtractGold turns a step's marginals into the gradient of its scores.
func (l *lattice) subtractGold(marginals []vec, t int) {
	if l.batch.partial != nil {
		kernel.Add(marginals, l.at(l.stateMarginals(&l.allowed), t))
		return
	}
	step := &l.batch.steps[t]
	for lane, label := range step.gold[:step.active] {
		if !l.extreme[lane] {
			marginals[label][lane]--
		}
	}
}

// isWrong reports whether a lane's token may not have a label.
func (b *batch) isWrong(t, lane int, label uint16) bool {
	return label != b.steps[t].gold[lane] && (b.partial == nil || !slices.Contains(b.partial.allowed(t, lane), label))
}

// addStateGradient adds marginal minus gold to each token's unigram rows, and
// counts each lane's wrong tokens.
func (l *lattice) addStateGradient(marginals []vec) (wrong [lanes]int) {
	var best [lanes]int32
	for t := range l.batch.steps {
		step, p := &l.batch.steps[t], l.at(marginals, t)
		kernel.Prefetch(l.sums.narrow, l.rowWidth, l.nextUnigrams(t))
		kernel.ArgMax(p, &best)
		for lane, label := range best[:step.active] {
			if uint16(label) != step.gold[lane] && l.batch.isWrong(t, lane, uint16(label)) { // the first test spares most calls
				wrong[lane]++
			}
		}
		l.subtractGold(p, t)
		l.scatter(l.scored(marginals, t), l.batch.unigramsAt(t))
		if l.batch.hasValues() {
			l.addValuedGradient(l.scored(marginals, t), t)
		}
	}
	l.addDenseGradient(marginals)
	return wrong
}

// safeAdditions is how many additions a narrow sum can take.
const safeAdditions = index.Frequent - 1

// scatter adds to rows.
func (l *lattice) scatter(src []vec, rows kernel.Rows) {
	for from := 0; from < rows.Len(); from += safeAdditions / lanes {
		some := rows.Slice(from, min(from+safeAdditions/lanes, rows.Len()))
		l.reserve(lanes * min(some.Len(), l.layout.Repeats))
		kernel.Scatter(l.sums.narrow, src, some)
	}
}

// reserve makes room for a number of additions to any row, by moving the frequent rows'
// sums into 64 bits. A rare row is not added to often enough to overflow.
func (l *lattice) reserve(additions int) {
	if l.unspilled+additions > safeAdditions {
		l.spill()
	}
	l.unspilled += additions
}

func (l *lattice) spill() {
	kernel.Spill(l.sums.wide, l.sums.narrow)
	l.unspilled = 0
}

// runningLoss is sum + crf.Log(product). It takes a logarithm only when the product
// nears the end of its range.
type runningLoss struct{ sum, product float64 }

func (r *runningLoss) addLog(x float32) {
	if r.product *= float64(x); r.product < 1e-200 || r.product > 1e200 {
		r.sum, r.product = r.value(), 1
	}
}

func (r *runningLoss) value() float64 { return r.sum + crf.Log(r.product) }
