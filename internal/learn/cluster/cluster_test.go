package cluster

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestVocabularyCounts(t *testing.T) {
	var c Corpus
	c.Add([][]string{{"b", "a", "b"}, {"rare", "b"}})
	c.Add([][]string{{"a"}})
	if got, want := c.Vocabulary(2), []Word{{"b", 3, 1}, {"a", 2, 2}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// The text comes from a grammar whose classes are known.
func TestWordsOfOneSlotShareAClass(t *testing.T) {
	slots := [][]string{strings.Fields("we they"), strings.Fields("heat cool weigh"), strings.Fields("iron zinc tin lead")}
	random := rand.New(rand.NewPCG(1, 2))
	var c Corpus
	for range 500 {
		var sentence []string
		for _, words := range slots {
			sentence = append(sentence, words[random.IntN(len(words))])
		}
		c.Add([][]string{sentence})
	}
	vocabulary := []Word{{Text: "we"}, {Text: "heat"}, {Text: "iron"}} // the seeds
	for _, words := range slots {
		for _, word := range words[1:] {
			vocabulary = append(vocabulary, Word{Text: word})
		}
	}
	for i, class := range KMeans(c.Embed(vocabulary, 3), 3) {
		if !slices.Contains(slots[class], vocabulary[i].Text) {
			t.Errorf("%s is in the class of %s", vocabulary[i].Text, slots[class][0])
		}
	}
}
