package optimize

import (
	"math"

	"keymill/internal/support/parallel"
)

const (
	// blockSize elements of each vector in a pass fit the first-level cache.
	blockSize = 1024
	// spanSize elements go to a thread at a time.
	spanSize = 16 * blockSize
)

// block is the same range of every vector.
type block struct {
	from                              int
	x, trial, gradient, l1, l2, scale []float32
	// allPairs holds the block's part of each slot in turn, so that the whole
	// history is one stream through memory.
	allPairs []uint32
	// a, b and slopes are scratch.
	a, b, slopes []float32
	// two and three receive the kernels' sums.
	two   [2]lanes
	three [3]lanes
}

func (b *block) pairs(slot uint8) []uint32 { return b.allPairs[int(slot)*len(b.x):][:len(b.x)] }

// workspace is one thread's memory.
type workspace struct {
	a, b, slopes, zeros [blockSize]float32
	block               block
}

// products are the dot products of each slot with the newest y and with g.
type products struct {
	sy, yy, sg, yg [MaxMemory]float64
	gg             float64
}

type blockSums struct {
	products
	slope, penalty float64
}

func (s *blockSums) add(other *blockSums) {
	for i := range MaxMemory {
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
			penalty := func(all []float32) []float32 {
				if all == nil {
					return w.zeros[:to-from]
				}
				return all[from:to]
			}
			w.block = block{
				from, m.x[from:to], m.trial[from:to], m.gradient[from:to], penalty(m.L1), penalty(m.L2), m.Scale[from:to],
				m.pairs[m.Memory*from : m.Memory*to], w.a[:to-from], w.b[:to-from], w.slopes[:to-from], [2]lanes{}, [3]lanes{},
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

// slopes returns a block's gradient, or under L1 its pseudo-gradient. It overwrites b.b.
func (m *Minimizer) slopes(b *block) []float32 {
	if m.L1 == nil {
		return b.gradient
	}
	m.pseudo(b.slopes, b.b, b.x, b.gradient, b.l1, b.scale, &b.two[0])
	return b.slopes
}

// Norms returns the lengths of X and of the slopes there, where the square of
// variable i counts xWeights[i] times and that of its slope slopeWeights[i] times.
func (m *Minimizer) Norms(xWeights, slopeWeights []float32) (x, slopes float64) {
	all := m.pass(func(b *block, sums *blockSums) {
		xs, gs, xw, gw := b.x, m.slopes(b)[:len(b.x)], xWeights[b.from:][:len(b.x)], slopeWeights[b.from:][:len(b.x)]
		xx, gg := 0.0, 0.0
		for i, x := range xs {
			xx, gg = xx+float64(xw[i]*x*x), gg+float64(float64(gw[i])*float64(gs[i]*gs[i]))
		}
		sums.penalty, sums.gg = sums.penalty+xx, sums.gg+gg
	})
	return math.Sqrt(all.penalty), math.Sqrt(all.gg)
}

// propose sets the trial point. It returns the change in the objective that the
// gradient predicts, and the penalty there.
func (m *Minimizer) propose(next *move) (slope, penalty float64) {
	all := m.pass(func(b *block, sums *blockSums) {
		steps, changes, factor := b.a, b.b, next.factor
		clear(steps)
		if slopes := m.slopes(b); next.shrink > 0 {
			clear(changes)
			m.mix(b.pairs(next.slot), steps, changes, 1, 0)
			factor = next.shrink
		} else {
			copy(changes, slopes)
		}
		for slot := range uint8(m.Memory) {
			if next.steps[slot] != 0 || next.changes[slot] != 0 {
				m.mix(b.pairs(slot), steps, changes, next.steps[slot], next.changes[slot])
			}
		}
		if m.L1 != nil {
			m.advanceInOrthant(b.pairs(next.slot), b.trial, b.x, b.slopes, b.l1, b.l2, b.scale, steps, changes, factor, &b.two)
			sums.penalty += total(&b.two[1])
		} else {
			m.advance(b.pairs(next.slot), b.trial, b.x, b.gradient, b.l2, b.scale, steps, changes, factor, &b.two)
			sums.penalty += float64(total(&b.two[1]) / 2)
		}
		sums.slope += total(&b.two[0])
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
		if m.L1 != nil {
			m.acceptInOrthant(b, slots, sums)
			return
		}
		m.absorb(b.pairs(slot), b.gradient, b.a, b.x, b.l2, b.scale, &b.three)
		sums.sy[slot] += total(&b.three[0])
		sums.yy[slot] += total(&b.three[1])
		sums.gg += total(&b.three[2])
		m.addDots(b, slots, b.gradient, b.a, &sums.sg, &sums.yg)
	})
	if m.L1 == nil {
		// y is the new gradient less the old, so its products need no pass.
		for _, i := range h.slots() {
			all.sy[i], all.yy[i] = all.sg[i]-h.SG[i], all.yg[i]-h.YG[i]
		}
	}
	h.record(slot, &all.products)
}

// addDots adds each slot's s·v and y·scaled.
func (m *Minimizer) addDots(b *block, slots []uint8, v, scaled []float32, s, y *[MaxMemory]float64) {
	for _, slot := range slots {
		m.dots(b.pairs(slot), v, scaled, &b.two)
		s[slot] += total(&b.two[0])
		y[slot] += total(&b.two[1])
	}
}
