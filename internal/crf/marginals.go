package crf

import "slices"

// sums holds the forward and backward sums, as logarithms at [token*labels + label].
// alpha covers the tokens up to and including its own, and beta those after it.
type sums struct {
	summed      bool
	alpha, beta []float64
	logZ        float64

	forward, backward logMatrix
	scratch           []float64
}

// Marginal returns the probability that a token has a label.
func (l *Lattice) Marginal(token, label int) float64 {
	l.sumPaths()
	at := token*l.labels + label
	return probability(l.alpha[at] + l.beta[at] - l.logZ)
}

// SpanProbability returns the probability that the tokens from start on have
// these labels, whatever the other tokens have.
func (l *Lattice) SpanProbability(start int, labels []int) float64 {
	if len(labels) == 0 {
		return 1
	}
	l.sumPaths()
	last := len(labels) - 1
	before := l.alpha[start*l.labels+labels[0]] - float64(l.States(start)[labels[0]])
	after := l.beta[(start+last)*l.labels+labels[last]]
	return probability(before + l.Score(start, labels) + after - l.logZ)
}

// LogPartition returns the logarithm of the sum, over all labellings, of exp(Score).
func (l *Lattice) LogPartition() float64 {
	l.sumPaths()
	return l.logZ
}

func probability(logarithm float64) float64 { return exp(min(logarithm, 0)) }

// sumPaths computes, once a sequence,
//
//	alpha[t][j] = states[t][j] + log Σi exp(alpha[t-1][i] + transitions[i][j])
//	beta[t-1][i] = log Σj exp(transitions[i][j] + states[t][j] + beta[t][j])
func (l *Lattice) sumPaths() {
	if l.summed {
		return
	}
	l.summed = true
	n := l.labels
	l.alpha, l.beta, l.scratch = resize(l.alpha, l.tokens*n), resize(l.beta, l.tokens*n), resize(l.scratch, n)

	clear(l.alpha[:n])
	for token := range l.tokens {
		alpha := l.alpha[token*n:][:n]
		if token > 0 {
			if l.varying || !l.forward.ready {
				l.forward.set(l.transitionsInto(token), n, 1, l.stride)
			}
			l.forward.multiply(alpha, l.alpha[(token-1)*n:][:n])
		}
		for j, w := range l.States(token)[:n] {
			alpha[j] += float64(w)
		}
	}
	l.logZ = logSumExp(l.alpha[(l.tokens-1)*n:])

	clear(l.beta[(l.tokens-1)*n:])
	for token := l.tokens - 1; token > 0; token-- {
		if l.varying || !l.backward.ready {
			l.backward.set(l.transitionsInto(token), n, l.stride, 1)
		}
		for j, w := range l.States(token)[:n] {
			l.scratch[j] = l.beta[token*n+j] + float64(w)
		}
		l.backward.multiply(l.beta[(token-1)*n:][:n], l.scratch)
	}
}

// logMatrix multiplies vectors by a square matrix when both are logarithms,
// with no exponential in the inner loop.
type logMatrix struct {
	ready bool
	logs  []float64
	// exps is exp(logs - top), where top is the largest of logs.
	exps    []float64
	top     float64
	scratch []float64
}

// set copies element [i][j] from weights[i*rowStep + j*columnStep].
func (m *logMatrix) set(weights []float32, n, rowStep, columnStep int) {
	m.logs, m.exps, m.scratch = resize(m.logs, n*n), resize(m.exps, n*n), resize(m.scratch, 2*n)
	for i := range n {
		for j := range n {
			m.logs[i*n+j] = float64(weights[i*rowStep+j*columnStep])
		}
	}
	m.ready, m.top = true, slices.Max(m.logs)
	for k, w := range m.logs {
		m.exps[k] = exp(w - m.top)
	}
}

// multiply sets dst[i] = log Σj exp(logs[i][j] + v[j]).
func (m *logMatrix) multiply(dst, v []float64) {
	n, top := len(v), slices.Max(v)
	exps, terms := m.scratch[:n], m.scratch[n:]
	for j, x := range v {
		exps[j] = exp(x - top)
	}
	for i := range dst {
		sum := 0.0
		for j, e := range m.exps[i*n:][:n] {
			sum += float64(e * exps[j])
		}
		if sum > 1e-200 {
			dst[i] = Log(sum) + top + m.top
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
		sum += exp(x - top)
	}
	return top + Log(sum)
}
