package scienceie

import (
	"fmt"
	"slices"
	"strings"

	"keymill/internal/crf"
	"keymill/internal/recipe/mention"
)

const (
	// minProbability is the CRF's probability from which a span is looked at more closely.
	minProbability = 0.03
	maxSpanTokens  = 40
	// maxWordBytes is above any name, and below a sequence of DNA or a run of encoded data.
	maxWordBytes = 200
	// debris are bullets, and what the readers of markup put for a formula.
	debris = "•◦▪…"
)

// candidate is a span that the CRF finds possible.
type candidate struct {
	mention.Range
	sentence *sentence
	// The CRF's probabilities: of this very span, that some mention starts at
	// its first token, and that some mention ends at its last.
	probability, starts, ends float64
}

// proposer lists candidates. It serves one goroutine.
type proposer struct {
	*crf.Tagger
	ids [5]int // the model's index of each of spanLabels
	// marginals is by token and then label, and path is a span's labels.
	marginals [][outside]float64
	path      []int
}

func newProposer(m *crf.Model) *proposer {
	p := &proposer{Tagger: m.NewTagger()}
	for i, label := range spanLabels() {
		p.ids[i] = slices.Index(m.Labels, label)
	}
	return p
}

func checkSpanLabels(m *crf.Model) error {
	for _, label := range spanLabels() {
		if !slices.Contains(m.Labels, label) {
			return fmt.Errorf("the model of spans lacks the label %s", label)
		}
	}
	return nil
}

// propose returns a passage's candidates, by start and then by end. The best
// labelling alone would miss most mentions whose edges are in doubt.
func (p *proposer) propose(passage *passage) []candidate {
	var found []candidate
	for i := range passage.sentences {
		s := &passage.sentences[i]
		p.Set(s.columns)
		p.marginals = slices.Grow(p.marginals[:0], len(s.tokens))[:len(s.tokens)]
		for t := range p.marginals {
			for label := range outside {
				p.marginals[t][label] = p.Marginal(t, p.ids[label])
			}
		}
		for first := range s.tokens {
			found = p.appendFrom(found, s, first)
		}
	}
	return found
}

// appendFrom appends the candidates that start at one token. No span is more
// probable than any of its labels, which ends the search early.
func (p *proposer) appendFrom(found []candidate, s *sentence, first int) []candidate {
	m := p.marginals
	add := func(last int, probability float64) {
		r := mention.Range{Sentence: s.index, First: first, Limit: last + 1}
		if probability >= minProbability && s.wellFormed(r) {
			found = append(found, candidate{r, s, probability, m[first][begin] + m[first][single], m[last][end] + m[last][single]})
		}
	}
	add(first, m[first][single])
	if m[first][begin] < minProbability {
		return found
	}
	p.path = append(p.path[:0], p.ids[begin])
	for last := first + 1; last < min(len(m), first+maxSpanTokens); last++ {
		if m[last][end] >= minProbability {
			add(last, p.SpanProbability(first, append(p.path, p.ids[end])))
		}
		if m[last][inside] < minProbability {
			break
		}
		p.path = append(p.path, p.ids[inside])
	}
	return found
}

// wellFormed is false of a span that cuts through a pair of brackets, holds an
// endless word, or has at an edge half a pair of quotation marks or debris.
func (s *sentence) wellFormed(r mention.Range) bool {
	brackets, quotes := 0, 0
	for i := r.First; i < r.Limit && brackets >= 0; i++ {
		if len(s.tokens[i].Word) > maxWordBytes {
			return false
		}
		switch s.word(i) {
		case "(", "[", "{":
			brackets++
		case ")", "]", "}":
			brackets--
		}
		quotes += one(s.isQuote(i))
	}
	first, last := r.First, r.Limit-1
	halfQuoted := quotes == 1 && (s.isQuote(first) || s.isQuote(last))
	return brackets == 0 && !halfQuoted && !strings.Contains(debris, s.word(first)) && !strings.Contains(debris, s.word(last))
}

// isQuote tells a quotation mark from the prime of 5'.
func (s *sentence) isQuote(token int) bool {
	return (s.tag(token) == "``" || s.tag(token) == "''") && !strings.HasSuffix(s.word(token-1), "0")
}
