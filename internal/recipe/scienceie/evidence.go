package scienceie

import (
	"keymill/internal/crf"
	"keymill/internal/recipe/mention"
)

// evidence is what a passage's candidates say about each other.
type evidence struct {
	passage     *passage
	candidates  []candidate
	occurrences []occurrences
	// byPhrase and byLastTerm list the candidates that share one.
	byPhrase   map[[2]int32][]int
	byLastTerm map[int32][]int
	// longForms holds, by the phrase of a short form, the probability that its long form is a mention.
	longForms map[[2]int32]float64
	// shortForms holds the probability of a short form, by the range from token 0 to the end of its long form.
	shortForms map[mention.Range]float64
	// expected is the number of mentions that the CRF expects.
	expected float64
}

func gatherEvidence(p *passage, candidates []candidate) *evidence {
	e := &evidence{
		passage: p, candidates: candidates, occurrences: make([]occurrences, len(candidates)),
		byPhrase: make(map[[2]int32][]int, len(candidates)), byLastTerm: make(map[int32][]int, len(candidates)),
	}
	for i, c := range candidates {
		e.occurrences[i] = p.occurrences(c.sentence, c.Range)
		e.byPhrase[e.phrase(i)] = append(e.byPhrase[e.phrase(i)], i)
		e.byLastTerm[e.lastTerm(i)] = append(e.byLastTerm[e.lastTerm(i)], i)
		e.expected += c.probability
	}
	e.findDefinitions()
	return e
}

func (e *evidence) findDefinitions() {
	e.longForms, e.shortForms = map[[2]int32]float64{}, map[mention.Range]float64{}
	for i, c := range e.candidates {
		if s := c.sentence; s.word(c.First-1) != "(" || s.cell(abbreviationColumn, c.Limit-1) != shortForm || s.cell(abbreviationColumn, c.Limit) == shortForm {
			continue
		}
		end, sum := mention.Range{Sentence: c.Sentence, Limit: c.First - 1}, 0.0
		for j := i - 1; j >= 0 && e.candidates[j].sentence == c.sentence && e.candidates[j].First >= end.Limit-maxSpanTokens; j-- {
			if e.candidates[j].Limit == end.Limit {
				sum += e.candidates[j].probability
			}
		}
		e.longForms[e.phrase(i)], e.shortForms[end] = min(1, sum), c.probability
	}
}

func (e *evidence) phrase(i int) [2]int32 {
	return [2]int32{e.occurrences[i].first, int32(e.candidates[i].Len())}
}

func (e *evidence) lastTerm(i int) int32 {
	c := &e.candidates[i]
	return e.passage.terms[c.sentence.offset+c.Limit-1]
}

func hash(text string) uint32 { return mention.Hash(mention.EmptyHash, text) }

func logCount(n int) float64 {
	if n <= 1 {
		return 0
	}
	return crf.Log(float64(n))
}

// addNeighbours adds the candidates that overlap this one, or stand beside it in a list.
func (e *evidence) addNeighbours(f *mention.Features, i int) {
	c := &e.candidates[i]
	from := i
	for from > 0 && e.candidates[from-1].sentence == c.sentence {
		from--
	}
	listed := func(word string) bool { return word == "," || word == "and" || word == "or" || word == "(" }
	listBefore, listAfter := listed(c.sentence.word(c.First-1)), listed(c.sentence.word(c.Limit))
	var around, within, across, before, after float64
	for j := from; j < len(e.candidates); j++ {
		o := &e.candidates[j]
		if o.sentence != c.sentence || o.First > c.Limit+2 {
			break
		}
		switch {
		case j == i:
		case o.Limit <= c.First:
			if listBefore && o.Limit < c.First && o.Limit >= c.First-2 {
				before = max(before, o.probability)
			}
		case o.First >= c.Limit:
			if listAfter && o.First > c.Limit {
				after = max(after, o.probability)
			}
		case o.Contains(c.Range):
			around += o.probability
		case c.Contains(o.Range):
			within = max(within, o.probability)
		default:
			across += o.probability
		}
	}
	f.Measure(around, within, across, before, after)
}

// addRepeats adds the probabilities of the same phrase, and of the same last word, elsewhere in the passage.
func (e *evidence) addRepeats(f *mention.Features, i int) {
	c, o := &e.candidates[i], e.occurrences[i]
	var sum, best, bestOfTerm float64
	for _, j := range e.byPhrase[e.phrase(i)] {
		if sum += e.candidates[j].probability; j != i {
			best = max(best, e.candidates[j].probability)
		}
	}
	for _, j := range e.byLastTerm[e.lastTerm(i)] {
		if other := &e.candidates[j]; !other.Overlaps(c.Range) && e.phrase(j) != e.phrase(i) {
			bestOfTerm = max(bestOfTerm, other.probability)
		}
	}
	f.Measure(best, sum/float64(o.count)-c.probability, bestOfTerm,
		logCount(o.count), logCount(o.earlier+1), logCount(o.sameLeft), logCount(o.sameRight))
}
