package fit

import (
	"context"
	"math"
)

const (
	// Labels less probable than negligible are left out of a step. That is most of them.
	negligible = 1e-5
	// calibrationTokens is the size of the sample on which the first rate is chosen.
	calibrationTokens = 10_000
)

// sgd minimises the negative log-likelihood plus |w|²/2C, as CRF-L2 does, with
// Bottou's schedule: step t has the rate r/(1 + rλt), where λ = 1/(C × sequences)
// is one sequence's share of the penalty.
type sgd struct {
	*learner
	settling
	lambda, firstRate float64
	// objective is that of the last pass.
	objective float64

	// chain, if not nil, computes marginals faster than the lattice, but fails on extreme
	// scores. chained says whether it worked for the current sequence.
	chain   *chain
	chained bool

	likely, likelyBefore []int
}

func newSGD(l *learner) *sgd {
	return &sgd{learner: l, lambda: 1 / (l.Cost * float64(len(l.sequences)))}
}

func (s *sgd) state() []any { return []any{s.weights, &s.firstRate, &s.objective, &s.settling} }

func (s *sgd) step(ctx context.Context, number int) (Iteration, bool, error) {
	s.shuffle(number)
	if number == 0 {
		s.firstRate = s.calibrate(ctx)
	}
	it, err := s.epoch(ctx, number, func(squaredNorm float64) float64 { return squaredNorm / (2 * s.Cost) })
	return it, err == nil && s.settled(it.Diff, s.Eta), err
}

// epoch takes a step for each sequence. Its objective sums the loss of each just
// before its step, and the penalty at the end.
func (s *sgd) epoch(ctx context.Context, number int, penalty func(squaredNorm float64) float64) (Iteration, error) {
	it := Iteration{Active: s.size, Diff: 1}
	steps := number * len(s.order)
	err := s.pass(ctx, s.order, &it, func(int, int) error {
		if it.Objective += s.loss(); !finite(it.Objective) {
			return errOverflow
		}
		it.Rate, steps = s.rateAt(s.firstRate, steps), steps+1
		s.descend(it.Rate)
		return nil
	})
	s.foldScale()
	if it.Objective += penalty(s.squaredNorm()); number > 0 {
		it.Diff = math.Abs(s.objective-it.Objective) / s.objective
	}
	s.objective = it.Objective
	return it, err
}

func (s *sgd) rateAt(first float64, steps int) float64 {
	return first / (1 + float64(first*s.lambda*float64(steps)))
}

// calibrate halves the rate for as long as that lowers the objective which one
// pass over a sample ends with. It leaves the weights as they were.
func (s *sgd) calibrate(ctx context.Context) float64 {
	size := 0
	for tokens := 0; size < len(s.order) && tokens < calibrationTokens; size++ {
		tokens += len(s.sequences[s.order[size]].gold)
	}
	sample := s.order[:size]
	try := func(rate float64) float64 {
		for _, i := range sample {
			s.lossOf(i)
			s.descend(rate)
		}
		objective := float64(s.squaredNorm() * s.lambda * float64(size) / 2)
		for _, i := range sample {
			objective += s.lossOf(i)
		}
		s.restart()
		return objective
	}
	rate := min(1, 0.5/s.lambda)
	for best := try(rate); rate > 1e-6 && ctx.Err() == nil; rate /= 2 {
		objective := try(rate / 2)
		if objective >= best {
			break
		}
		best = objective
	}
	return rate
}

// lossOf loads sequence i, and returns its loss.
func (s *sgd) lossOf(i int) float64 {
	s.load(i)
	return s.loss()
}

// loss returns the negative log-likelihood of the current sequence's gold labelling.
func (s *sgd) loss() float64 {
	if s.chain != nil {
		var logZ float64
		if logZ, s.chained = s.chain.forward(s.lattice, s.transitions(min(1, s.lattice.Len()-1))); s.chained {
			return logZ - s.lattice.Score(0, s.current.gold)
		}
	}
	return s.lattice.LogPartition() - s.lattice.Score(0, s.current.gold)
}

// descend steps against the gradient of the current sequence: its gold features
// less their expectations, and its share of the penalty.
func (s *sgd) descend(rate float64) {
	if !s.chained || !s.directionByChain() {
		s.direction = s.direction[:0]
		s.directionByLattice()
	}
	if s.scale *= 1 - float64(rate*s.lambda); s.scale < 1e-6 {
		s.foldScale()
	}
	s.move(rate)
}

func (s *sgd) directionByChain() bool {
	return s.chain.backward(func(token int, marginals []float32) {
		s.addLabelling(token, s.current.gold, 1)
		for label, p := range marginals {
			if p > negligible {
				s.addLabel(token, label, -p)
			}
		}
	}, func(previous int, expected []float32) {
		for label, count := range expected {
			if count > negligible {
				s.addPair(1, previous, label, -count)
			}
		}
	})
}

func (s *sgd) directionByLattice() {
	s.likely = s.likely[:0]
	for token := range s.current.gold {
		s.addLabelling(token, s.current.gold, 1)
		s.likelyBefore, s.likely = s.likely, s.likelyBefore[:0]
		for label := range s.labels {
			if p := s.lattice.Marginal(token, label); p > negligible {
				s.addLabel(token, label, float32(-p))
				s.likely = append(s.likely, label)
			}
		}
		if len(s.current.bigrams(token).offsets) == 0 {
			continue
		}
		for _, previous := range s.likelyBefore {
			for _, label := range s.likely {
				s.addPair(token, previous, label, float32(-s.lattice.SpanProbability(token-1, []int{previous, label})))
			}
		}
	}
}

func (s *sgd) foldScale() {
	multiply(s.weights, s.scale)
	s.scale = 1
}
