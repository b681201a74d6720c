package scienceie

import (
	"cmp"
	"slices"
	"strings"

	"keymill/internal/crf"
	"keymill/internal/recipe/mention"
)

const (
	// minProbability is the least that a candidate may have.
	minProbability = 0.03
	maxSpanTokens  = 40
	// maxWordBytes is longer than any name, and shorter than a sequence of DNA or a run of encoded data.
	maxWordBytes = 200
	// nonWords are bullets, and what the readers of markup put for a formula.
	nonWords = "•◦▪…"
)

// candidate is a span that may be a mention.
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
	ids []int // the model's index of each of spanLabels
	// marginals is by token and then label, and path is a span's labels.
	marginals [][outside]float64
	path      []int
}

func newProposer(m *crf.Model) *proposer {
	return &proposer{Tagger: m.NewTagger(), ids: labelIDs(m, spanLabels)}
}

// labelIDs returns the model's index of each label, or -1.
func labelIDs(m *crf.Model, labels []string) (ids []int) {
	for _, label := range labels {
		ids = append(ids, slices.Index(m.Labels, label))
	}
	return ids
}

// propose returns a passage's candidates, by start and then by end. The best
// labelling alone would miss most mentions whose edges are in doubt. The ranges
// in also, which are in the same order, are candidates however improbable.
func (p *proposer) propose(passage *passage, also []mention.Range) []candidate {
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
		before := len(found)
		for first := range s.tokens {
			found = p.appendFrom(found, s, first)
		}
		for ; len(also) > 0 && also[0].Sentence == s.index; also = also[1:] {
			found = append(found, p.candidate(s, also[0]))
		}
		slices.SortFunc(found[before:], func(a, b candidate) int { return cmp.Or(a.First-b.First, a.Limit-b.Limit) })
	}
	return slices.CompactFunc(found, func(a, b candidate) bool { return a.Range == b.Range })
}

// candidate gives a range of the current sentence its probabilities.
func (p *proposer) candidate(s *sentence, r mention.Range) candidate {
	first, last := &p.marginals[r.First], &p.marginals[r.Limit-1]
	c := candidate{r, s, first[single], first[begin] + first[single], last[end] + last[single]}
	if r.Len() > 1 {
		p.path = append(p.path[:0], p.ids[begin])
		for range r.Len() - 2 {
			p.path = append(p.path, p.ids[inside])
		}
		c.probability = p.SpanProbability(r.First, append(p.path, p.ids[end]))
	}
	return c
}

// appendFrom appends the candidates that start at one token. No span is more
// probable than any of its labels, which ends the search early.
func (p *proposer) appendFrom(found []candidate, s *sentence, first int) []candidate {
	m := p.marginals
	add := func(last int) {
		if c := p.candidate(s, mention.Range{Sentence: s.index, First: first, Limit: last + 1}); c.probability >= minProbability && s.wellFormed(c.Range) {
			found = append(found, c)
		}
	}
	if add(first); m[first][begin] < minProbability {
		return found
	}
	for last := first + 1; last < min(len(m), first+maxSpanTokens); last++ {
		if m[last][end] >= minProbability {
			add(last)
		}
		if m[last][inside] < minProbability {
			break
		}
	}
	return found
}

// wellFormed is false if a span cuts through a pair of brackets, or holds a very long word.
// It is also false if an edge is an unpaired quotation mark, or one of nonWords.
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
	return brackets == 0 && !halfQuoted && !strings.Contains(nonWords, s.word(first)) && !strings.Contains(nonWords, s.word(last))
}

// isQuote reports whether a token is a quotation mark, and not the prime of 5'.
func (s *sentence) isQuote(token int) bool {
	return (s.tag(token) == "``" || s.tag(token) == "''") && !strings.HasSuffix(s.word(token-1), "0")
}
