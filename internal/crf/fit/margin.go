package fit

import (
	"context"
	"math"
	"slices"

	"keymill/internal/crf"
)

// margin is CRFsuite's three algorithms that learn from mistakes alone. When a
// sequence is tagged wrongly, the weights move toward the features of its gold
// labelling and away from those of the best one. They differ in how far:
//
//	ap    by 1 (Collins 2002)
//	pa    far enough to win by a margin (Crammer et al. 2006)
//	arow  by each weight's variance, which shrinks with use (Mejer and Crammer 2010)
type margin struct {
	*learner
	// timedChanges sums each change of a weight times the number of its step, from which
	// the average of the weights over all steps follows. It is empty without averaging.
	timedChanges []float64
	steps        int64
	// Only AROW has variances.
	variances []float32
}

func newMargin(l *learner) *margin {
	m := &margin{learner: l, steps: 1}
	if l.Algorithm == AROW {
		m.variances = slices.Repeat([]float32{float32(l.Items.Variance)}, l.size)
	} else if l.Algorithm == AveragedPerceptron || l.Items.Averaging {
		m.timedChanges = make([]float64, l.size)
	}
	return m
}

func (m *margin) state() []any { return []any{m.weights, m.timedChanges, m.variances, &m.steps} }

func (m *margin) step(ctx context.Context, number int) (it Iteration, last bool, err error) {
	m.shuffle(number)
	err = m.pass(ctx, m.order, &it, func(_, wrong int) error {
		if wrong > 0 {
			it.Objective += m.correct(float64(wrong))
		}
		m.steps++
		return nil
	})
	it.Active, it.Norm = m.measure(m.weight)
	return it, it.Objective/float64(len(m.order)) < m.Items.Epsilon, err
}

// correct takes the step for a sequence, given its number of wrong labels, and returns its loss.
func (m *margin) correct(wrong float64) (loss float64) {
	lead := m.addMistakes()
	changes := m.sumDirection()
	size := 1.0
	switch m.Algorithm {
	case AveragedPerceptron:
		loss = wrong / float64(len(m.current.gold))
	case PassiveAggressive:
		if loss = lead + 1; m.Items.ErrorSensitive {
			loss = lead + math.Sqrt(wrong)
		}
		size = m.passiveAggressiveStep(loss, squaredLength(changes))
	case AROW:
		m.arowStep(lead+wrong, changes)
		return lead + wrong
	}
	for _, c := range changes {
		change := float64(size * float64(c.amount))
		if m.weights[c.offset] += float32(change); m.timedChanges != nil {
			m.timedChanges[c.offset] += float64(change * float64(m.steps))
		}
	}
	return loss
}

func (m *margin) passiveAggressiveStep(loss, squaredLength float64) float64 {
	switch {
	case squaredLength == 0: // no feature tells the two labellings apart
		return 0
	case m.Items.PAType == 1:
		return min(m.Items.C, loss/squaredLength)
	case m.Items.PAType == 2:
		return loss / (squaredLength + 0.5/m.Items.C)
	}
	return loss / squaredLength
}

func (m *margin) arowStep(loss float64, changes []change) {
	spread := m.Items.Gamma
	for _, c := range changes {
		spread += float64(float64(m.variances[c.offset]) * float64(c.amount) * float64(c.amount))
	}
	for _, c := range changes {
		variance, amount := float64(m.variances[c.offset]), float64(c.amount)
		m.weights[c.offset] += float32(loss / spread * variance * amount)
		m.variances[c.offset] = float32(1 / (1/variance + amount*amount/m.Items.Gamma))
	}
}

func (m *margin) weight(offset int) float32 {
	if m.timedChanges == nil {
		return m.weights[offset]
	}
	return float32(float64(m.weights[offset]) - m.timedChanges[offset]/float64(m.steps))
}

func (m *margin) Model() (*crf.Model, error) { return m.itemModelOf(m.weight) }
