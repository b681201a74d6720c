package optimize

import "keymill/internal/support/parallel"

const (
	// blockSize elements of each vector in a pass fit the first-level cache.
	blockSize = 1024
	// spanSize elements go to a thread at a time.
	spanSize = 16 * blockSize
)

// block is the same range of every vector.
type block struct {
	from                               int
	x, trial, gradient, penalty, scale []float32
	// allPairs holds the block's part of each slot in turn, so that the whole
	// history is one stream through memory.
	allPairs []uint32
	// a and b are scratch.
	a, b  []float32
	two   *[2]lanes
	three *[3]lanes
}

func (b *block) pairs(slot uint8) []uint32 { return b.allPairs[int(slot)*len(b.x):][:len(b.x)] }

type workspace struct {
	a, b  [blockSize]float32
	two   [2]lanes
	three [3]lanes
	block block
}

// products are the dot products of each slot with the newest y and with g.
type products struct {
	sy, yy, sg, yg [memory]float64
	gg             float64
}

type blockSums struct {
	products
	slope, penalty float64
}

func (s *blockSums) add(other *blockSums) {
	for i := range memory {
		s.sy[i] += other.sy[i]
		s.yy[i] += other.yy[i]
		s.sg[i] += other.sg[i]
		s.yg[i] += other.yg[i]
	}
	s.gg += other.gg
	s.slope += other.slope
	s.penalty += other.penalty
}

// pass visits every block, and returns the total of what the visits add to sums.
func (m *Minimizer) pass(visit func(b *block, sums *blockSums)) blockSums {
	parallel.For(len(m.workspaces), len(m.blockSums), func(thread, span int) {
		w, sums := &m.workspaces[thread], &m.blockSums[span]
		*sums = blockSums{}
		for from := span * spanSize; from < min((span+1)*spanSize, len(m.x)); from += blockSize {
			to := min(from+blockSize, len(m.x))
			w.block = block{
				from, m.x[from:to], m.trial[from:to], m.gradient[from:to], m.Penalty[from:to], m.Scale[from:to],
				m.pairs[memory*from : memory*to], w.a[:to-from], w.b[:to-from], &w.two, &w.three,
			}
			visit(&w.block, sums)
		}
	})
	var all blockSums
	for i := range m.blockSums {
		all.add(&m.blockSums[i])
	}
	return all
}

// propose sets the trial point. It returns the change in the objective that the
// gradient predicts, and the penalty there.
func (m *Minimizer) propose(next *move) (slope, penalty float64) {
	all := m.pass(func(b *block, sums *blockSums) {
		steps, changes, factor := b.a, b.b, next.factor
		clear(steps)
		switch {
		case next.shrink > 0:
			clear(changes)
			m.mix(b.pairs(next.slot), steps, changes, 1, 0)
			factor = next.shrink
		case m.L1:
			b.pseudoGradient(changes)
		default:
			copy(changes, b.gradient)
		}
		for slot := range uint8(memory) {
			if next.steps[slot] != 0 || next.changes[slot] != 0 {
				m.mix(b.pairs(slot), steps, changes, next.steps[slot], next.changes[slot])
			}
		}
		if m.L1 {
			b.advanceInOrthant(b.pairs(next.slot), steps, changes, factor, sums)
			return
		}
		m.advance(b.pairs(next.slot), b.trial, b.x, b.gradient, b.penalty, b.scale, steps, changes, factor, b.two)
		sums.slope += total(&b.two[0])
		sums.penalty += float64(total(&b.two[1]) / 2)
	})
	return all.slope, all.penalty
}

// accept moves to the trial point, whose step is in slot, and reads its gradient.
func (m *Minimizer) accept(slot uint8, value float64) {
	m.x, m.trial, m.value = m.trial, m.x, value
	h := &m.history
	h.drop(slot)
	slots := append(h.Order[:h.Len:h.Len], slot)
	all := m.pass(func(b *block, sums *blockSums) {
		m.Function.Gradient(b.a, b.from)
		if m.L1 {
			m.absorbInOrthant(b, slots, sums)
			return
		}
		m.absorb(b.pairs(slot), b.gradient, b.a, b.x, b.penalty, b.scale, b.three)
		sums.sy[slot] += total(&b.three[0])
		sums.yy[slot] += total(&b.three[1])
		sums.gg += total(&b.three[2])
		m.addDots(b, slots, b.gradient, b.a, &sums.sg, &sums.yg)
	})
	if !m.L1 {
		// y is the new gradient less the old, so its products need no pass.
		for _, i := range h.slots() {
			all.sy[i], all.yy[i] = all.sg[i]-h.SG[i], all.yg[i]-h.YG[i]
		}
	}
	h.record(slot, &all.products)
}

// addDots adds each slot's s·v and y·scaled.
func (m *Minimizer) addDots(b *block, slots []uint8, v, scaled []float32, s, y *[memory]float64) {
	for _, slot := range slots {
		m.dots(b.pairs(slot), v, scaled, b.two)
		s[slot] += total(&b.two[0])
		y[slot] += total(&b.two[1])
	}
}
