// Package spannet is a small network that types every span of a passage, and
// relates pairs of spans.
//
// A token's vector and the embeddings of its features go through a dense
// layer and a few residual convolutions, which give its state. Three heads read
// the states:
//
//   - whether a mention starts, or ends, at a token;
//   - a span's type, or none, from its first, last and inner tokens and its length;
//   - a pair's relation, or none, from the edges of both spans and the tokens between.
package spannet

import (
	"errors"
	"math"
	"slices"

	"keymill/internal/nn"
	"keymill/internal/nn/layer"
	"keymill/internal/nn/vector"
	"keymill/internal/support/wire"
)

// Shape is the size of a network.
type Shape struct {
	// Inputs is the length of a token's vector, and Features the number of its features.
	Inputs, Features int
	// Buckets is the number of embeddings among which features are hashed.
	Buckets int
	// Width is the length of a state, and SpanWidth that of the heads' hidden layers.
	Width, SpanWidth, Convolutions int
	// Types and Relations count the classes, without "none".
	Types, Relations int
}

// Passage is the network's input.
type Passage struct {
	// Vectors holds each token's vector as signed bytes, in units of 1/VectorScale.
	Vectors []byte
	// Features holds each token's features, as any hashes. The first
	// SpellingFeatures tell words apart, and are sometimes hidden in training.
	Features []uint16
	// Limits holds, for each sentence, the index of the token after it.
	Limits []int32
}

const (
	// VectorScale is the byte that stands for a typical element of a vector.
	VectorScale = 40
	// SpellingFeatures is how many of a token's features are embedded apart from the rest.
	SpellingFeatures = 5
	// PairFeatures is the number of a pair's features.
	PairFeatures = 14
)

// Span is the tokens of a passage from First to Limit, exclusive.
type Span struct{ First, Limit int }

// Pair is two spans, the earlier first.
type Pair struct {
	A, B     Span
	Features [PairFeatures]uint16
}

const (
	embeddingWidth = 32
	// edgeColumns holds the two scores of a token's edges, padded for the kernels.
	edgeColumns = 16
	// lengths is the number of span lengths that are told apart.
	lengths = 12
	// pairStates is the number of states that describe a pair.
	pairStates = 5
)

// Network computes with one set of weights. It serves one goroutine.
type Network struct {
	Shape
	layout                    layer.Layout
	features, spanLengths     *embedding
	fromVectors, fromFeatures *layer.Dense
	heads, spanOutput         *layer.Dense
	convolutions              []*layer.Dense
	pairHidden, pairOutput    *layer.Dense

	// What the last passage left in each layer. states[i] is the padded input of convolution i.
	vectors, embedded, scratch, projected, running vector.View
	states, changes                                []vector.View
	spanHidden, spanScores                         vector.View
	pairs                                          pairWork
	// dropout is nil except in training.
	dropout *dropout
}

// New returns a network that has no weights yet.
func New(s Shape) *Network {
	n := &Network{Shape: s, states: make([]vector.View, s.Convolutions+1), changes: make([]vector.View, s.Convolutions)}
	l := &n.layout
	n.features, n.spanLengths = newEmbedding(l, s.Buckets, embeddingWidth), newEmbedding(l, lengths, s.SpanWidth)
	n.fromVectors, n.fromFeatures = l.Dense(s.Inputs, s.Width), l.Dense(2*embeddingWidth, s.Width)
	for range s.Convolutions {
		n.convolutions = append(n.convolutions, l.Convolution(s.Width, s.Width))
	}
	n.heads, n.spanOutput = l.Dense(s.Width, 3*s.SpanWidth+edgeColumns), l.Dense(s.SpanWidth, padded(1+s.Types))
	if s.Relations > 0 {
		n.pairHidden, n.pairOutput = l.Dense(pairStates*s.Width+embeddingWidth, s.SpanWidth), l.Dense(s.SpanWidth, padded(1+s.Relations))
	}
	return n
}

func padded(classes int) int { return vector.RoundUp(classes, 8) }

// RandomWeights returns weights to start training from. They are small, so that
// no class is sure at first.
func (n *Network) RandomWeights(seed uint64) []float32 {
	weights := n.layout.RandomWeights(seed)
	for i := range weights {
		weights[i] /= 2
	}
	return weights
}

// SetWeights gives the weights for what follows. The network only reads them.
func (n *Network) SetWeights(weights []float32) {
	n.layout.SetWeights(weights)
	n.features.weights, n.spanLengths.weights = weights, weights
}

// Favour returns weights in which each type's score is raised by its element of logOdds.
func Favour(s Shape, weights, logOdds []float32) []float32 {
	weights = slices.Clone(weights)
	vector.AddScaled(weights[New(s).spanOutput.Place(-1, 1):][:len(logOdds)], 1, logOdds)
	return weights
}

var weightsFormat = wire.Format{Name: "keymill span network", Version: 1}

// Marshal stores weights as bfloat16, the upper half of a float32.
func Marshal(weights []float32) []byte {
	halves := make([]uint16, len(weights))
	for i, w := range weights {
		halves[i] = uint16((math.Float32bits(w) + 1<<15) >> 16)
	}
	return wire.AppendArray(weightsFormat.Start(2*len(halves)), halves)
}

// Unmarshal reads what Marshal wrote for a network of this shape.
func (s Shape) Unmarshal(data []byte) ([]float32, error) {
	const most = 1 << 16
	if min(s.Inputs, s.Buckets, s.Width, s.SpanWidth, s.Types, s.Features-SpellingFeatures) < 1 || min(s.Convolutions, s.Relations) < 0 ||
		max(s.Inputs, s.Features, s.Buckets, s.Width, s.SpanWidth, s.Convolutions, s.Types, s.Relations) > most {
		return nil, errors.New("the network's shape is damaged")
	}
	r := weightsFormat.Open(data)
	halves := wire.Array[uint16](r)
	r.Require(len(halves) == New(s).layout.Size)
	weights := make([]float32, len(halves))
	for i, half := range halves {
		weights[i] = math.Float32frombits(uint32(half) << 16)
		r.Require(weights[i] > -most && weights[i] < most)
	}
	return weights, r.Close()
}

// embedding is a table of vectors among a network's weights. They start at zero.
type embedding struct {
	offset, rows, width int
	weights             []float32
}

// embeddingGain scales embeddings up, since each is trained by few examples.
const embeddingGain = 4

func newEmbedding(l *layer.Layout, rows, width int) *embedding {
	e := &embedding{offset: l.Size, rows: rows, width: width}
	l.Size += rows * width
	return e
}

func (e *embedding) place(key int) int { return e.offset + int(uint32(key)%uint32(e.rows))*e.width }

func (e *embedding) addTo(dst []float32, key int) {
	vector.AddScaled(dst[:e.width], embeddingGain, e.weights[e.place(key):])
}

// addGradient leaves the gain out, since Adam ignores the scale of a gradient.
func (e *embedding) addGradient(sums nn.Sums, key int, gradient []float32) {
	sums.Add(e.place(key), gradient[:e.width])
}
