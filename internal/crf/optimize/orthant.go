package optimize

// This file is what OWL-QN (Andrew and Gao, 2007) changes in L-BFGS. Within one
// orthant the L1 penalty is linear, so a step stays in its orthant: a variable
// that would cross zero stops there.

// pseudo returns the slope, with the penalty, along which a variable can descend.
func pseudo(x, gradient, penalty float32) float32 {
	switch {
	case x > 0 || x == 0 && gradient < -penalty:
		return gradient + penalty
	case x < 0 || gradient > penalty:
		return gradient - penalty
	}
	return 0
}

func (b *block) pseudoGradient(dst []float32) {
	for i := range dst {
		dst[i] = pseudo(b.x[i], b.gradient[i], b.penalty[i])
	}
}

// advanceInOrthant is advance for the L1 penalty.
func (b *block) advanceInOrthant(pairs []uint32, steps, changes []float32, factor float32, sums *blockSums) {
	for i, x := range b.x {
		slope := pseudo(x, b.gradient[i], b.penalty[i])
		side := x
		if x == 0 {
			side = -slope
		}
		if side == 0 {
			b.trial[i], pairs[i] = 0, 0
			continue
		}
		next := x + float32(factor*(steps[i]+float32(b.scale[i]*changes[i])))
		if next > 0 != (side > 0) {
			next = 0
		}
		b.trial[i], pairs[i] = next, shorten(next-x)
		sums.slope += float64(slope * (next - x))
		sums.penalty += float64(b.penalty[i] * max(next, -next))
	}
}

// absorbInOrthant completes the last slot's pairs from the fresh gradient in b.a,
// and adds all products. A variable that stayed at zero is left out of y, so
// that the history learns the curvature among the variables that can move.
func (m *Minimizer) absorbInOrthant(b *block, slots []uint8, sums *blockSums) {
	pairs := b.pairs(slots[len(slots)-1])
	for i, fresh := range b.a {
		if pairs[i] != 0 || b.x[i] != 0 {
			pairs[i] |= shorten(fresh-b.gradient[i]) >> 16
		}
		y := changeOf(pairs[i])
		b.gradient[i], b.a[i], b.b[i] = fresh, y, b.scale[i]*y
	}
	m.addDots(b, slots, b.a, b.b, &sums.sy, &sums.yy)
	b.pseudoGradient(b.a)
	for i, g := range b.a {
		if b.b[i] = b.scale[i] * g; g != 0 {
			sums.gg += float64(b.b[i] * g)
		}
	}
	m.addDots(b, slots, b.a, b.b, &sums.sg, &sums.yg)
}
