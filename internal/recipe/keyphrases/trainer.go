package keyphrases

import (
	"math"
	"math/rand/v2"

	"keymill/internal/nn"
	"keymill/internal/nn/layer"
	"keymill/internal/nn/vector"
	"keymill/internal/recipe/words"
)

// trainer is the network's nn.Loss: the cross-entropy of every candidate of a document.
type trainer struct {
	*network
	vocabulary vocabulary
	// otherList is the weight with which a document also teaches the kind of list that it does not have.
	otherList float32
	// The gradients of the network's values of the same names.
	dLogOdds, dCandidates, dPooled, dFromFeatures, dParts, dTokens, dContext vector.View
}

func newTrainer(a architecture, otherList float32) *trainer {
	return &trainer{network: newNetwork(a, words.Builtin()), vocabulary: newVocabulary(), otherList: otherList}
}

// list returns the kind of list that the document has.
func (e *example) list() int { return when(e.keys >= 7 && e.longKeys >= 5, longList) }

func (t *trainer) Add(data []byte, seed uint64, sums nn.Sums) (loss float32) {
	e := decodeExample(data)
	t.vocabulary.reset()
	words := make([]*word, len(e.spellings))
	for i, spelling := range e.spellings {
		words[i] = t.vocabulary.word(spelling)
	}
	t.setInputs(&e.sample, words)
	t.dropInputs(rand.New(rand.NewPCG(seed, 0)))
	t.forward(&e.sample)

	t.dLogOdds.Reset(len(e.classes), outputs)
	own := e.list()
	if len(e.baseScores) == 0 {
		t.allowForLength(&e)
	}
	for i, class := range e.classes {
		weight, target, otherList := weightOf(class), when[float32](class == isKey, 1), t.otherList
		if len(e.baseScores) > 0 {
			target, otherList = e.baseScores[i], 0
		}
		miss := t.probability(i, own) - target
		t.dLogOdds.Row(i)[own] = weight * miss
		t.dLogOdds.Row(i)[1-own] = otherList * weight * (t.probability(i, 1-own) - target)
		loss -= float32(weight * log2(max(1e-6, 1-max(miss, -miss))))
	}
	t.backward(&e.sample, sums)
	return loss * math.Ln2
}

// weightOf returns how many candidates one of a class stands for.
func weightOf(class byte) float32 {
	return 1 + when[float32](class == sampledNotKey, negativeSampling-1)
}

// allowForLength shifts the log-odds towards the number of keys that the document has. The network
// then learns which phrases are keys, and spends nothing on how many an author happens to list.
func (t *trainer) allowForLength(e *example) {
	var expected float32
	for i, class := range e.classes {
		expected += float32(weightOf(class) * t.probability(i, e.list()))
	}
	shift := float32(log2(float32(e.keys+1)/(expected+1)) * math.Ln2)
	for i := range e.classes {
		t.logOdds.Row(i)[e.list()] += shift
	}
}

func (t *trainer) backward(s *sample, sums nn.Sums) {
	length, count := len(s.words), len(s.spanCounts)
	t.output.AddGradient(sums, t.candidates, t.dLogOdds)
	t.dCandidates.Reset(count, hiddenWidth)
	t.output.Backward(t.dCandidates, t.dLogOdds)
	vector.KeepActive(t.dCandidates.Data, t.candidates.Data)
	t.hidden.AddGradient(sums, t.pooled, t.dCandidates)
	t.dPooled.Reset(count, spanWidth)
	t.hidden.Backward(t.dPooled, t.dCandidates)

	t.dFromFeatures.Reset(count, spanWidth+hiddenWidth)
	t.dParts.Reset(length, 3*spanWidth)
	for i := range count {
		copy(t.dFromFeatures.Row(i)[spanWidth:], t.dCandidates.Row(i))
	}
	dSpan := make([]float32, spanWidth)
	s.eachSpan(func(candidate, i, start, end int, share float32) {
		copy(dSpan, t.dPooled.Row(candidate))
		vector.KeepActive(dSpan, t.spans.Row(i))
		vector.AddScaled(t.dFromFeatures.Row(candidate)[:spanWidth], share, dSpan)
		vector.AddScaled(t.dParts.Row(start)[:spanWidth], share, dSpan)
		vector.AddScaled(t.dParts.Row(end - 1)[spanWidth:2*spanWidth], share, dSpan)
		for token := start; token < end; token++ {
			vector.AddScaled(t.dParts.Row(token)[2*spanWidth:], share/float32(end-start), dSpan)
		}
	})
	t.features.AddGradient(sums, t.candidateInputs, t.dFromFeatures)
	t.ends.AddGradient(sums, t.tokens, t.dParts)

	t.dTokens.Reset(length, tokenWidth)
	t.ends.Backward(t.dTokens, t.dParts)
	dContext := layer.Padded(&t.dContext, length, tokenWidth).Data[:length*tokenWidth]
	copy(dContext, t.dTokens.Data)
	vector.KeepActive(dContext, t.context.Data)
	t.convolution.AddGradient(sums, t.embedded, t.dContext)
	// From here on, dTokens is the gradient of embedded.
	t.convolution.Backward(t.dTokens, t.dContext)
	vector.KeepActive(t.dTokens.Data, layer.Inner(t.embedded).Data)
	t.embed.AddGradient(sums, t.inputs, t.dTokens)
	if t.fromEncoder != nil {
		t.fromEncoder.AddGradient(sums, t.encoded, t.dTokens.Block(0, 0, t.encoded.Rows, tokenWidth))
	}
}
