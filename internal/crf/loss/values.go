package loss

import (
	"keymill/internal/crf/index"
	"keymill/internal/crf/kernel"
)

// This file is the part of a lattice that only items need: rows with values,
// single weights, and the dense matrix. A template's shards have none of them.

// addValuedScores adds to the scores of a step.
func (l *lattice) addValuedScores(t int) {
	scores := l.scored(l.potentials, t)
	if rows, values := l.batch.valuedAt(t); rows.Len() > 0 {
		kernel.GatherValued(l.terms[:len(scores)], l.weights, rows, values)
		kernel.Add(scores, l.terms)
	}
	if dense := l.layout.Dense; dense > 0 {
		kernel.MatVec(l.terms[:len(scores)], l.batch.matrix[t*dense:][:dense], l.weights[l.layout.denseStart():])
		kernel.Add(scores, l.terms)
	}
	kernel.GatherSingles(scores, l.weights, l.batch.singlesAt(t))
}

// addValuedGradient adds a step's marginals less its gold labels to its valued
// rows and single weights.
func (l *lattice) addValuedGradient(errors []vec, t int) {
	if rows, values := l.batch.valuedAt(t); rows.Len() > 0 {
		l.reserve(lanes) // a token has each attribute once
		kernel.ScatterValued(l.sums.narrow, errors, rows, values)
	}
	kernel.ScatterSingles(l.sums.narrow, errors, l.batch.singlesAt(t))
}

// addDenseGradient adds the product of the batch's matrix and its errors, which
// are the marginals less the gold labels.
func (l *lattice) addDenseGradient(errors []vec) {
	dense, steps, stride := l.layout.Dense, len(l.batch.steps), l.layout.sections[index.FrequentUnigrams].stride
	sums := l.sums.wide[l.layout.denseStart():]
	for t := 0; t < steps && dense > 0; t += stepsPerRounding {
		n, matrix := min(stepsPerRounding, steps-t), l.batch.matrix[t*dense:]
		if l.rowWidth == 1 {
			kernel.Combine(l.terms[:dense], errors[2*t+1:], matrix, 2, dense, n)
			kernel.AddLanes(sums, l.terms[:dense], l.unitFactors)
			continue
		}
		for d := range dense {
			kernel.Combine(l.terms[:l.labels], matrix[d:], errors[t*l.width:], dense, l.width, n)
			kernel.AddLanes(sums[d*stride:], l.terms[:l.labels], l.unitFactors)
		}
	}
}
