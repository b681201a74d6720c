package scienceie

import (
	"strings"

	"keymill/internal/doc"
	"keymill/internal/nlp"
	"keymill/internal/nn/vector"
	"keymill/internal/recipe/mention"
)

// longFormVotes is the weight of a long form's vote on its abbreviation. Each use of that has 1.
const longFormVotes = 10

// votes gives a phrase one type throughout a document, and an abbreviation that
// of its long form. It holds each phrase's summed probabilities of types.
type votes map[string][]float32

// phrase is the same for a singular and its plural.
func phrase(s doc.Sentence, r mention.Range) string {
	text := make([]byte, 0, 64)
	for _, t := range s[r.First:r.Limit] {
		text = append(append(text, strings.ToLower(t.Word)...), ' ')
	}
	return strings.TrimSuffix(string(text[:max(0, len(text)-1)]), "s")
}

// cast counts the spans of one sentence.
func (v votes) cast(s *sentence, spans []typedSpan) {
	for _, t := range spans {
		v.add(phrase(s.tokens, t.Range), t.probability, t.classes)
		if a, ok := nlp.AbbreviationAt(s.tokens, t.Limit); ok {
			v.add(phrase(s.tokens, mention.Range{First: t.Limit + 1, Limit: a.Close}), longFormVotes*t.probability, t.classes)
		}
	}
}

func (v votes) add(phrase string, weight float64, classes []float32) {
	if v[phrase] == nil {
		v[phrase] = make([]float32, len(classes))
	}
	vector.AddScaled(v[phrase], float32(weight), classes)
}

// apply gives spans the outcome of their phrases' votes, if any were cast.
func (v votes) apply(s *sentence, spans []typedSpan) {
	for i := range spans {
		t := &spans[i]
		sums := v[phrase(s.tokens, t.Range)]
		if sums == nil {
			continue
		}
		var total float32
		for _, sum := range sums {
			total += sum
		}
		for class, sum := range sums {
			t.classes[class] = sum / total
		}
		t.class = likeliest(t.classes)
	}
}
