package scienceie

import (
	"slices"

	"keymill/internal/nn/layer"
	"keymill/internal/nn/vector"
	"keymill/internal/recipe/mention"
	"keymill/internal/recipe/scienceie/spannet"
	"keymill/internal/recipe/words"
)

// ensemble is the scorer that joins the CRF, the networks and the judge.
type ensemble struct {
	*config
	*proposer
	table    *words.Table
	networks []*spannet.Network
	// vectors returns the encoder's vectors of a passage, or nil.
	vectors func(*passage) []byte

	input spannet.Passage
	spans []spannet.Span
	mean  vector.View
}

func newEnsemble(c *config, table *words.Table, p *proposer, weights [][]float32, vectors func(*passage) []byte) *ensemble {
	e := &ensemble{config: c, proposer: p, table: table, vectors: vectors}
	for _, w := range weights {
		n := spannet.New(c.Shape)
		n.SetWeights(w)
		e.networks = append(e.networks, n)
	}
	return e
}

func (e *ensemble) read(p *passage) {
	describeTokens(&e.input, p, e.table, e.vectors(p))
	for _, n := range e.networks {
		if n.Read(&e.input); n.Relations > 0 {
			p.states = append(p.states, n.States())
		}
	}
}

// average returns the mean of what the networks say. The next call overwrites it.
func (e *ensemble) average(ask func(i int, n *spannet.Network) vector.View) vector.View {
	for i, n := range e.networks {
		answer := ask(i, n)
		if i == 0 {
			e.mean.Reset(answer.Rows, answer.Columns)
		}
		for row := range answer.Rows {
			vector.AddScaled(e.mean.Row(row), 1/float32(len(e.networks)), answer.Row(row))
		}
	}
	return e.mean
}

func (e *ensemble) classify(spans []spannet.Span) vector.View {
	return e.average(func(_ int, n *spannet.Network) vector.View { return n.Classify(spans) })
}

// splitClasses turns a row of classify into the probability that the span is a mention, and that of each type if it is one.
func splitClasses(classes []float32) (probability float64, types []float32) {
	var sum float32
	for _, p := range classes[1:] {
		sum += p
	}
	types = make([]float32, len(classes)-1)
	vector.AddScaled(types, 1/sum, classes[1:])
	return float64(sum), types
}

// The networks score a span only if its start and its end each have the probability minEdge.
const minEdge = 0.02

// proposeByNetworks returns, in order, the spans that the networks find possible.
func (e *ensemble) proposeByNetworks(p *passage) (ranges []mention.Range) {
	e.spans = e.networks[0].Possible(e.spans[:0], &e.input, 0, minEdge)
	classes, sentences := e.classify(e.spans), p.sentences
	for i, span := range e.spans {
		for span.First >= sentences[0].start+len(sentences[0].tokens) {
			sentences = sentences[1:]
		}
		s := &sentences[0]
		if r := (mention.Range{Sentence: s.index, First: span.First - s.start, Limit: span.Limit - s.start}); 1-classes.Row(i)[0] >= minProbability && s.wellFormed(r) {
			ranges = append(ranges, r)
		}
	}
	return ranges
}

// eachCandidate visits the spans that the CRF or the networks find possible,
// with the probabilities of their types and the features that the judge weighs.
func (e *ensemble) eachCandidate(p *passage, visit func(r mention.Range, types, features []float32)) {
	candidates := e.propose(p, e.proposeByNetworks(p))
	e.spans = e.spans[:0]
	for _, c := range candidates {
		e.spans = append(e.spans, p.span(c.Range))
	}
	classes, opinions := e.classify(e.spans), make([]opinion, len(candidates))
	for i, span := range e.spans {
		o := &opinions[i]
		o.crf = candidates[i].probability
		o.network, o.types = splitClasses(classes.Row(i))
		o.starts, _ = e.networks[0].Edges(span.First)
		_, o.ends = e.networks[0].Edges(span.Limit - 1)
		candidates[i].probability = (o.crf + o.network) / 2
	}
	evidence, f := gatherEvidence(p, candidates), &mention.Features{}
	for i, c := range candidates {
		evidence.describeForJudge(f, i, &opinions[i])
		visit(c.Range, opinions[i].types, *f)
	}
}

func (e *ensemble) find(p *passage, least float64) (found []typedSpan) {
	e.eachCandidate(p, func(r mention.Range, types, features []float32) {
		probability := float64(layer.Sigmoid(vector.Dot(e.Judge, features)))
		if s := p.sentence(r); likeliest(types) >= len(e.Types)-e.AddedTypes || isListed(e.Corrected, s, r) {
			probability, _ = e.askNetworks(s, r)
		} else if isListed(e.Confirmed, s, r) {
			probability = max(probability, float64(features[crfFeature]))
		}
		if probability >= least {
			found = append(found, newTypedSpan(r, probability, types))
		}
	})
	return found
}

// isListed reports whether a range's phrase is in a sorted list.
func isListed(phrases []string, s *sentence, r mention.Range) (found bool) {
	if len(phrases) > 0 {
		_, found = slices.BinarySearch(phrases, phrase(s.tokens, r))
	}
	return found
}

// networkAlone is the scorer of a teacher that has no CRF.
type networkAlone struct{ *ensemble }

func (n networkAlone) find(p *passage, least float64) (found []typedSpan) {
	for _, r := range n.proposeByNetworks(p) {
		if probability, types := n.askNetworks(p.sentence(r), r); probability >= least {
			found = append(found, newTypedSpan(r, probability, types))
		}
	}
	return found
}

func (e *ensemble) askNetworks(s *sentence, r mention.Range) (probability float64, types []float32) {
	return splitClasses(e.classify([]spannet.Span{{First: s.start + r.First, Limit: s.start + r.Limit}}).Row(0))
}

func (e *ensemble) types(s *sentence, r mention.Range) []float32 {
	_, types := e.askNetworks(s, r)
	return types
}

func (e *ensemble) relations(p *passage, both *pair) []float32 {
	pairs := []spannet.Pair{p.networkPair(both)}
	return e.average(func(i int, n *spannet.Network) vector.View { return n.Relate(p.states[i], pairs) }).Row(0)
}
