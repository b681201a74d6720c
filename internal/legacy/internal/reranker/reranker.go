// Package reranker applies the two small networks in the scienceie models of
// keymill's first release. One judges the CRF's candidates, and the other types them.
// Nothing trains such a model now, and a change to a feature here would spoil those that exist.
package reranker

import (
	"cmp"
	"errors"
	"fmt"

	"keymill/internal/recipe"
	"keymill/internal/recipe/mention"
	"keymill/internal/recipe/words"
)

// Span is a range of tokens, with its sentence's columns and words.
type Span struct {
	mention.Range
	// Cell reads one of the Columns, and gives "_" outside the sentence.
	Cell    func(column, token int) string
	Columns int
	Words   []words.Word
	// Head is the span's main token, and Governor the one before its determiner and adjectives.
	Head, Governor int
}

// Candidate is a span that the CRF proposes.
type Candidate struct {
	Span
	// The CRF's probabilities of the span, and of its edges.
	Probability, Starts, Ends float64
	// Others are the features that tell of its neighbours and its repeats.
	Others []float32
	// Place is where it starts in its passage, and Expected the number of mentions that the CRF expects there.
	Place, PassageLength int
	Expected             float64
}

// Reranker serves one goroutine. Copies of an unused one share its weights.
type Reranker struct {
	judge, typer *network
	features     features
}

// Open reads the networks of a model with the given number of types.
func Open(parts recipe.Parts, types int) (Reranker, error) {
	judge, judgeErr := openNetwork(parts, "reranker.network", candidateInputs, 1+types)
	typer, typerErr := openNetwork(parts, "types.network", spanInputs, types)
	return Reranker{judge: judge, typer: typer}, cmp.Or(judgeErr, typerErr)
}

func openNetwork(parts recipe.Parts, name string, inputs, classes int) (*network, error) {
	n, err := unmarshalNetwork(parts[name])
	if err == nil && (n.inputs != inputs || n.classes != classes) {
		err = errors.New("it does not fit the model's features and types")
	}
	if err != nil {
		return nil, fmt.Errorf("the model's part %q: %w", name, err)
	}
	return n, nil
}

// Probability returns the probability that a candidate is a mention. The judge's first class is "no mention".
func (r *Reranker) Probability(c Candidate) float64 {
	r.features.describeCandidate(&c)
	return float64(1 - r.judge.Predict(r.features)[0])
}

// Types returns the probability of each type, given that the span is a mention.
func (r *Reranker) Types(s Span) []float32 {
	r.features.describeSpan(&s)
	return r.typer.Predict(r.features)
}
