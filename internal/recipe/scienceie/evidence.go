package scienceie

import (
	"math"
	"strings"
)

// rerankInputs is the number of dense features of a candidate.
const rerankInputs = spanInputs + 42

// evidence is what a passage's candidates say about each other.
type evidence struct {
	passage     *passage
	candidates  []candidate
	occurrences []occurrences
	// byPhrase and byLastTerm list the candidates that share one.
	byPhrase   map[[2]int32][]int
	byLastTerm map[int32][]int
	// mass is the number of mentions that the CRF expects.
	mass float64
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
		e.mass += c.probability
	}
	return e
}

func (e *evidence) phrase(i int) [2]int32 {
	return [2]int32{e.occurrences[i].first, int32(e.candidates[i].Len())}
}

func (e *evidence) lastTerm(i int) int32 {
	c := &e.candidates[i]
	return e.passage.terms[c.sentence.offset+c.Limit-1]
}

// describeCandidate sets f to what tells whether a candidate is a mention.
func (f *features) describeCandidate(e *evidence, i int) {
	c := &e.candidates[i]
	f.describeSpan(c.sentence, c.Range)
	f.measure(logit(c.probability)/2, logit(c.starts)/2, logit(c.ends)/2, c.probability, logCount(c.Len()))
	f.addEdges(c)
	f.addForm(c)
	f.addRarity(c)
	f.addNeighbours(e, i)
	f.addRepeats(e, i)
	tokens := float64(len(e.passage.terms))
	f.measure(2*math.Log(tokens/usualPassage), float64(c.sentence.offset+c.First)/tokens, 2*math.Log(10*(e.mass+1)/tokens))
}

// measure adds dense features. They are rounded, so that a last bit in which
// two processors differ does not reach the model, and bounded, so that an odd
// text does not take the network far from what it has seen.
func (f *features) measure(values ...float64) {
	for _, v := range values {
		f.Dense = append(f.Dense, float32(math.RoundToEven(max(-3, min(3, v))*32)/32))
	}
}

func (f *features) flag(values ...bool) {
	for _, v := range values {
		f.Dense = append(f.Dense, float32(one(v)))
	}
}

func logit(p float64) float64 {
	p = max(0.003, min(0.997, p))
	return math.Log(p / (1 - p))
}

func logCount(n int) float64 {
	if n <= 1 {
		return 0
	}
	return math.Log(float64(n))
}

// addEdges adds what a CRF cannot see: both ends at once, and the whole span.
func (f *features) addEdges(c *candidate) {
	s, first, last := c.sentence, c.First, c.Limit-1
	pattern, text, previous := uint32(1), uint32(2), ""
	for i := first; i <= last; i++ {
		if tag := prefix(s.tag(i), 2); tag != previous {
			pattern, previous = hashOn(pattern, tag), tag
		}
		text = hashOn(text, strings.TrimSuffix(s.word(i), "s"))
	}
	f.Sparse = append(f.Sparse, pattern, text)
	f.add("left tags", s.tag(first-1), s.tag(first))
	f.add("right tags", s.tag(last), s.tag(last+1))
	f.add("outer tags", s.tag(first-1), s.tag(last+1))
	f.add("outer words", s.word(first-1), s.word(last+1))
	f.add("chunks", s.cell(chunkColumn, first-1), s.cell(chunkColumn, first), s.cell(chunkColumn, last+1))
	f.add("roles", s.cell(abbreviationColumn, first), s.cell(abbreviationColumn, last), s.cell(abbreviationColumn, last+1))
	f.add("joined", s.cell(joinedColumn, first), s.cell(joinedColumn, last))
	f.add("two before", s.word(first-2), s.word(first-1))
	f.add("two after", s.word(last+1), s.tag(last+2))
	f.add("shape and length", s.cell(shapeColumn, last), digit(min(3, c.Len())))
}

func (f *features) addForm(c *candidate) {
	s, first, last := c.sentence, c.First, c.Limit-1
	depth, functionWords := 0, 0
	for i := first; i <= last; i++ {
		switch s.tag(i) {
		case "-LRB-":
			depth++
		case "-RRB-":
			depth--
		case "IN", "CC", "DT", ",":
			functionWords++
		}
	}
	nominal := func(i int) float64 {
		return float64(2*one(strings.HasPrefix(s.tag(i), "N"))+one(strings.HasPrefix(s.tag(i), "J"))) / 2
	}
	f.measure(float64(functionWords)/2, nominal(first-1), nominal(first), nominal(last), nominal(last+1))
	firstRole, lastRole := s.cell(abbreviationColumn, first), s.cell(abbreviationColumn, last)
	f.flag(depth != 0, s.word(first-1) == "-" || s.word(last+1) == "-",
		firstRole == longFirst && lastRole == longLast, firstRole == shortForm && lastRole == shortForm, lastRole == shortFormUse,
		s.tag(first-1) == "DT", s.word(last+1) == "of", s.word(last+1) == "(", strings.HasPrefix(s.cell(shapeColumn, last), "AA"))
}

// addRarity adds how special the words are, among all papers.
func (f *features) addRarity(c *candidate) {
	s := c.sentence
	rarest, burstiest := math.MaxInt, 0
	for _, w := range s.words[c.First:c.Limit] {
		rarest, burstiest = min(rarest, w.Spread()), max(burstiest, w.Burstiness())
	}
	head, first := s.entry(s.head(c.Range)), s.entry(c.First)
	for _, v := range [...]int{
		head.Spread(), first.Spread(), s.entry(c.First - 1).Spread(), s.entry(c.Limit).Spread(), rarest,
		head.Burstiness(), first.Burstiness(), burstiest,
	} {
		f.measure(float64(v-5) / 4)
	}
}

// addNeighbours adds the candidates that overlap this one, or stand beside it in a list.
func (f *features) addNeighbours(e *evidence, i int) {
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
	f.measure(around, within, across, before, after)
}

// addRepeats adds how the same phrase, and the same last word, fare elsewhere in the passage.
func (f *features) addRepeats(e *evidence, i int) {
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
	f.measure(best, sum/float64(o.count)-c.probability, bestOfTerm,
		logCount(o.count), logCount(o.earlier+1), logCount(o.sameLeft), logCount(o.sameRight))
}
