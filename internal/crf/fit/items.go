package fit

import (
	"cmp"
	"context"
	"slices"

	"keymill/internal/crf"
	"keymill/internal/crf/huge"
	"keymill/internal/crf/index"
)

// ItemData returns the shards of an index that a Dataset made.
func ItemData(x *index.Index) Data { return Data{Shards: x.Items.Shards(), Load: x.CompileItems} }

// itemModel returns the model in which feature k of attribute a has weight(a, k).
// As in CRFsuite, it leaves out the weights that are zero, and the attributes that
// have no others.
func (p *problem) itemModel(weight func(a, k int) float32) (*crf.Model, error) {
	var names []string
	var weights []crf.Weight
	for a, name := range p.index.Attributes() {
		attribute, before := &p.index.Items.Attributes[a], len(weights)
		for k, f := range attribute.Features {
			if w := weight(a, k); w != 0 {
				weights = append(weights, crf.Weight{Attribute: len(names), Place: int(f.Place), Value: w})
			}
		}
		if len(weights) > before || attribute.InVector {
			names = append(names, name)
		}
	}
	return crf.NewItemModel(p.labels, names, weights)
}

// findFeature returns the number of the attribute's feature at a place, if it has one.
func (p *problem) findFeature(attribute, place int) (k int, ok bool) {
	return slices.BinarySearchFunc(p.index.Items.Attributes[attribute].Features, place, func(f index.Feature, place int) int {
		return cmp.Compare(int(f.Place), place)
	})
}

// itemLBFGS minimises CRFsuite's objective: the negative log-likelihood plus
// C1·|w|₁ plus C2·|w|².
//
// A trained variable is a feature's weight times its attribute's Unit. With two
// labels, it is the second label's less the first's. Variables that stand for no
// feature have a Scale of 0, and so stay at zero.
type itemLBFGS struct {
	descent
	plateau
	// squares holds, for each variable, the sum of its features' squared weights when the
	// variable is 1. inverseSquares holds the inverses. Both are 0 where there is no feature.
	squares, inverseSquares []float32
	// offsets holds the variable of each feature.
	offsets []uint32
}

func newItemLBFGS(d descent) *itemLBFGS {
	s, size := d.Items, d.layout.Size
	t := &itemLBFGS{descent: d, plateau: make(plateau, s.Period), squares: make([]float32, size), inverseSquares: make([]float32, size)}
	var l1 []float32
	if s.C1 > 0 {
		l1 = huge.Make[float32](size)
	}
	l2 := huge.Make[float32](size)
	t.newMinimizer(l1, l2, s.NumMemories, s.MaxLineSearch)
	for a := range d.index.Items.Attributes {
		attribute := &d.index.Items.Attributes[a]
		for k := range attribute.Features {
			offset, share := t.place(a, k)
			t.offsets = append(t.offsets, uint32(offset))
			t.squares[offset] += float32(share * share)
			t.inverseSquares[offset], l2[offset] = min(1/t.squares[offset], 1e38), float32(2*s.C2)*t.squares[offset]
			if l1 != nil {
				l1[offset] = float32(s.C1) / attribute.Unit
			}
			t.minimizer.Scale[offset] = t.scale(a, k, t.inverseSquares[offset])
		}
	}
	return t
}

// place returns the variable of feature k of an attribute, and the feature's weight
// when the variable is 1.
func (t *itemLBFGS) place(attribute, k int) (offset int, share float32) {
	a, row := &t.index.Items.Attributes[attribute], t.index.Row[attribute]
	offset, width := t.layout.Place(int(row))
	switch place := int(a.Features[k].Place); {
	case t.index.IsSingle(row):
		return offset + k, 1 / a.Unit
	case width > 1:
		return offset + place, 1 / a.Unit
	default:
		return offset, float32(2*place-1) / (a.Unit * float32(len(a.Features)))
	}
}

// scale is the preconditioner of precondition.go, with a correction for the size of
// the attribute's values.
func (t *itemLBFGS) scale(attribute, k int, inverseSquare float32) float32 {
	// With little or no L2 penalty, the guess still needs a floor under the curvature.
	const leastPenalty = 0.1
	a, width := &t.index.Items.Attributes[attribute], len(t.labels)
	cost := float32(1 / max(2*t.Items.C2, leastPenalty))
	if t.index.IsBigram(t.index.Row[attribute]) {
		cost, width = cost*bigramDiscount, width*width
	}
	count := max(a.Count, 1)
	stiffness := float64(cost * curvature(min(a.Features[k].Count, count), count, count/float32(width)))
	correction := (1 + stiffness) / (1 + float64(stiffness*float64(a.MeanSquare)))
	return float32(float64(inverseSquare)*correction) / threeEighths(1+float32(stiffness))
}

func (t *itemLBFGS) state() []any { return append(t.minimizer.State(), []float64(t.plateau)) }

func (t *itemLBFGS) step(ctx context.Context, number int) (Iteration, bool, error) {
	if number == 0 {
		if err := t.start(ctx); err != nil {
			return Iteration{}, false, err
		}
	}
	it, err := t.advance(ctx, t.minimizer.Step)
	if err != nil {
		return it, false, err
	}
	x := t.minimizer.X()
	for _, offset := range t.offsets {
		if x[offset] != 0 {
			it.Active++
		}
	}
	it.Norm, it.GradientNorm = t.minimizer.Norms(t.squares, t.inverseSquares)
	it.Trials, it.Rate = t.minimizer.Trials, t.minimizer.StepSize
	return it, t.reached(number, it.Objective, t.Items.Delta) || it.GradientNorm <= t.Items.Epsilon*max(1, it.Norm), nil
}

func (t *itemLBFGS) start(ctx context.Context) error {
	x := t.minimizer.X()
	t.eachStartWeight(func(attribute, place int, weight float32) {
		if k, ok := t.findFeature(attribute, place); ok {
			offset, share := t.place(attribute, k)
			if share < 0 {
				weight = -weight
			}
			x[offset] += float32(weight * t.index.Items.Attributes[attribute].Unit)
		}
	})
	_, err := t.advance(ctx, t.minimizer.Start)
	return err
}

func (t *itemLBFGS) Model() (*crf.Model, error) {
	return t.itemModel(func(a, k int) float32 {
		offset, share := t.place(a, k)
		return t.minimizer.X()[offset] * share
	})
}
