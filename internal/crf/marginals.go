package crf

import (
	"math"
	"slices"
)

// lattice holds the forward and backward sums, as logarithms at [token*labels + label].
// alpha covers the tokens up to and including its own, and beta those after it.
type lattice struct {
	summed      bool
	alpha, beta []float64
	logZ        float64

	forward, backward logMatrix
	scratch           []float64
}

// Marginal returns the probability that a token has a label.
func (t *Tagger) Marginal(token, label int) float64 {
	t.sumPaths()
	at := token*t.labels + label
	return probability(t.alpha[at] + t.beta[at] - t.logZ)
}

// SpanProbability returns the probability that the tokens from start on have
// these labels, whatever the other tokens have.
func (t *Tagger) SpanProbability(start int, labels []int) float64 {
	if len(labels) == 0 {
		return 1
	}
	t.sumPaths()
	last := len(labels) - 1
	before := t.alpha[start*t.labels+labels[0]] - float64(t.row(t.states, start)[labels[0]])
	after := t.beta[(start+last)*t.labels+labels[last]]
	return probability(before + t.score(start, labels) + after - t.logZ)
}

func probability(logarithm float64) float64 { return math.Exp(min(logarithm, 0)) }

// sumPaths computes, once a sequence,
//
//	alpha[t][j] = states[t][j] + log Σi exp(alpha[t-1][i] + transitions[i][j])
//	beta[t-1][i] = log Σj exp(transitions[i][j] + states[t][j] + beta[t][j])
func (t *Tagger) sumPaths() {
	if t.summed {
		return
	}
	t.summed = true
	n := t.labels
	t.alpha, t.beta, t.scratch = resize(t.alpha, t.tokens*n), resize(t.beta, t.tokens*n), resize(t.scratch, n)
	varying := len(t.bigrams) > 0

	clear(t.alpha[:n])
	for token := range t.tokens {
		alpha := t.alpha[token*n:][:n]
		if token > 0 {
			if varying || t.forward.logs == nil {
				t.forward.set(t.transitionsInto(token), n, 1, t.stride)
			}
			t.forward.multiply(alpha, t.alpha[(token-1)*n:][:n])
		}
		for j, w := range t.row(t.states, token)[:n] {
			alpha[j] += float64(w)
		}
	}
	t.logZ = logSumExp(t.alpha[(t.tokens-1)*n:])

	clear(t.beta[(t.tokens-1)*n:])
	for token := t.tokens - 1; token > 0; token-- {
		if varying || t.backward.logs == nil {
			t.backward.set(t.transitionsInto(token), n, t.stride, 1)
		}
		for j, w := range t.row(t.states, token)[:n] {
			t.scratch[j] = t.beta[token*n+j] + float64(w)
		}
		t.backward.multiply(t.beta[(token-1)*n:][:n], t.scratch)
	}
}

// logMatrix multiplies vectors by a square matrix when both are logarithms,
// with no exponential in the inner loop.
type logMatrix struct {
	logs []float64
	// exps is exp(logs - top), where top is the largest of logs.
	exps    []float64
	top     float64
	scratch []float64
}

// set makes element [i][j] weights[i*rowStep + j*columnStep].
func (m *logMatrix) set(weights []float32, n, rowStep, columnStep int) {
	m.logs, m.exps, m.scratch = resize(m.logs, n*n), resize(m.exps, n*n), resize(m.scratch, 2*n)
	for i := range n {
		for j := range n {
			m.logs[i*n+j] = float64(weights[i*rowStep+j*columnStep])
		}
	}
	m.top = slices.Max(m.logs)
	for k, w := range m.logs {
		m.exps[k] = math.Exp(w - m.top)
	}
}

// multiply sets dst[i] = log Σj exp(logs[i][j] + v[j]).
func (m *logMatrix) multiply(dst, v []float64) {
	n, top := len(v), slices.Max(v)
	exps, terms := m.scratch[:n], m.scratch[n:]
	for j, x := range v {
		exps[j] = math.Exp(x - top)
	}
	for i := range dst {
		sum := 0.0
		for j, e := range m.exps[i*n:][:n] {
			sum += float64(e * exps[j])
		}
		if sum > 1e-200 {
			dst[i] = math.Log(sum) + top + m.top
			continue
		}
		// Very large weights made the products underflow.
		for j, w := range m.logs[i*n:][:n] {
			terms[j] = w + v[j]
		}
		dst[i] = logSumExp(terms)
	}
}

func logSumExp(v []float64) float64 {
	top, sum := slices.Max(v), 0.0
	for _, x := range v {
		sum += math.Exp(x - top)
	}
	return top + math.Log(sum)
}
