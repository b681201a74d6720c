package fit

import (
	"math"
	"math/rand/v2"
	"testing"

	"keymill/internal/crf"
	"keymill/internal/crf/kernel"
)

func TestChainAgreesWithTheLatticeOrDeclines(t *testing.T) {
	r, declined := rand.New(rand.NewPCG(1, 1)), 0
	for trial := range 300 {
		n, tokens, size := 2+r.IntN(12), 1+r.IntN(9), []float32{1, 10, 100}[trial%3]
		lattice, transitions := crf.NewLattice(n), make([]float32, n*kernel.Pad(n))
		for pair := range n * n {
			transitions[pair/n*kernel.Pad(n)+pair%n] = size * (2*r.Float32() - 1)
		}
		lattice.SetTransitions(func(int) []float32 { return transitions }, false)
		lattice.Reset(tokens)
		for i := range tokens * n {
			lattice.States(i / n)[i%n] = size * (2*r.Float32() - 1)
		}
		c, worst := newChain(n), 0.0
		logZ, ok := c.forward(lattice, transitions)
		ok = ok && c.backward(func(token int, marginals []float32) {
			for label, p := range marginals {
				worst = max(worst, math.Abs(float64(p)-lattice.Marginal(token, label)))
			}
		}, func(previous int, expected []float32) {
			for label, count := range expected {
				want := 0.0
				for token := range tokens - 1 {
					want += lattice.SpanProbability(token, []int{previous, label})
				}
				worst = max(worst, math.Abs(float64(count)-want))
			}
		})
		if !ok && size > 10 {
			declined++
		} else if !ok || !(worst < 1e-4) || math.Abs(logZ-lattice.LogPartition()) > 1e-4 {
			t.Fatalf("trial %d: ok %v, marginals off by %g, log Z %g for %g", trial, ok, worst, logZ, lattice.LogPartition())
		}
	}
	if declined == 0 {
		t.Error("no scores were large enough to be declined")
	}
}
