package fit

import (
	"slices"

	"keymill/internal/crf"
	"keymill/internal/support/huge"
)

// A trained row stands for several of CRF++'s: it is the sum of the rows of the
// attributes that share it, and with two labels a unigram row is the difference
// of their weights. At the optimum these all have one size. This file converts
// between the two forms.

// shares returns how many of CRF++'s weights each weight of a row stands for.
func (t *Trainer) shares(row, width int) int {
	if width == 1 {
		return 2 * int(t.index.Copies[row])
	}
	return int(t.index.Copies[row])
}

// penalties returns the penalty on each weight v. Split into k equal shares, its
// squares sum to v²/k, and its sizes still to |v|.
func (t *Trainer) penalties() []float32 {
	penalties := huge.Make[float32](t.layout.Size)
	for row := range t.index.Copies {
		offset, width := t.layout.Place(row)
		cost := t.options.Cost
		if t.options.Algorithm == L2 {
			cost *= float64(t.shares(row, width))
		}
		for i := range width {
			penalties[offset+i] = float32(1 / cost)
		}
	}
	return penalties
}

func (t *Trainer) active() int {
	if t.options.Algorithm == L2 {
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
func (t *Trainer) Model() (*crf.Model, error) {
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
	return crf.NewModel(t.index.Template, t.index.LabelNames[t.target], t.index.Features, t.index.Attributes(), weights)
}

// copyWeights sets x from a model's weights where attribute and label names match.
func (t *Trainer) copyWeights(from *crf.Model, x []float32) {
	clear(x)
	// unigrams and bigrams map a place in a row of the model to one of ours, or to -1.
	var unigrams, bigrams []int
	for _, label := range from.Labels {
		unigrams = append(unigrams, slices.Index(t.index.LabelNames[t.target], label))
	}
	for _, i := range unigrams {
		for _, j := range unigrams {
			if min(i, j) < 0 {
				bigrams = append(bigrams, -1)
			} else {
				bigrams = append(bigrams, i*t.layout.Labels+j)
			}
		}
	}
	var name []byte
	for attribute, weights := range from.Rows() {
		name = append(name[:0], attribute...)
		a := t.index.Find(name)
		if a < 0 {
			continue
		}
		offset, width := t.layout.Place(int(t.index.Row[a]))
		places := unigrams
		if attribute[0] == 'B' {
			places = bigrams
		}
		for i, place := range places {
			switch {
			case place < 0:
			case width > 1:
				x[offset+place] += weights[i]
			case place == 0:
				x[offset] -= weights[i]
			default:
				x[offset] += weights[i]
			}
		}
	}
}
