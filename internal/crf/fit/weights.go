package fit

import (
	"keymill/internal/crf"
	"keymill/internal/crf/huge"
)

// A trained weight can stand for several of the model's. It is the sum of the weights
// of the attributes that share its row. With two labels, a unigram weight is also the
// difference of the two labels' weights. At the optimum all these parts have the same
// size. This file converts between trained weights and the model's.

// shares returns how many of CRF++'s weights each weight of a row stands for.
func (t *lbfgs) shares(row, width int) int {
	if width == 1 {
		return 2 * int(t.index.Copies[row])
	}
	return int(t.index.Copies[row])
}

// penalties returns the L1 and L2 penalties on each weight v, or nil for one that is 0.
// Split into k equal shares, its squares sum to v²/k, and its sizes still to |v|.
func (t *lbfgs) penalties() (l1, l2 []float32) {
	fill := func(penalty func(shares int) float64) []float32 {
		if penalty(1) == 0 {
			return nil
		}
		penalties := huge.Make[float32](t.layout.Size)
		for row := range t.index.Copies {
			offset, width := t.layout.Place(row)
			value := float32(penalty(t.shares(row, width)))
			for i := range width {
				penalties[offset+i] = value
			}
		}
		return penalties
	}
	rho1, rho2 := t.rho()
	return fill(func(int) float64 { return rho1 }), fill(func(shares int) float64 { return rho2 / float64(shares) })
}

func (t *lbfgs) active() int {
	if t.minimizer.L1 == nil {
		return t.index.Size.Weights(t.layout.Labels)
	}
	active, x := 0, t.minimizer.X()
	for row := range t.index.Copies {
		offset, width := t.layout.Place(row)
		for _, w := range x[offset:][:width] {
			if w != 0 {
				active += t.shares(row, width)
			}
		}
	}
	return active
}

// Model returns the model at the last iteration, in CRF++'s form.
func (t *lbfgs) Model() (*crf.Model, error) {
	x, weights := t.minimizer.X(), make([]float32, 0, t.index.Size.Weights(t.layout.Labels))
	for _, row := range t.index.Row {
		offset, width := t.layout.Place(int(row))
		share := 1 / float32(t.shares(int(row), width))
		if width == 1 {
			weights = append(weights, 0-float32(x[offset]*share)) // not -x, which could be -0
		}
		for _, w := range x[offset:][:width] {
			weights = append(weights, w*share)
		}
	}
	return crf.NewModel(t.index.Template, t.labels, t.index.Features, t.index.Attributes(), weights)
}

func (t *lbfgs) copyStartWeights() {
	x := t.minimizer.X()
	t.eachStartWeight(func(attribute, place int, weight float32) {
		switch offset, width := t.layout.Place(int(t.index.Row[attribute])); {
		case width > 1:
			x[offset+place] += weight
		case place == 0:
			x[offset] -= weight
		default:
			x[offset] += weight
		}
	})
}
