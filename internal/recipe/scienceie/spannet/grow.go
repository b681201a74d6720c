package spannet

import "keymill/internal/nn/layer"

const (
	// newUnits is how many units each layer gains to learn new types with.
	newUnits = 32
	// fineBuckets is a number of embeddings at which two features seldom share one.
	fineBuckets = 1 << 14
)

// Grown returns a shape with room for more types, and for words to change on their own.
func (s Shape) Grown(newTypes int) Shape {
	s.Buckets *= max(1, fineBuckets/s.Buckets)
	if newTypes > 0 {
		s.Types, s.Width, s.SpanWidth = s.Types+newTypes, s.Width+newUnits, s.SpanWidth+newUnits
	}
	return s
}

// Grow copies weights into a Grown shape, where they give the same scores. frozen marks
// the weights that training must not change. That is every old one except the embeddings
// of features, so the old types' scores change only where one of those occurs.
// New units read the old ones, and only
// the new types and the edges read them (Rusu et al., 2016).
func Grow(from, to Shape, old []float32, features []uint16) (weights []float32, frozen []bool) {
	a, b := New(from), New(to)
	weights = b.RandomWeights(1)
	frozen = make([]bool, len(weights))
	keep := func(place int, weight float32) { weights[place], frozen[place] = weight, true }
	// Buckets are a multiple of the old, so a feature's embedding is a copy of its old one.
	for _, tables := range [][2]*embedding{{a.features, b.features}, {a.spanLengths, b.spanLengths}} {
		for key := range tables[1].rows {
			for i := range tables[0].width {
				keep(tables[1].place(key)+i, old[tables[0].place(key)+i])
			}
		}
	}
	for _, feature := range features {
		clear(frozen[b.features.place(int(feature)):][:embeddingWidth])
	}

	// A layer's inputs, and its outputs, are blocks of units that each grow at their end.
	type blocks struct{ from, to int }
	moved := func(unit int, b blocks) int { return unit/b.from*b.to + unit%b.from }
	move := func(from, to *layer.Dense, in, out blocks, outputs int) {
		for output := range outputs {
			for input := range to.Inputs() {
				keep(to.Place(input, moved(output, out)), 0)
			}
			for input := -1; input < from.Inputs(); input++ {
				keep(to.Place(moved(input, in), moved(output, out)), old[from.Place(input, output)])
			}
		}
	}
	same, state, span := blocks{1, 1}, blocks{from.Width, to.Width}, blocks{from.SpanWidth, to.SpanWidth}
	move(a.fromVectors, b.fromVectors, same, state, from.Width)
	move(a.fromFeatures, b.fromFeatures, same, state, from.Width)
	for i := range a.convolutions {
		move(a.convolutions[i], b.convolutions[i], state, state, from.Width)
	}
	move(a.heads, b.heads, state, span, asEdge*from.SpanWidth+edgeColumns)
	move(a.spanOutput, b.spanOutput, span, same, 1+from.Types)
	if from.Relations > 0 {
		move(a.pairHidden, b.pairHidden, state, span, from.SpanWidth)
		move(a.pairOutput, b.pairOutput, span, same, 1+from.Relations)
	}
	for unit := from.Width; unit < to.Width; unit++ {
		clear(frozen[b.heads.Place(unit, asEdge*to.SpanWidth):][:edgeColumns])
	}
	// A new type's score starts as that of "none", so it has the odds of typePrior.
	for input := -1; input < to.SpanWidth; input++ {
		for class := 1 + from.Types; class <= to.Types; class++ {
			weights[b.spanOutput.Place(input, class)] = weights[b.spanOutput.Place(input, 0)]
		}
	}
	return weights, frozen
}
