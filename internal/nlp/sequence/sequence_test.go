package sequence

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/nlp/feature"
	"keymill/tools/build-annotators/weights"
)

// randomModel holds weights small enough that the beams drop no best path.
type randomModel struct {
	labels  []string
	rows    [][]feature.Key
	weights map[feature.Key][]int8
}

func newRandomModel(random *rand.Rand, labels []string, rows [][]feature.Key) randomModel {
	m := randomModel{labels, rows, map[feature.Key][]int8{}}
	keys := slices.Concat(rows...)
	for _, label := range labels {
		keys = append(keys, TransitionKey(label))
	}
	for _, key := range keys {
		m.weights[key] = nil
		for range labels {
			m.weights[key] = append(m.weights[key], int8(random.IntN(9)-4))
		}
	}
	return m
}

func (m randomModel) score(path []string) int {
	sum := 0
	for i, label := range path {
		column := slices.Index(m.labels, label)
		if label == "I-NP" && (i == 0 || path[i-1] == "O") {
			return math.MinInt
		}
		if i > 0 {
			sum += int(m.weights[TransitionKey(path[i-1])][column])
		}
		for _, key := range m.rows[i] {
			sum += int(m.weights[key][column])
		}
	}
	return sum
}

// best enumerates every way to fill the empty places of path.
func (m randomModel) best(path []string) int {
	i := slices.Index(path, "")
	if i < 0 {
		return m.score(path)
	}
	top := math.MinInt
	for _, path[i] = range m.labels {
		top = max(top, m.best(path))
	}
	path[i] = ""
	return top
}

func TestDecodersFindTheBestPathOverTheTrainingFeatures(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	labels := []string{"B-NP", "I-NP", "O"}
	words, tags := []string{"the", "The", "-", "TiO2", "films", "“"}, []string{"NN", "VBZ", "-LRB-"}
	for round := range 200 {
		s := make(doc.Sentence, 1+random.IntN(5))
		for i := range s {
			s[i].Word, s[i].Start, s[i].End = words[random.IntN(len(words))], 2*i, 2*i+1+random.IntN(2)
		}
		var m randomModel
		var decoder interface{ Annotate([]doc.Sentence) }
		var err error
		field := func(t *doc.Token) *string { return &t.Tag }
		if round%4 == 0 {
			m = newRandomModel(random, labels, TagFeatures(s))
			decoder, err = NewTagger(weights.Encode(labels, m.weights))
		} else {
			for i := range s {
				s[i].Tag = tags[random.IntN(len(tags))]
			}
			layer := []Layer{Chunks(), Phrases(), Entities()}[round%4-1]
			m, field = newRandomModel(random, labels, layer.Features(s)), layer.Field
			decoder, err = layer.NewLabeller(weights.Encode(labels, m.weights))
		}
		if err != nil {
			t.Fatal(err)
		}
		path := make([]string, len(s))
		if given := random.IntN(2 * len(s)); given < len(s) {
			path[given], *field(&s[given]) = "O", "O"
		}
		want := m.best(path)
		decoder.Annotate([]doc.Sentence{s})
		for i := range s {
			path[i] = *field(&s[i])
		}
		if got := m.score(path); got != want {
			t.Fatalf("round %d: %v scores %d, and the best path %d", round, path, got, want)
		}
	}
}
