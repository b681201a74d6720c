package spannet

import (
	"math"
	"slices"

	"keymill/internal/nn"
	"keymill/internal/nn/layer"
	"keymill/internal/nn/vector"
	"keymill/internal/support/wire"
)

// Example is a passage with its labels. Class 0 is "none".
type Example struct {
	Passage
	Mentions     []Span
	MentionClass []int32
	Pairs        []Pair
	PairClass    []int32
	// Unknown is 1 for each token whose label is not known, and may be empty. A span of such tokens teaches nothing.
	Unknown []byte
	// UnknownClasses are those that the labels do not cover. A span that is no mention may have any of them.
	UnknownClasses []int32
}

// Marshal returns the example as Loss.Add reads it.
func (e *Example) Marshal() []byte {
	data := wire.AppendArray(wire.AppendArray(wire.AppendArray(exampleFormat.Start(len(e.Vectors)), e.Vectors), e.Features), e.Limits)
	data = wire.AppendArray(wire.AppendArray(data, e.MentionClass), e.PairClass)
	data = wire.AppendArray(wire.AppendArray(data, e.Unknown), e.UnknownClasses)
	for _, s := range e.Mentions {
		data = wire.AppendInts(data, s.First, s.Limit)
	}
	for _, p := range e.Pairs {
		data = wire.AppendArray(wire.AppendInts(data, p.A.First, p.A.Limit, p.B.First, p.B.Limit), p.Features[:])
	}
	return data
}

var exampleFormat = wire.Format{Name: "span", Version: 2}

// unmarshal trusts its input, which Marshal wrote and the store has checked.
func (e *Example) unmarshal(data []byte) {
	r := exampleFormat.Open(data)
	e.Vectors, e.Features, e.Limits = wire.Array[byte](r), wire.Array[uint16](r), wire.Array[int32](r)
	e.MentionClass, e.PairClass, e.Mentions, e.Pairs = wire.Array[int32](r), wire.Array[int32](r), e.Mentions[:0], e.Pairs[:0]
	e.Unknown, e.UnknownClasses = wire.Array[byte](r), wire.Array[int32](r)
	span := func() Span { return Span{r.Int(math.MaxInt32), r.Int(math.MaxInt32)} }
	for range e.MentionClass {
		e.Mentions = append(e.Mentions, span())
	}
	for range e.PairClass {
		e.Pairs = append(e.Pairs, Pair{span(), span(), [PairFeatures]uint16(wire.Array[uint16](r))})
	}
}

func (e *Example) isUnknown(s Span) bool {
	return len(e.Unknown) > 0 && !slices.Contains(e.Unknown[s.First:s.Limit], 0)
}

// Training scores every span of up to everySpanUpTo tokens. Of the longer ones it
// scores the mentions, and those whose edges have the probability likelyEdge.
const everySpanUpTo, likelyEdge = 6, 0.05

// Loss is the sum of the cross-entropies of the three heads. It is a nn.Loss.
type Loss struct {
	*Network
	example Example
	spans   []Span
	classes []int32
	// The gradients of the layers' values.
	ofHidden, ofProjected, ofRunning, ofStates, ofChange, ofPairs, ofEmbeddings vector.View
}

// NewLoss returns a loss that hides the given shares of the inputs and of the states.
func NewLoss(s Shape, inputDropout, stateDropout float32) *Loss {
	n := New(s)
	n.dropout = newDropout(inputDropout, stateDropout, max(s.Inputs, pairStates*s.Width+embeddingWidth))
	return &Loss{Network: n}
}

// Add adds the gradient of one example to sums, and returns its loss.
func (l *Loss) Add(example []byte, seed uint64, sums nn.Sums) float32 {
	e := &l.example
	e.unmarshal(example)
	l.dropout.seed = seed
	l.Read(&e.Passage)
	l.ofProjected.Reset(l.projected.Rows, l.projected.Columns)
	l.ofStates.Reset(l.projected.Rows, l.Width)
	loss := l.edgeLoss() + l.spanLoss(sums)
	if len(e.Pairs) > 0 {
		loss += l.pairLoss(sums)
	}
	l.heads.AddGradient(sums, l.lastStates(), l.ofProjected)
	l.heads.Backward(l.ofStates, l.ofProjected)
	l.backThroughTokens(sums)
	return float32(loss)
}

