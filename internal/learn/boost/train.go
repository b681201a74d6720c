package boost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
)

// Data is a table of labelled rows.
type Data struct {
	Features int
	// X holds the rows one after another. No value is NaN.
	X        []float32
	Positive []bool
	// Weights may be nil, which weighs each row 1.
	Weights []float32
}

// Options shape the model. A zero value takes the default in brackets.
type Options struct {
	Trees int     // [200], rounded up to a multiple of four
	Depth int     // [5]
	Rate  float64 // the share of each tree's step that is taken [0.05]
	L2    float64 // the penalty on leaf values [10]
	// FeatureShare is the chance that a tree may use a given feature [0.5].
	FeatureShare float64
	// Rising lists features whose growth may never lower the score.
	Rising []int
}

// sureGradient is the gradient from which a row takes part in every tree.
// Rows that the model already gets right are sampled in proportion to their
// gradient and weighted up, which makes training on rare positives quick.
const sureGradient = 0.25

// Train minimises logistic loss. The same data and options give the same model.
func Train(ctx context.Context, d Data, o Options) (*Model, error) {
	o.Trees, o.Depth = cmp.Or(o.Trees, 200), cmp.Or(o.Depth, 5)
	o.Rate, o.L2, o.FeatureShare = cmp.Or(o.Rate, 0.05), cmp.Or(o.L2, 10), cmp.Or(o.FeatureShare, 0.5)
	if err := check(d, o); err != nil {
		return nil, err
	}
	g := newGrower(d, o)
	m := &Model{features: d.Features, depth: o.Depth, bias: priorLogOdds(d)}
	scores := make([]float32, len(d.Positive))
	for i := range scores {
		scores[i] = m.bias
	}
	random := rand.New(rand.NewPCG(1, 1))
	var rows []sample
	for range (o.Trees + lanes - 1) / lanes * lanes {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		rows = sampleRows(rows[:0], d, scores, random)
		splits, leaves := g.tree(rows, random)
		m.splits, m.leaves = append(m.splits, splits...), append(m.leaves, leaves...)
		g.addTo(scores)
	}
	return m, nil
}

func check(d Data, o Options) error {
	switch {
	case len(d.Positive) == 0 || d.Features < 1:
		return errors.New("boost: nothing to learn from")
	case len(d.X) != len(d.Positive)*d.Features || d.Weights != nil && len(d.Weights) != len(d.Positive):
		return errors.New("boost: rows, labels and weights differ in number")
	case o.Depth < 1 || o.Depth > maxDepth:
		return fmt.Errorf("boost: depth %d is not from 1 to %d", o.Depth, maxDepth)
	}
	return nil
}

func (d Data) weight(row int) float32 {
	if d.Weights == nil {
		return 1
	}
	return d.Weights[row]
}

// priorLogOdds is rounded, so that the last bit of the logarithm cannot matter.
func priorLogOdds(d Data) float32 {
	positive, negative := 1.0, 1.0
	for i, is := range d.Positive {
		if is {
			positive += float64(d.weight(i))
		} else {
			negative += float64(d.weight(i))
		}
	}
	return float32(math.Round(math.Log(positive/negative)*64) / 64)
}

// sample is a row with the first and second derivatives of its loss.
type sample struct {
	row int32
	sums
}

func sampleRows(rows []sample, d Data, scores []float32, random *rand.Rand) []sample {
	for i, score := range scores {
		p := Probability(score)
		gradient := p
		if d.Positive[i] {
			gradient--
		}
		weight := d.weight(i)
		chance := min(1, max(gradient, -gradient)*weight/sureGradient)
		if random.Float32() < chance {
			weight /= chance
			rows = append(rows, sample{int32(i), sums{gradient * weight, p * (1 - p) * weight}})
		}
	}
	return rows
}
