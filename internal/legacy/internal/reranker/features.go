package reranker

import (
	"math"
	"strconv"
	"strings"

	"keymill/internal/crf"
	"keymill/internal/nlp/feature"
	"keymill/internal/nn/vector"
	"keymill/internal/recipe/mention"
	"keymill/internal/recipe/words"
)

// The columns that the features read. Those of lexicons start at ownColumns.
const (
	wordColumn, tagColumn, chunkColumn, shapeColumn = 0, 1, 2, 3
	suffix2Column, suffix3Column                    = 5, 6
	abbreviationColumn, joinedColumn, ownColumns    = 13, 14, 15
)

const (
	// dimensions is the length of a word's vector, and vectorLength scales it to the other dense features.
	dimensions, vectorLength = 96, 2.5
	// The numbers of dense features of a span, and of a candidate.
	spanInputs, candidateInputs = 3 * dimensions, 3*dimensions + 42
	usualPassage                = 200
)

func (s *Span) word(token int) string { return s.Cell(wordColumn, token) }
func (s *Span) tag(token int) string  { return s.Cell(tagColumn, token) }

// entry is the word table's record of a token, and nil outside the sentence.
func (s *Span) entry(token int) words.Word {
	if token < 0 || token >= len(s.Words) {
		return nil
	}
	return s.Words[token]
}

// add adds a sparse feature.
func (f *features) add(parts ...string) {
	f.Sparse = append(f.Sparse, mention.Hash(mention.EmptyHash, parts...))
}

func one(is bool) int {
	if is {
		return 1
	}
	return 0
}

// describeSpan sets f to the features of a span's type: its words, their vectors,
// and the words that lead to it.
func (f *features) describeSpan(s *Span) {
	f.Sparse, f.Dense = f.Sparse[:0], f.Dense[:0]
	first, last, head := s.First, s.Limit-1, s.Head
	verb := first - 1
	for verb >= 0 && !strings.HasPrefix(s.tag(verb), "V") {
		verb--
	}
	f.add("head", s.word(head))
	f.add("first", s.word(first))
	f.add("last", s.word(last))
	f.add("head suffix2", s.Cell(suffix2Column, head))
	f.add("head suffix3", s.Cell(suffix3Column, head))
	f.add("head suffix4", feature.LastRunes(s.word(head), 4))
	f.add("first suffix3", s.Cell(suffix3Column, first))
	f.add("head shape", s.Cell(shapeColumn, head))
	f.add("head tag", s.tag(head))
	f.add("first tag", s.tag(first))
	f.add("before", s.word(first-1))
	f.add("governor", s.word(s.Governor))
	f.add("verb", s.word(verb))
	f.add("after", s.word(last+1))
	f.add("length", strconv.Itoa(min(8, s.Len())))
	f.add("sentence", strconv.Itoa(min(3, s.Sentence)))
	for i := first; i <= last; i++ {
		f.add("word", s.word(i))
	}
	for c := ownColumns; c < s.Columns; c++ {
		name := string(rune(c))
		f.add("lexicon head", name, s.Cell(c, head))
		f.add("lexicon edges", name, s.Cell(c, first), s.Cell(c, last), strconv.Itoa(one(s.Cell(c, last+1) == "I")))
	}
	f.addMean(s.Words[head : head+1])
	f.addMean(s.Words[first : last+1])
	f.addMean(s.Words[max(0, first-3):first])
}

// addMean adds the mean vector of the known words.
func (f *features) addMean(list []words.Word) {
	var sum, v [dimensions]float32
	known := 0
	for _, w := range list {
		w.Vector(v[:])
		vector.AddScaled(sum[:], 1, v[:])
		known += one(w != nil)
	}
	for _, total := range sum {
		f.Dense = append(f.Dense, total*(vectorLength/float32(max(1, known))))
	}
}

// describeCandidate sets f to the features by which a candidate is judged.
func (f *features) describeCandidate(c *Candidate) {
	f.describeSpan(&c.Span)
	f.Dense.Measure(logit(c.Probability)/2, logit(c.Starts)/2, logit(c.Ends)/2, c.Probability, crf.Log(float64(c.Len())))
	f.addEdges(&c.Span)
	f.addForm(&c.Span)
	f.addRarity(&c.Span)
	f.Dense = append(f.Dense, c.Others...)
	length := float64(c.PassageLength)
	f.Dense.Measure(2*math.Log(length/usualPassage), float64(c.Place)/length, 2*math.Log(10*(c.Expected+1)/length))
}

func logit(p float64) float64 {
	p = max(0.003, min(0.997, p))
	return math.Log(p / (1 - p))
}

// addEdges adds what a CRF cannot see: both ends at once, and the whole span.
func (f *features) addEdges(s *Span) {
	first, last := s.First, s.Limit-1
	pattern, text, previous := uint32(1), uint32(2), ""
	for i := first; i <= last; i++ {
		if tag := feature.FirstRunes(s.tag(i), 2); tag != previous {
			pattern, previous = mention.Hash(pattern, tag), tag
		}
		text = mention.Hash(text, strings.TrimSuffix(s.word(i), "s"))
	}
	f.Sparse = append(f.Sparse, pattern, text)
	f.add("left tags", s.tag(first-1), s.tag(first))
	f.add("right tags", s.tag(last), s.tag(last+1))
	f.add("outer tags", s.tag(first-1), s.tag(last+1))
	f.add("outer words", s.word(first-1), s.word(last+1))
	f.add("chunks", s.Cell(chunkColumn, first-1), s.Cell(chunkColumn, first), s.Cell(chunkColumn, last+1))
	f.add("roles", s.Cell(abbreviationColumn, first), s.Cell(abbreviationColumn, last), s.Cell(abbreviationColumn, last+1))
	f.add("joined", s.Cell(joinedColumn, first), s.Cell(joinedColumn, last))
	f.add("two before", s.word(first-2), s.word(first-1))
	f.add("two after", s.word(last+1), s.tag(last+2))
	f.add("shape and length", s.Cell(shapeColumn, last), strconv.Itoa(min(3, s.Len())))
}

func (f *features) addForm(s *Span) {
	first, last := s.First, s.Limit-1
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
	f.Dense.Measure(float64(functionWords)/2, nominal(first-1), nominal(first), nominal(last), nominal(last+1))
	firstRole, lastRole := s.Cell(abbreviationColumn, first), s.Cell(abbreviationColumn, last)
	for _, flag := range []bool{
		depth != 0, s.word(first-1) == "-" || s.word(last+1) == "-",
		firstRole == "B" && lastRole == "E", firstRole == "short" && lastRole == "short", lastRole == "use",
		s.tag(first-1) == "DT", s.word(last+1) == "of", s.word(last+1) == "(", strings.HasPrefix(s.Cell(shapeColumn, last), "AA"),
	} {
		f.Dense.Measure(float64(one(flag)))
	}
}

// addRarity adds how special the words are, among all papers.
func (f *features) addRarity(s *Span) {
	rarest, burstiest := math.MaxInt, 0
	for _, w := range s.Words[s.First:s.Limit] {
		rarest, burstiest = min(rarest, w.Spread()), max(burstiest, w.Burstiness())
	}
	head, first := s.entry(s.Head), s.entry(s.First)
	for _, v := range [...]int{
		head.Spread(), first.Spread(), s.entry(s.First - 1).Spread(), s.entry(s.Limit).Spread(), rarest,
		head.Burstiness(), first.Burstiness(), burstiest,
	} {
		f.Dense.Measure(float64(v-5) / 4)
	}
}
