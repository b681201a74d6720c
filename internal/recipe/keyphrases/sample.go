package keyphrases

import (
	"strings"

	"keymill/internal/support/wire"
)

// sample is the network's input: the tokens of a text's excerpts, and its candidates.
type sample struct {
	// words holds, for each token, its position in spellings.
	spellings []string
	words     []uint16
	// tokens and candidates hold rows of features.
	tokens, candidates []byte
	// encoded holds the encoder's vectors of the first tokens.
	encoded []byte
	// spans holds the start and end of spanCounts[0] occurrences of the first candidate, then those of the next.
	spans      []uint16
	spanCounts []byte
}

func (s *sample) reset() {
	*s = sample{s.spellings[:0], s.words[:0], s.tokens[:0], s.candidates[:0], s.encoded[:0], s.spans[:0], s.spanCounts[:0]}
}

func (s *sample) addSpans(spans []span) {
	s.spanCounts = append(s.spanCounts, byte(len(spans)))
	for _, span := range spans {
		s.spans = append(s.spans, span.start, span.end)
	}
}

// The classes of a candidate in training.
const (
	notKey = iota
	isKey
	// sampledNotKey stands for negativeSampling candidates that were unlikely keys.
	sampledNotKey
)

const negativeSampling = 3

// example is a sample with its labels.
type example struct {
	sample
	classes []byte
	// baseScores take the place of the keys in an unlabelled document. They are those of the model that training starts from.
	baseScores []float32
	// keys and longKeys count the document's keys that are candidates, and those of them that have several words.
	keys, longKeys int
}

var exampleFormat = wire.Format{Name: "keyphrase example", Version: 2}

func (e *example) encode() []byte {
	data := wire.AppendInts(exampleFormat.Start(len(e.tokens)+2*len(e.candidates)+len(e.encoded)), e.keys, e.longKeys)
	data = wire.AppendString(data, strings.Join(e.spellings, " "))
	data = wire.AppendArray(wire.AppendArray(data, e.words), e.spans)
	for _, array := range [][]byte{e.tokens, e.candidates, e.spanCounts, e.classes, e.encoded} {
		data = wire.AppendArray(data, array)
	}
	return wire.AppendArray(data, e.baseScores)
}

// decodeExample reads what encode wrote. The store has checked the bytes.
func decodeExample(data []byte) example {
	r := exampleFormat.Open(data)
	e := example{keys: r.Int(len(data)), longKeys: r.Int(len(data))}
	e.spellings, e.words, e.spans = strings.Split(r.Text(), " "), wire.Array[uint16](r), wire.Array[uint16](r)
	e.tokens, e.candidates, e.spanCounts, e.classes = wire.Array[byte](r), wire.Array[byte](r), wire.Array[byte](r), wire.Array[byte](r)
	e.encoded, e.baseScores = wire.Array[byte](r), wire.Array[float32](r)
	return e
}