func logLoss(probability float32) float64 { return -math.Log(float64(max(probability, 1e-20))) }

// A choice among many classes is learned more slowly than the spans are, and more passes would
// overfit those. So it weighs more. These weights were chosen on folds of SciERC and ScienceIE.

func (s Shape) typeWeight() float32 { return float32(max(0, min(5, 2*(s.Types-3)))) }
func (s Shape) pairWeight() float32 { return max(1, min(4, float32(s.Relations)/3)) }

// crossEntropy turns rows of probabilities into the gradient of their scores, and
// returns their loss. That of a row is
//
//	weight × logLoss(P(class)) + choiceWeight × logLoss(P(class | not "none"))
//
// without the second term if the class is "none", which then also stands for any class in unknown.
func crossEntropy(probabilities vector.View, classes, unknown []int32, weight, choiceWeight float32) (loss float64) {
	for i, class := range classes {
		row := probabilities.Row(i)
		if class == 0 && len(unknown) > 0 {
			loss += crossEntropyOfAny(row, unknown)
			continue
		}
		loss += float64(weight) * logLoss(row[class])
		scale, target := weight, weight
		if class != 0 {
			var sum float32
			for _, p := range row[1:] {
				sum += p
			}
			sum = max(sum, 1e-20)
			loss += float64(choiceWeight) * logLoss(row[class]/sum)
			scale, target = weight+choiceWeight/sum, weight+choiceWeight
		}
		row[0] *= weight
		for c := range row[1:] {
			row[1+c] *= scale
		}
		row[class] = float32(row[class]) - target
	}
	return loss
}

// crossEntropyOfAny does the same for a row whose class is "none" or one of some others.
func crossEntropyOfAny(row []float32, others []int32) float64 {
	sum := row[0]
	for _, class := range others {
		sum += row[class]
	}
	sum = max(sum, 1e-20)
	row[0] -= row[0] / sum
	for _, class := range others {
		row[class] -= row[class] / sum
	}
	return logLoss(sum)
}

func (l *Loss) edgeLoss() (loss float64) {
	for _, m := range l.example.Mentions {
		l.role(l.ofProjected, m.First, asEdge)[0], l.role(l.ofProjected, m.Limit-1, asEdge)[1] = -1, -1
	}
	for t := range l.projected.Rows {
		if l.example.isUnknown(Span{t, t + 1}) {
			continue
		}
		starts, ends := l.Edges(t)
		gradient := l.role(l.ofProjected, t, asEdge)
		for side, p := range [2]float32{starts, ends} {
			gradient[side] += p
			loss += logLoss(1 - max(gradient[side], -gradient[side]))
		}
	}
	return loss
}

// chooseSpans lists each span to score once, with its class.
func (l *Loss) chooseSpans() {
	e := &l.example
	unlisted := make(map[Span]int32, len(e.Mentions))
	for i, m := range e.Mentions {
		unlisted[m] = e.MentionClass[i]
	}
	l.spans, l.classes = slices.DeleteFunc(l.Possible(l.spans[:0], &e.Passage, everySpanUpTo, likelyEdge), e.isUnknown), l.classes[:0]
	for _, s := range l.spans {
		class := unlisted[s]
		if l.classes = append(l.classes, class); class != 0 {
			delete(unlisted, s)
		}
	}
	for _, m := range e.Mentions {
		if class := unlisted[m]; class != 0 {
			l.spans, l.classes = append(l.spans, m), append(l.classes, class)
			delete(unlisted, m)
		}
	}
}

