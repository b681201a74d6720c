// Package legacy is the only entry to the code that only the stored models of
// keymill's first release need. Nothing trains such models now.
package legacy

import (
	"keymill/internal/legacy/internal/reranker"
	"keymill/internal/legacy/internal/trees"
	"keymill/internal/recipe"
)

// OpenKeyphrases opens a keyphrases model. sampledShare is the share of the
// wrong candidates that its linear model was trained on.
func OpenKeyphrases(parts recipe.Parts, sampledShare float64) (recipe.Extractor, error) {
	return trees.Open(parts, sampledShare)
}

type (
	// Reranker judges and types the spans of a scienceie model.
	Reranker = reranker.Reranker
	// Span is what a Reranker types.
	Span = reranker.Span
	// Candidate is what a Reranker judges.
	Candidate = reranker.Candidate
)

// OpenReranker reads the networks of a scienceie model with the given number of types.
func OpenReranker(parts recipe.Parts, types int) (Reranker, error) {
	return reranker.Open(parts, types)
}
