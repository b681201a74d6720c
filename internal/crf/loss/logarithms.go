package loss

import (
	"math"
	"slices"

	"keymill/internal/crf"
	"keymill/internal/crf/kernel"
)

// logLane evaluates one lane with the tagger's lattice, which works in float64 logarithms.
// It is right for weights so large that the scaled lattice would underflow.
type logLane struct {
	*lattice
	lane int
	logs *crf.Lattice
	// allowedOnly sums over the allowed labellings alone, and negates the gradient.
	allowedOnly bool
}

// addInLogarithms evaluates one sequence of the batch.
func (l *lattice) addInLogarithms(lane int) {
	s, matrix := logLane{lattice: l, lane: lane, logs: crf.NewLattice(l.labels)}, make([]float32, l.labels*kernel.Pad(l.labels))
	s.logs.SetTransitions(func(t int) []float32 {
		clear(matrix)
		for _, offset := range s.bigrams(t) {
			crf.AddPairs(matrix, l.weights[offset:], l.labels)
		}
		return matrix
	}, l.layout.Varying)
	wrong, loss := s.add()
	if l.batch.partial != nil {
		s.allowedOnly = true
		_, allowedLoss := s.add()
		loss -= allowedLoss
	}
	l.totals.addSequence(l.batch.lengths[lane], wrong, loss)
}

// add adds the gradient of the gold labelling's loss, and returns that loss.
func (s *logLane) add() (wrong int, loss float64) {
	n, gold := s.labels, make([]int, s.batch.lengths[s.lane])
	s.logs.Reset(len(gold))
	for t := range gold {
		gold[t] = int(s.batch.steps[t].gold[s.lane])
		s.score(t)
	}
	labels, pairs := make([]float64, n), make([]float64, n*n)
	for t := range gold {
		if t > 0 {
			clear(pairs)
			for pair := range pairs {
				if labels[pair/n] > 0 {
					pairs[pair] = s.logs.SpanProbability(t-1, []int{pair / n, pair % n})
				}
			}
			gradient := s.gradient(pairs, s.goldPair(t, s.lane))
			for _, offset := range s.bigrams(t) {
				for pair := range pairs {
					s.sums.add(int(offset)+pair, gradient(pair, 1))
				}
			}
		}
		for label := range labels {
			labels[label] = s.logs.Marginal(t, label)
		}
		if s.batch.isWrong(t, s.lane, uint16(slices.Index(labels, slices.Max(labels)))) {
			wrong++
		}
		gradient := s.gradient(labels, gold[t])
		s.eachWeight(t, func(offset, label int, value float32) { s.sums.add(offset, gradient(label, value)) })
	}
	return wrong, s.logs.LogPartition() - s.logs.Score(0, gold)
}

func (s *logLane) score(t int) {
	states := s.logs.States(t)
	clear(states)
	s.eachWeight(t, func(offset, label int, value float32) { states[label] += float32(s.weights[offset] * value) })
	for label := range s.labels {
		if s.allowedOnly && s.batch.isWrong(t, s.lane, uint16(label)) {
			states[label] = float32(math.Inf(-1))
		}
	}
}

// gradient returns what gives marginal minus gold, times a value, in fixed point. It scales the
// marginals to sum to 1, which with huge weights even float64 does not ensure.
func (s *logLane) gradient(marginals []float64, gold int) func(i int, value float32) int64 {
	sum := 0.0
	for _, p := range marginals {
		sum += p
	}
	return func(i int, value float32) int64 {
		if sum == 0 {
			return 0
		}
		p := float32(marginals[i] / sum)
		if i == gold {
			p--
		}
		if s.allowedOnly {
			p = -p
		}
		return int64(kernel.Fix(p * value))
	}
}

func (s *logLane) bigrams(t int) []uint32 {
	if s.layout.Varying {
		return s.batch.bigramsAt(t).Lane(s.lane)
	}
	return []uint32{uint32(s.fixed.offset)}
}

// eachWeight visits the weights that score the labels of a token.
func (s *logLane) eachWeight(t int, visit func(offset, label int, value float32)) {
	visitRow := func(offset int, value float32) {
		for j := range s.rowWidth {
			visit(offset+j, s.labels-s.rowWidth+j, value)
		}
	}
	for _, offset := range s.batch.unigramsAt(t).Lane(s.lane) {
		visitRow(int(offset), 1)
	}
	rows, values := s.batch.valuedAt(t)
	for k, offset := range rows.Lane(s.lane) {
		visitRow(int(offset), values[k][s.lane])
	}
	for d := range s.layout.Dense {
		offset, _ := s.layout.Place(d)
		visitRow(offset, s.batch.matrix[t*s.layout.Dense+d][s.lane])
	}
	for _, single := range s.batch.singlesAt(t) {
		if int(single.Lane) == s.lane {
			visit(int(single.Offset), int(single.Label), single.Value)
		}
	}
}
