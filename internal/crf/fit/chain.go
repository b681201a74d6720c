package fit

import (
	"slices"
	"unsafe"

	"keymill/internal/crf"
	"keymill/internal/crf/kernel"
)

// chain is forward-backward for one sequence whose transitions do not vary. Scores are
// exponentiated once and each step is rescaled, in float32. l2sgd is five times as fast with
// it as with the logarithms of crf.Lattice, which it still uses where scores would underflow.
type chain struct {
	labels, stride int
	// offsets[k] is where row k starts, in any of the arrays.
	offsets []uint32
	// powers holds the transition matrix and then each token's potentials. The backward
	// pass replaces a token's potentials with their product with beta.
	powers                     []kernel.Vec
	matrix, ahead              []float32
	transposed, alpha, scratch []float32
	scales                     []float32
}

func newChain(labels int) *chain {
	stride := kernel.Pad(labels)
	return &chain{labels: labels, stride: stride, transposed: make([]float32, labels*stride), scratch: make([]float32, stride)}
}

func (c *chain) row(array []float32, k int) []float32 { return array[k*c.stride:][:c.stride] }

// exponentiate fills the matrix and the potentials, and returns the logarithm of the
// factor that they leave out of every labelling.
func (c *chain) exponentiate(states *crf.Lattice, transitions []float32) (logFactor float64) {
	n, tokens := c.labels, states.Len()
	for len(c.offsets) < max(n, tokens) {
		c.offsets = append(c.offsets, uint32(len(c.offsets)*c.stride))
	}
	// Exp subtracts each lane's largest number. A last Vec of zeros makes that zero.
	c.powers = append(c.powers[:0], make([]kernel.Vec, (n+tokens)*c.stride/kernel.Lanes+1)...)
	all := unsafe.Slice(&c.powers[0][0], (n+tokens)*c.stride)
	c.matrix, c.ahead = all[:n*c.stride], all[n*c.stride:]
	lower := func(dst, scores []float32, top float32) {
		for i, score := range scores {
			dst[i] = score - top
		}
	}
	top := largest(transitions)
	lower(c.matrix, transitions, top)
	logFactor = float64(float64(top) * float64(tokens-1))
	for t := range tokens {
		top := largest(states.States(t)[:n])
		lower(c.row(c.ahead, t), states.States(t)[:n], top)
		logFactor += float64(top)
	}
	kernel.Exp(c.powers, new(kernel.Vec))
	for i := range n {
		for j, m := range c.row(c.matrix, i)[:n] {
			c.transposed[j*c.stride+i] = m
		}
	}
	return logFactor
}

// largest returns the maximum. It skips the NaN checks of slices.Max, for speed.
func largest(scores []float32) float32 {
	top := scores[0]
	for _, score := range scores {
		if score > top {
			top = score
		}
	}
	return top
}

// forward computes alpha[t][j] = potential[t][j] * Σi alpha[t-1][i] * matrix[i][j], with each
// step scaled to sum to 1. It returns the logarithm of the partition function, or false
// if float32 cannot be trusted with these scores.
func (c *chain) forward(states *crf.Lattice, transitions []float32) (logZ float64, ok bool) {
	const leastScale = 1e-12
	logZ, n, tokens := c.exponentiate(states, transitions), c.labels, states.Len()
	c.alpha, c.scales = slices.Grow(c.alpha[:0], tokens*c.stride)[:tokens*c.stride], c.scales[:0]
	for t := range tokens {
		alpha, scale := c.row(c.alpha, t), float32(0)
		if t > 0 {
			kernel.SumScaledRows(alpha, c.matrix, c.offsets[:n], c.row(c.alpha, t-1)[:n])
		}
		for j, potential := range c.row(c.ahead, t)[:n] {
			if t > 0 {
				potential *= alpha[j]
			}
			alpha[j], scale = potential, scale+float32(potential)
		}
		if !(scale > leastScale) {
			return 0, false
		}
		multiply(alpha[:n], 1/float64(scale))
		c.scales, logZ = append(c.scales, scale), logZ+crf.Log(float64(scale))
	}
	return logZ, true
}

// backward visits each token's marginals, from the last token to the first. Then it visits
// each label with how often every label is expected to follow it. It returns false if
// float32 could not be trusted, and then what it has visited is of no use.
func (c *chain) backward(token, pairs func(i int, expected []float32)) bool {
	const largestBeta = 1e12
	n, tokens, beta := c.labels, len(c.scales), c.scratch
	for j := range n {
		beta[j] = 1
	}
	for t := tokens - 1; t >= 0; t-- {
		if t < tokens-1 {
			kernel.SumScaledRows(beta, c.transposed, c.offsets[:n], c.row(c.ahead, t+1)[:n])
		}
		ahead, alpha, inverse := c.row(c.ahead, t), c.row(c.alpha, t), 1/c.scales[t]
		for j, b := range beta[:n] {
			if !(b < largestBeta) {
				return false
			}
			ahead[j], beta[j] = ahead[j]*b*inverse, alpha[j]*b
		}
		token(t, beta[:n])
	}
	for i := 0; i < n && tokens > 1; i++ {
		alphas := c.scales[:tokens-1] // the scales are no longer needed
		for t := range alphas {
			alphas[t] = c.alpha[t*c.stride+i]
		}
		kernel.SumScaledRows(c.scratch, c.ahead[c.stride:], c.offsets[:tokens-1], alphas)
		for j, m := range c.row(c.matrix, i) {
			c.scratch[j] *= m
		}
		pairs(i, c.scratch[:n])
	}
	return true
}