func (l *Loss) spanLoss(sums nn.Sums) float64 {
	l.chooseSpans()
	loss := crossEntropy(l.Classify(l.spans), l.classes, l.example.UnknownClasses, 1, l.typeWeight())
	l.backThroughOutput(sums, l.spanOutput, l.spanHidden, l.spanScores)
	l.ofRunning.Reset(l.running.Rows, l.SpanWidth)
	for i, s := range l.spans {
		gradient := l.ofHidden.Row(i)
		vector.AddScaled(l.role(l.ofProjected, s.First, asFirst), 1, gradient)
		vector.AddScaled(l.role(l.ofProjected, s.Limit-1, asLast), 1, gradient)
		vector.AddScaled(l.ofRunning.Row(s.Limit), s.innerWeight(), gradient)
		vector.AddScaled(l.ofRunning.Row(s.First), -s.innerWeight(), gradient)
		l.spanLengths.addGradient(sums, s.lengthClass(), gradient)
	}
	for t := l.projected.Rows - 1; t >= 0; t-- {
		copy(l.role(l.ofProjected, t, asInner), l.ofRunning.Row(t+1))
		vector.AddScaled(l.ofRunning.Row(t), 1, l.ofRunning.Row(t+1))
	}
	return loss
}

// backThroughOutput leaves in ofHidden the gradient of a head's hidden layer, before its rectifier.
func (l *Loss) backThroughOutput(sums nn.Sums, output *layer.Dense, hidden, ofScores vector.View) {
	output.AddGradient(sums, hidden, ofScores)
	l.ofHidden.Reset(hidden.Rows, hidden.Columns)
	output.Backward(l.ofHidden, ofScores)
	vector.KeepActive(l.ofHidden.Data, hidden.Data)
}

func (l *Loss) pairLoss(sums nn.Sums) float64 {
	e, w := &l.example, &l.pairs
	loss := crossEntropy(l.Relate(l.lastStates(), e.Pairs), e.PairClass, nil, l.pairWeight(), 0)
	l.backThroughOutput(sums, l.pairOutput, w.hidden, w.scores)
	l.pairHidden.AddGradient(sums, w.inputs, l.ofHidden)
	l.ofPairs.Reset(w.inputs.Rows, w.inputs.Columns)
	l.pairHidden.Backward(l.ofPairs, l.ofHidden)
	l.dropout.apply(pairLayer, l.ofPairs)
	for i, p := range e.Pairs {
		gradient := l.ofPairs.Row(i)
		for _, token := range p.edges() {
			vector.AddScaled(l.ofStates.Row(token), 1, gradient)
			gradient = gradient[l.Width:]
		}
		// The maximum between the spans passes its gradient to the first token that has it.
		between, states := w.between.Row(i), l.lastStates()
		for token := p.A.Limit; token < p.B.First; token++ {
			for j, v := range states.Row(token) {
				if v == between[j] && v > 0 {
					l.ofStates.Row(token)[j] += gradient[j]
					between[j] = 0
				}
			}
		}
		for _, feature := range p.Features {
			l.features.addGradient(sums, int(feature), gradient[l.Width:])
		}
	}
	return loss
}

func (l *Loss) backThroughTokens(sums nn.Sums) {
	for i := l.Convolutions - 1; i >= 0; i-- {
		ofChange := layer.Padded(&l.ofChange, l.ofStates.Rows, l.Width)
		vector.KeepActive(ofChange.Data[:copy(ofChange.Data, l.ofStates.Data)], l.changes[i].Data)
		l.dropout.apply(firstChange+i, ofChange)
		l.convolutions[i].AddGradient(sums, l.states[i], l.ofChange)
		l.convolutions[i].Backward(l.ofStates, l.ofChange)
	}
	vector.KeepActive(l.ofStates.Data, layer.Inner(l.states[0]).Data)
	l.dropout.apply(firstState, l.ofStates)
	l.fromVectors.AddGradient(sums, l.vectors, l.ofStates)
	l.fromFeatures.AddGradient(sums, l.embedded, l.ofStates)
	l.ofEmbeddings.Reset(l.embedded.Rows, l.embedded.Columns)
	l.fromFeatures.Backward(l.ofEmbeddings, l.ofStates)
	l.eachFeature(&l.example.Passage, l.ofEmbeddings, func(gradient []float32, feature int) {
		l.features.addGradient(sums, feature, gradient)
	})
}
