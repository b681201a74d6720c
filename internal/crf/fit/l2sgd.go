package fit

import (
	"context"
	"errors"
	"math"
	"slices"

	"keymill/internal/crf"
)

// l2sgd is sgd with CRFsuite's penalty C2·|w|², calibration and stopping rule. Its
// model has the weights of the pass with the lowest objective.
type l2sgd struct {
	*sgd
	plateau
	best          []float32
	bestObjective float64
}

func newL2SGD(l *learner) *l2sgd {
	s := &l2sgd{sgd: newSGD(l), plateau: make(plateau, l.Items.Period), best: slices.Clone(l.weights), bestObjective: math.Inf(1)}
	s.lambda, s.chain = 2*l.Items.C2/float64(len(l.sequences)), newChain(len(l.labels))
	return s
}

func (s *l2sgd) state() []any {
	return append(s.sgd.state(), []float64(s.plateau), s.best, &s.bestObjective)
}

func (s *l2sgd) step(ctx context.Context, number int) (Iteration, bool, error) {
	s.shuffle(number)
	if number == 0 {
		s.firstRate = s.calibrate(ctx)
	}
	it, err := s.epoch(ctx, number, func(squaredNorm float64) float64 { return float64(s.Items.C2 * squaredNorm) })
	if err != nil {
		return it, false, err
	}
	if it.Objective < s.bestObjective {
		s.bestObjective = it.Objective
		copy(s.best, s.weights)
	}
	it.Active, it.Norm = s.measure(func(offset int) float32 { return s.weights[offset] })
	return it, s.reached(number, it.Objective, s.Items.Delta), nil
}

// calibrate tries rates above CalibrationEta and then below it, each for one pass
// over a sample, and returns the one with the least loss.
func (s *l2sgd) calibrate(ctx context.Context) float64 {
	settings := &s.Items
	sample := s.order[:min(len(s.order), settings.CalibrationSamples)]
	try := func(rate float64) (objective float64) {
		if rate*s.lambda >= 1 { // the penalty alone would overshoot zero
			return math.Inf(1)
		}
		defer s.restart()
		for k, i := range sample {
			if objective += s.lossOf(i); rate > 0 && finite(objective) {
				s.descend(s.rateAt(rate, k))
			}
		}
		return objective + float64(s.lambda*float64(len(sample))*s.squaredNorm()/2)
	}
	untrained, trials := try(0), 0
	best, bestObjective, rate := 0.0, math.Inf(1), settings.CalibrationEta
	for _, up := range []bool{true, false} {
		for useful := 0; useful < settings.CalibrationCandidates && trials < settings.CalibrationMaxTrials && ctx.Err() == nil; {
			objective := try(rate)
			if trials++; objective < bestObjective {
				best, bestObjective = rate, objective
			}
			if objective < untrained {
				useful++
			} else if up {
				break
			}
			if up {
				rate *= settings.CalibrationRate
			} else {
				rate /= settings.CalibrationRate
			}
		}
		rate = settings.CalibrationEta / settings.CalibrationRate
	}
	if best == 0 {
		return min(rate, 0.5/s.lambda)
	}
	return best
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

var errOverflow = errors.New("the weights overflowed: scale the attributes' values down, or train by L-BFGS")

func (s *l2sgd) Model() (*crf.Model, error) {
	return s.itemModelOf(func(offset int) float32 { return s.best[offset] })
}
