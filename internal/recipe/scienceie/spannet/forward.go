package spannet

import (
	"math"
	"slices"

	"keymill/internal/nn/layer"
	"keymill/internal/nn/vector"
)

// Read computes the states of a passage, to which Edges, Possible and Classify then refer.
func (n *Network) Read(p *Passage) {
	tokens := len(p.Features) / n.Features
	n.vectors.Reset(tokens, n.Inputs)
	vector.SetBytes(n.vectors.Data, 1.0/VectorScale, p.Vectors)
	n.dropout.apply(vectorLayer, n.vectors)
	n.embedded.Reset(tokens, 2*embeddingWidth)
	n.eachFeature(p, n.embedded, n.features.addTo)

	state := layer.Padded(&n.states[0], tokens, n.Width)
	n.scratch.Reset(tokens, n.Width)
	n.fromVectors.Forward(state, n.vectors)
	n.fromFeatures.Forward(n.scratch, n.embedded)
	vector.AddScaled(state.Data[:len(n.scratch.Data)], 1, n.scratch.Data)
	vector.Rectify(n.states[0].Data)
	n.dropout.apply(firstState, state)
	for i, convolution := range n.convolutions {
		change := &n.changes[i]
		change.Reset(tokens, n.Width)
		convolution.Forward(*change, n.states[i])
		vector.Rectify(change.Data)
		n.dropout.apply(firstChange+i, *change)
		state = layer.Padded(&n.states[i+1], tokens, n.Width)
		copy(n.states[i+1].Data, n.states[i].Data)
		vector.AddScaled(state.Data[:len(change.Data)], 1, change.Data)
	}

	n.projected.Reset(tokens, 3*n.SpanWidth+edgeColumns)
	n.heads.Forward(n.projected, state)
	n.running.Reset(tokens+1, n.SpanWidth)
	for t := range tokens {
		copy(n.running.Row(t+1), n.running.Row(t))
		vector.AddScaled(n.running.Row(t+1), 1, n.role(n.projected, t, asInner))
	}
}

// eachFeature visits each token's features, with the part of its row that embeds them.
func (n *Network) eachFeature(p *Passage, rows vector.View, visit func(row []float32, feature int)) {
	for t := range rows.Rows {
		row := rows.Row(t)
		for i, feature := range p.Features[t*n.Features:][:n.Features] {
			if i >= SpellingFeatures {
				visit(row[embeddingWidth:], int(feature))
			} else if !n.dropout.hidesFeature(t*SpellingFeatures + i) {
				visit(row, int(feature))
			}
		}
	}
}

// The parts of a token's projection: what it adds to a span in each role, and its edges' scores.
const (
	asFirst = iota
	asLast
	asInner
	asEdge
)

func (n *Network) role(projected vector.View, token, role int) []float32 {
	row := projected.Row(token)[role*n.SpanWidth:]
	return row[:min(len(row), n.SpanWidth)]
}

// The log odds of an edge, and of each type of a span, before training.
const edgePrior, typePrior = -2, -5

// Edges returns the probabilities that a mention starts at a token, and that one ends there.
func (n *Network) Edges(token int) (starts, ends float32) {
	scores := n.role(n.projected, token, asEdge)
	return layer.Sigmoid(scores[0] + edgePrior), layer.Sigmoid(scores[1] + edgePrior)
}

// MaxSpan is the most tokens that Possible puts in a span.
const MaxSpan = 30

// Possible appends every span of up to anyUpTo tokens, and the longer ones
// whose start and end both have a probability of least or more.
func (n *Network) Possible(spans []Span, p *Passage, anyUpTo int, least float32) []Span {
	start, mayEnd := 0, make([]bool, n.projected.Rows)
	for t := range mayEnd {
		_, ends := n.Edges(t)
		mayEnd[t] = ends >= least
	}
	for _, limit := range p.Limits {
		for first := start; first < int(limit); first++ {
			longest := anyUpTo
			if starts, _ := n.Edges(first); starts >= least {
				longest = MaxSpan
			}
			for last := first; last < min(int(limit), first+longest); last++ {
				if last < first+anyUpTo || mayEnd[last] {
					spans = append(spans, Span{first, last + 1})
				}
			}
		}
		start = int(limit)
	}
	return spans
}

