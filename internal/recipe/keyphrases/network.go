package keyphrases

import (
	"keymill/internal/nn/layer"
	"keymill/internal/nn/vector"
	"keymill/internal/recipe"
	"keymill/internal/recipe/words"
)

// The widths of a token's vector in its context, of a span's and of a candidate's.
const tokenWidth, spanWidth, hiddenWidth = 64, 64, 64

// architecture is what differs between the networks of models.
type architecture struct {
	// EncoderInputs is the length of the encoder's vectors, or 0.
	EncoderInputs int `json:"encoder_inputs,omitempty"`
	// Lexicons is their number.
	Lexicons int `json:"lexicons,omitempty"`
}

// The network gives each candidate the log-odds of being in each of two kinds of list.
const (
	// shortList is the few keywords of an author.
	shortList = iota
	// longList is an indexer's or a reader's list of all the terms that matter.
	longList
	lists
)

// network scores the candidates of a sample. It serves one goroutine.
//
//	embedded   = relu(embed(word vector, token features) + fromEncoder(encoder's vector))
//	token      = embedded + relu(convolution(embedded before, at and after it))
//	span       = relu(first(its first token) + last(its last) + mean of inner(each) + candidate features)
//	candidate  = relu(hidden(mean of its spans) + candidate features)
//	log-odds   = output(candidate)
type network struct {
	architecture
	layer.Layout
	embed, convolution, ends, hidden, output, features *layer.Dense
	// fromEncoder is nil if there is no encoder.
	fromEncoder *layer.Dense
	table       *words.Table

	// The values of the last forward pass. embedded is padded.
	inputs, embedded, context, tokens vector.View
	// encoded holds the encoder's vectors of the first tokens, and projected what they add to those.
	encoded, projected vector.View
	// parts holds what each token gives a span as its first, its last and an inner token.
	parts vector.View
	// fromFeatures holds what a candidate's features give its spans, and then its hidden layer.
	candidateInputs, fromFeatures      vector.View
	spans, pooled, candidates, logOdds vector.View
}

func newNetwork(a architecture, table *words.Table) *network {
	n := &network{architecture: a, table: table}
	n.embed = n.Dense(dimensions+tokenFeatures, tokenWidth)
	n.convolution = n.Convolution(tokenWidth, tokenWidth)
	n.ends, n.hidden, n.output = n.Dense(tokenWidth, 3*spanWidth), n.Dense(spanWidth, hiddenWidth), n.Dense(hiddenWidth, outputs)
	if a.EncoderInputs > 0 {
		n.fromEncoder = n.Dense(a.EncoderInputs, tokenWidth)
	}
	// This layer is last, so that lexicons only add weights at the end.
	n.features = n.Dense(candidateFeatures+n.Lexicons, spanWidth+hiddenWidth)
	return n
}

// grow returns the weights of a network that has an encoder or lexicons which an
// older one lacks, and gives the same scores as that one does with its weights.
func grow(weights []float32, old, a architecture) []float32 {
	grown := make([]float32, newNetwork(a, nil).Size)
	// The layer for the features is last, and an encoder's comes before it.
	from, to := newNetwork(old, nil).features.Place(-1, 0), newNetwork(a, nil).features.Place(-1, 0)
	copy(grown, weights[:from])
	copy(grown[to:], weights[from:])
	return grown
}

// encoderScale gives the elements of an encoder's vectors a size of about a quarter.
const encoderScale = 0.25 / recipe.VectorScale

// outputs is lists, padded to the width of the kernels.
const outputs = 8

// setInputs converts a sample, given the word of each of its spellings.
func (n *network) setInputs(s *sample, words []*word) {
	n.inputs.Reset(len(s.words), dimensions+tokenFeatures)
	for i, w := range s.words {
		row := n.inputs.Row(i)
		copy(row, words[w].vectorIn(n.table))
		vector.SetBytes(row[dimensions:], 1.0/unit, s.tokens[i*tokenFeatures:])
	}
	n.candidateInputs.Reset(len(s.spanCounts), candidateFeatures+n.Lexicons)
	vector.SetBytes(n.candidateInputs.Data, 1.0/unit, s.candidates)
	if n.fromEncoder != nil {
		n.encoded.Reset(len(s.encoded)/n.EncoderInputs, n.EncoderInputs)
		vector.SetBytes(n.encoded.Data, encoderScale, s.encoded)
	}
}

// predict scores the candidates that a describer holds.
func (n *network) predict(d *describer) {
	n.setInputs(&d.sample, d.sampled)
	n.forward(&d.sample)
}

// forward fills in n.logOdds from the inputs.
func (n *network) forward(s *sample) {
	length, count := len(s.words), len(s.spanCounts)
	embedded := layer.Padded(&n.embedded, length, tokenWidth)
	n.embed.Forward(embedded, n.inputs)
	if n.fromEncoder != nil {
		n.projected.Reset(n.encoded.Rows, tokenWidth)
		n.fromEncoder.Forward(n.projected, n.encoded)
		vector.AddScaled(embedded.Data[:len(n.projected.Data)], 1, n.projected.Data)
	}
	vector.Rectify(n.embedded.Data)
	n.context.Reset(length, tokenWidth)
	n.convolution.Forward(n.context, n.embedded)
	vector.Rectify(n.context.Data)
	n.tokens = vector.ViewOf(append(n.tokens.Data[:0], n.context.Data...), length, tokenWidth)
	vector.AddScaled(n.tokens.Data, 1, embedded.Data)
	n.parts.Reset(length, 3*spanWidth)
	n.ends.Forward(n.parts, n.tokens)
	n.fromFeatures.Reset(count, spanWidth+hiddenWidth)
	n.features.Forward(n.fromFeatures, n.candidateInputs)

	n.spans.Reset(len(s.spans)/2, spanWidth)
	n.pooled.Reset(count, spanWidth)
	s.eachSpan(func(candidate, i, start, end int, share float32) {
		v := n.spans.Row(i)
		copy(v, n.fromFeatures.Row(candidate))
		vector.AddScaled(v, 1, n.parts.Row(start))
		vector.AddScaled(v, 1, n.parts.Row(end - 1)[spanWidth:])
		for t := start; t < end; t++ {
			vector.AddScaled(v, 1/float32(end-start), n.parts.Row(t)[2*spanWidth:])
		}
		vector.Rectify(v)
		vector.AddScaled(n.pooled.Row(candidate), share, v)
	})
	n.candidates.Reset(count, hiddenWidth)
	n.hidden.Forward(n.candidates, n.pooled)
	for i := range count {
		vector.AddScaled(n.candidates.Row(i), 1, n.fromFeatures.Row(i)[spanWidth:])
	}
	vector.Rectify(n.candidates.Data)
	n.logOdds.Reset(count, outputs)
	n.output.Forward(n.logOdds, n.candidates)
}

// eachSpan visits the spans in order. share is one over the number of spans of the candidate.
func (s *sample) eachSpan(visit func(candidate, i, start, end int, share float32)) {
	i := 0
	for candidate, count := range s.spanCounts {
		for range count {
			visit(candidate, i, int(s.spans[2*i]), int(s.spans[2*i+1]), 1/float32(count))
			i++
		}
	}
}

// priorLogOdds is added to the network's output, so that training starts near the rate of keys.
const priorLogOdds = -4

// probability returns the chance that a candidate is in a kind of list.
func (n *network) probability(candidate, list int) float32 {
	return layer.Sigmoid(n.logOdds.Row(candidate)[list] + priorLogOdds)
}
