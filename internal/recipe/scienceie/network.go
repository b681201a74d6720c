package scienceie

import (
	"math"

	"keymill/internal/doc"
	"keymill/internal/nlp/feature"
	"keymill/internal/nn/vector"
	"keymill/internal/recipe"
	"keymill/internal/recipe/mention"
	"keymill/internal/recipe/scienceie/spannet"
	"keymill/internal/recipe/words"
)

// This file turns passages into the network's inputs.

// tokenFeatures is the number of a token's features, without those of lexicons.
const tokenFeatures = spannet.SpellingFeatures + 9

// appendWordVector scales a vector of unit length so that its elements are about 1.
func appendWordVector(dst []byte, v []float32) []byte {
	return recipe.AppendBytes(dst, v, spannet.VectorScale*float32(math.Sqrt(words.Dimensions)))
}

var wordBytes = words.NewByteTable(func(elements []float32) []byte { return appendWordVector(nil, elements) })

// describeTokens fills in the network's input. A token's vector is the word
// table's, followed by the encoder's if there are any.
func describeTokens(in *spannet.Passage, p *passage, table *words.Table, encoded []byte) {
	in.Vectors, in.Features, in.Limits = in.Vectors[:0], in.Features[:0], in.Limits[:0]
	v := make([]float32, words.Dimensions)
	width := len(encoded) / (len(p.terms) - 1 - len(p.sentences))
	for i := range p.sentences {
		s := &p.sentences[i]
		for t := range s.tokens {
			if long := p.longForm(s, t); long == nil && s.words[t] != nil {
				in.Vectors = wordBytes.Append(in.Vectors, s.words[t])
			} else {
				setPhraseVector(v, long, table)
				in.Vectors = appendWordVector(in.Vectors, v)
			}
			in.Vectors = append(in.Vectors, encoded[(s.start+t)*width:][:width]...)
			in.Features = appendTokenFeatures(in.Features, s, t)
		}
		in.Limits = append(in.Limits, int32(s.start+len(s.tokens)))
	}
}

// longForm returns what a token abbreviates, or nil. That says more than the
// short form's own vector, which mixes its meanings in other papers.
func (p *passage) longForm(s *sentence, token int) doc.Sentence {
	if role := s.columns[abbreviationColumn][token]; role != shortForm && role != shortFormUse {
		return nil
	}
	return longFormOf(p.longForms, s.tokens[token].Word)
}

// setPhraseVector sets v to the direction of a phrase, whose last word counts twice.
func setPhraseVector(v []float32, phrase doc.Sentence, table *words.Table) {
	word := make([]float32, len(v))
	clear(v)
	for i, t := range phrase {
		table.Find(words.Key(t.Word)).Vector(word)
		vector.AddScaled(v, float32(1+one(i == len(phrase)-1)), word)
	}
	vector.Normalize(v)
}

func appendTokenFeatures(dst []uint16, s *sentence, t int) []uint16 {
	cell := func(column int) string { return s.columns[column][t] }
	word := cell(wordColumn)
	for i, value := range [tokenFeatures]string{
		word, cell(prefixColumn), cell(suffix2Column), cell(suffix3Column), feature.LastRunes(word, 4),
		cell(tagColumn), cell(chunkColumn), cell(shapeColumn), cell(spreadColumn), cell(burstinessColumn),
		cell(repeatsColumn), cell(abbreviationColumn), cell(joinedColumn), digit(one(t == 0) + 2*one(s.index == 0)),
	} {
		dst = append(dst, bucket(i, value))
	}
	for column := ownColumns; column < len(s.columns); column++ {
		dst = append(dst, bucket(column, cell(column)))
	}
	return dst
}

// wordFeature is the first of a token's features, given its words.Key.
func wordFeature(key string) uint16 { return bucket(0, key) }

// bucket hashes the value of a feature.
func bucket(feature int, value string) uint16 {
	h := mention.Hash(uint32(feature+1)*2654435761, value)
	return uint16(h ^ h>>16)
}

func (p *passage) span(r mention.Range) spannet.Span {
	start := p.sentence(r).start
	return spannet.Span{First: start + r.First, Limit: start + r.Limit}
}

func (p *passage) networkPair(both *pair) spannet.Pair {
	out := spannet.Pair{A: p.span(both.a), B: p.span(both.b)}
	for i, column := range networkPairColumns {
		out.Features[i] = bucket(-2-i, both.cells[column])
	}
	return out
}