// innerWeight is what each token of a span counts for.
func (s Span) innerWeight() float32 { return float32(1 / math.Sqrt(float64(s.Limit-s.First))) }

func (s Span) lengthClass() int { return min(s.Limit-s.First, lengths) - 1 }

// Classify returns a row for each span: the probability that it is no mention,
// and then that of each type. The next call overwrites them.
func (n *Network) Classify(spans []Span) vector.View {
	n.spanHidden.Reset(len(spans), n.SpanWidth)
	for i, s := range spans {
		row := n.spanHidden.Row(i)
		copy(row, n.role(n.projected, s.First, asFirst))
		vector.AddScaled(row, 1, n.role(n.projected, s.Limit-1, asLast))
		vector.AddScaled(row, s.innerWeight(), n.running.Row(s.Limit))
		vector.AddScaled(row, -s.innerWeight(), n.running.Row(s.First))
		n.spanLengths.addTo(row, s.lengthClass())
	}
	vector.Rectify(n.spanHidden.Data)
	n.spanScores.Reset(len(spans), padded(1+n.Types))
	n.spanOutput.Forward(n.spanScores, n.spanHidden)
	return softmax(n.spanScores, 1+n.Types, typePrior)
}

// softmax turns the first columns of each row into probabilities, and clears the rest.
func softmax(scores vector.View, classes int, prior float32) vector.View {
	for i := range scores.Rows {
		row := scores.Row(i)[:classes]
		clear(scores.Row(i)[classes:])
		row[0] -= prior
		layer.Softmax(row)
	}
	return scores.Block(0, 0, scores.Rows, classes)
}

// States returns a copy of the last passage's states, for Relate.
func (n *Network) States() vector.View {
	states := n.lastStates()
	states.Data = slices.Clone(states.Data)
	return states
}

func (n *Network) lastStates() vector.View { return layer.Inner(n.states[n.Convolutions]) }

// pairWork is what the last pairs left in each layer.
type pairWork struct {
	inputs, hidden, scores vector.View
	// between holds, for each pair, the maximum of the states between its spans.
	between vector.View
}

func (p *Pair) edges() [pairStates - 1]int {
	return [...]int{p.A.First, p.A.Limit - 1, p.B.First, p.B.Limit - 1}
}

// relationPrior is the log odds of each relation before training.
const relationPrior = -3

// Relate returns a row for each pair: the probability that it has no relation,
// and then that of each. The next call overwrites them.
func (n *Network) Relate(states vector.View, pairs []Pair) vector.View {
	w := &n.pairs
	w.inputs.Reset(len(pairs), pairStates*n.Width+embeddingWidth)
	w.between.Reset(len(pairs), n.Width)
	for i, p := range pairs {
		row := w.inputs.Row(i)
		for _, token := range p.edges() {
			row = row[copy(row, states.Row(token)):]
		}
		between := w.between.Row(i)
		for token := p.A.Limit; token < p.B.First; token++ {
			for j, v := range states.Row(token)[:len(between)] {
				// States are not negative, so their bits have their order, and integers need no branch.
				between[j] = math.Float32frombits(max(math.Float32bits(v), math.Float32bits(between[j])))
			}
		}
		copy(row, between)
		for _, feature := range p.Features {
			n.features.addTo(row[n.Width:], int(feature))
		}
	}
	n.dropout.apply(pairLayer, w.inputs)
	w.hidden.Reset(len(pairs), n.SpanWidth)
	n.pairHidden.Forward(w.hidden, w.inputs)
	vector.Rectify(w.hidden.Data)
	w.scores.Reset(len(pairs), padded(1+n.Relations))
	n.pairOutput.Forward(w.scores, w.hidden)
	return softmax(w.scores, 1+n.Relations, relationPrior)
}
