package scienceie

import (
	"strings"

	"keymill/internal/learn/network"
	"keymill/internal/learn/vector"
	"keymill/internal/recipe/mention"
	"keymill/internal/recipe/words"
)

const (
	// vectorLength scales word vectors to the other dense features.
	vectorLength = 2.5
	spanInputs   = 3 * dimensions
	dimensions   = 96
)

// features collects what a network is told about one span.
type features network.Input

func (f *features) reset() { f.Sparse, f.Dense = f.Sparse[:0], f.Dense[:0] }

// add adds a sparse feature by its FNV-1a hash.
func (f *features) add(parts ...string) {
	h := uint32(2166136261)
	for _, part := range parts {
		h = hashOn(h, part)
	}
	f.Sparse = append(f.Sparse, h)
}

func hashOn(h uint32, part string) uint32 {
	const prime = 16777619
	for i := range len(part) {
		h = (h ^ uint32(part[i])) * prime
	}
	return (h ^ ' ') * prime
}

// describeSpan sets f to what tells a span's type: its words, their vectors,
// and the words that lead to it.
func (f *features) describeSpan(s *sentence, r mention.Range) {
	f.reset()
	first, last, head := r.First, r.Limit-1, s.head(r)
	verb := first - 1
	for verb >= 0 && !strings.HasPrefix(s.tag(verb), "V") {
		verb--
	}
	f.add("head", s.word(head))
	f.add("first", s.word(first))
	f.add("last", s.word(last))
	f.add("head suffix2", s.cell(suffix2Column, head))
	f.add("head suffix3", s.cell(suffix3Column, head))
	f.add("head suffix4", suffix(s.word(head), 4))
	f.add("first suffix3", s.cell(suffix3Column, first))
	f.add("head shape", s.cell(shapeColumn, head))
	f.add("head tag", s.tag(head))
	f.add("first tag", s.tag(first))
	f.add("before", s.word(first-1))
	f.add("governor", s.word(s.governor(first)))
	f.add("verb", s.word(verb))
	f.add("after", s.word(last+1))
	f.add("length", digit(min(8, r.Len())))
	f.add("sentence", digit(min(3, s.index)))
	for i := first; i <= last; i++ {
		f.add("word", s.word(i))
	}
	for c := ownColumns; c < len(s.columns); c++ {
		name := string(rune(c))
		f.add("lexicon head", name, s.cell(c, head))
		f.add("lexicon edges", name, s.cell(c, first), s.cell(c, last), digit(one(s.cell(c, last+1) == "I")))
	}
	f.addMean(s.words[head : head+1])
	f.addMean(s.words[first : last+1])
	f.addMean(s.words[max(0, first-3):first])
}

// governor is the token before a span's determiner and adjectives.
func (s *sentence) governor(first int) int {
	i := first - 1
	for s.tag(i) == "DT" || s.tag(i) == "JJ" {
		i--
	}
	return i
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
