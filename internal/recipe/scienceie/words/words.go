// Package words is what unlabelled papers say about each word: its classes, its
// vector, and how it is spread over papers.
package words

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"keymill/internal/learn/cluster"
)

const (
	// Dimensions is the length of a vector.
	Dimensions = 96

	formatVersion = 2
	minTokens     = 3
	// Terms repeat within a paper, so an unknown word is taken to be fairly bursty.
	unknownBurstiness = 5
	// A word's record is its three classes (the last takes two bytes), its
	// spread, its burstiness, and its vector in steps of 1/vectorScale.
	vectorAt, recordBytes = 6, vectorAt + Dimensions
	vectorScale           = 64
)

// Key is the spelling under which a word is listed: lower case, with 0 for each digit.
func Key(word string) string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return '0'
		}
		return r
	}, strings.ToLower(word))
}

// Build induces a table from a corpus of keys, and returns it as stored: the
// version, a line for each word, an empty line, and then the words' records.
func Build(c *cluster.Corpus) []byte {
	vocabulary := c.Vocabulary(minTokens)
	vectors := c.Embed(vocabulary, Dimensions)
	vocabulary, vectors = appendEndings(vocabulary, vectors)
	coarse, medium, fine := cluster.KMeans(vectors, 32), cluster.KMeans(vectors, 128), cluster.KMeans(vectors, 512)
	data := []byte{formatVersion}
	for _, w := range vocabulary {
		data = append(append(data, w.Text...), '\n')
	}
	data = append(data, '\n')
	for i, w := range vocabulary {
		spread := bits.Len(uint(w.Documents))
		burstiness := unknownBurstiness
		if w.Documents > 0 {
			burstiness = bits.Len(uint(w.Tokens * w.Tokens / (w.Documents * w.Documents)))
		}
		data = append(data, byte(coarse[i]), byte(medium[i]), byte(fine[i]), byte(fine[i]>>8), byte(spread), byte(burstiness))
		for _, v := range vectors[i] {
			data = append(data, byte(int8(math.Round(float64(v)*vectorScale))))
		}
	}
	return data
}

// Table finds words. It is safe for concurrent use.
type Table struct {
	index   map[string]int32
	records []byte
	numbers [512]string
}

// Open reads what Build wrote.
func Open(data []byte) (*Table, error) {
	if len(data) > 0 && data[0] != formatVersion {
		return nil, fmt.Errorf("the word table has format version %d, and this keymill reads version %d", data[0], formatVersion)
	}
	lines, records, _ := bytes.Cut(data[min(1, len(data)):], []byte("\n\n"))
	keys := strings.Split(string(lines), "\n")
	if len(records) != len(keys)*recordBytes {
		return nil, errors.New("the word table is damaged")
	}
	t := &Table{index: make(map[string]int32, len(keys)), records: records}
	for i, key := range keys {
		t.index[key] = int32(i)
	}
	for i := range t.numbers {
		t.numbers[i] = strconv.Itoa(i)
	}
	return t, nil
}

// Word is a word's record. It is nil for a word of which nothing is known.
type Word []byte

// Find looks up a Key. For a word that the papers lack, it gives the record of
// the longest ending that rare words share with it.
func (t *Table) Find(key string) Word {
	i, ok := t.index[key]
	for n := min(longestEnding, len(key)-1); !ok && n >= shortestEnding; n-- {
		i, ok = t.index[ending(key, n)]
	}
	if !ok {
		return nil
	}
	return t.records[int(i)*recordBytes:][:recordBytes]
}

// Cells returns a word's coarse, medium and fine class, its spread and its
// burstiness, as cells of a column file.
func (t *Table) Cells(w Word) [5]string {
	if w == nil {
		return [5]string{"?", "?", "?", "?", "?"}
	}
	return [5]string{t.numbers[w[0]], t.numbers[w[1]], t.numbers[int(w[2])|int(w[3]&1)<<8], t.numbers[w[4]], t.numbers[w[5]]}
}

// Spread is the number of bits in the number of papers that hold the word.
func (w Word) Spread() int {
	if w == nil {
		return 0
	}
	return int(w[4])
}

// Burstiness grows by two when the word's tokens per such paper double.
func (w Word) Burstiness() int {
	if w == nil {
		return unknownBurstiness
	}
	return int(w[5])
}

// AppendMean appends the mean vector of the known words, times a length.
func AppendMean(dst []float32, words []Word, length float32) []float32 {
	var sums [Dimensions]int32
	known := 0
	for _, w := range words {
		if w != nil {
			known++
			for i, b := range w[vectorAt:][:Dimensions] {
				sums[i] += int32(int8(b))
			}
		}
	}
	scale := length / float32(vectorScale*max(1, known))
	for _, sum := range sums {
		dst = append(dst, float32(sum)*scale)
	}
	return dst
}
