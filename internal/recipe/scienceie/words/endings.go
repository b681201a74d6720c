package words

import (
	"maps"
	"slices"

	"keymill/internal/learn/cluster"
	"keymill/internal/learn/vector"
)

// An ending, counted in bytes, is listed if minEndingWords rare words have it.
const (
	shortestEnding, longestEnding = 2, 7
	minEndingWords                = 4
	maxRareTokens                 = 100
)

// ending is the key of a word's last n bytes. No word's key holds a space.
func ending(key string, n int) string { return " " + key[len(key)-n:] }

// appendEndings lists endings as words that occur nowhere. The vector of each
// is the mean of the rare words that have it.
func appendEndings(vocabulary []cluster.Word, vectors [][]float32) ([]cluster.Word, [][]float32) {
	holders := map[string][]int{}
	for i, w := range vocabulary {
		for n := shortestEnding; w.Tokens <= maxRareTokens && n <= min(longestEnding, len(w.Text)); n++ {
			holders[ending(w.Text, n)] = append(holders[ending(w.Text, n)], i)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(holders)) {
		if len(holders[key]) < minEndingWords {
			continue
		}
		mean := make([]float32, Dimensions)
		for _, i := range holders[key] {
			vector.AddScaled(mean, 1, vectors[i])
		}
		vector.Normalize(mean)
		vocabulary, vectors = append(vocabulary, cluster.Word{Text: key}), append(vectors, mean)
	}
	return vocabulary, vectors
}
