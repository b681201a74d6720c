package scienceie

import (
	"keymill/internal/legacy"
	"keymill/internal/recipe"
	"keymill/internal/recipe/mention"
)

// legacyConfigVersion marks the first release's models. They have today's
// CRFs, and a legacy.Reranker in place of the networks and the judge.
const legacyConfigVersion = 2

type legacyScorer struct {
	*proposer
	reranker legacy.Reranker
}

func openLegacy(parts recipe.Parts, types int) (func(*proposer) scorer, error) {
	reranker, err := legacy.OpenReranker(parts, types)
	return func(p *proposer) scorer { return &legacyScorer{p, reranker} }, err
}

func legacySpan(s *sentence, r mention.Range) legacy.Span {
	return legacy.Span{Range: r, Cell: s.cell, Columns: len(s.columns), Words: s.words, Head: s.head(r), Governor: s.governor(r.First)}
}

func (*legacyScorer) read(*passage) {}

func (l *legacyScorer) find(p *passage, least float64) (found []typedSpan) {
	e := gatherEvidence(p, l.propose(p, nil))
	for i, c := range e.candidates {
		var others mention.Features
		e.addNeighbours(&others, i)
		e.addRepeats(&others, i)
		probability := l.reranker.Probability(legacy.Candidate{
			Span: legacySpan(c.sentence, c.Range), Probability: c.probability, Starts: c.starts, Ends: c.ends,
			Others: others, Place: c.sentence.offset + c.First, PassageLength: len(p.terms), Expected: e.expected,
		})
		if probability >= least {
			found = append(found, newTypedSpan(c.Range, probability, l.types(c.sentence, c.Range)))
		}
	}
	return found
}

func (l *legacyScorer) types(s *sentence, r mention.Range) []float32 {
	return l.reranker.Types(legacySpan(s, r))
}

func (*legacyScorer) relations(*passage, *pair) []float32 { return nil }
