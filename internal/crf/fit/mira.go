package fit

import (
	"context"
	"slices"
)

// mira is CRF++'s variant of 1-best MIRA (Crammer and Singer 2003). A sequence
// that is tagged wrongly moves the weights toward its gold labelling and away
// from the best one, until its steps add up to the cost.
type mira struct {
	*learner
	spent       []float64 // the sum of each sequence's steps
	streaks     []int32   // how many times in a row each sequence was right
	cleanPasses int32     // passes in a row with no violation
}

func newMIRA(l *learner) *mira {
	n := len(l.sequences)
	return &mira{learner: l, spent: make([]float64, n), streaks: make([]int32, n)}
}

func (m *mira) state() []any { return []any{m.weights, m.spent, m.streaks, &m.cleanPasses} }

func (m *mira) step(ctx context.Context, _ int) (it Iteration, last bool, err error) {
	active := slices.DeleteFunc(slices.Clone(m.order), func(i int) bool { return int(m.streaks[i]) >= m.Shrinking })
	err = m.pass(ctx, active, &it, func(i, wrong int) error {
		if m.streaks[i]++; wrong > 0 {
			m.streaks[i] = 0
			m.correct(i, wrong, &it)
		}
		return nil
	})
	it.Active, it.Objective = len(active), m.squaredNorm()

	// A pass may have no violation only because of the sequences set aside, so the next takes them all.
	if m.cleanPasses++; it.Violation > 0 {
		m.cleanPasses = 0
	} else {
		clear(m.streaks)
	}
	return it, m.cleanPasses == 2, err
}

// correct takes the step for sequence i, given its number of wrong labels.
func (m *mira) correct(i, wrong int, it *Iteration) {
	// The paper adds the lead that the wrong labelling has. CRF++ subtracts it, and so takes shorter steps.
	violation := float64(wrong) - m.addMistakes()
	size := 0.0
	if violation > 0 {
		size = violation / squaredLength(m.sumDirection()) // +Inf if no weight tells the two apart
	}
	if left := m.Cost - m.spent[i]; size > left {
		size = left
		it.Capped++
	} else {
		it.Violation = max(it.Violation, violation)
	}
	if size > 1e-10 {
		m.spent[i] = min(m.Cost, m.spent[i]+size)
		m.move(size)
	}
}
