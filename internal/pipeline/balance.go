package pipeline

import (
	"math"
	"path"
	"path/filepath"
	"strings"
)

// maxRepeats keeps a network from learning a small input by heart.
const maxRepeats = 16

// inputs returns, by its ID, the input that holds each labelled document.
func (d *dataset) inputs() map[string]string {
	inputs := make(map[string]string, len(d.IDs))
	for _, id := range d.IDs {
		inputs[id] = inputOf(d.sources[id])
	}
	return inputs
}

// repeats returns how often an epoch should draw each document, by its ID, so
// that an input weighs as the square root of its size. Documents that are drawn
// once are left out.
func repeats(inputs map[string]string) map[string]int {
	sizes, largest := map[string]int{}, 0
	for _, input := range inputs {
		sizes[input]++
		largest = max(largest, sizes[input])
	}
	repeats := map[string]int{}
	for id, input := range inputs {
		if n := math.Round(math.Sqrt(float64(largest) / float64(sizes[input]))); n > 1 {
			repeats[id] = min(maxRepeats, int(n))
		}
	}
	return repeats
}

// inputOf returns the file of records, the archive or the folder that holds a document's source.
func inputOf(source string) string {
	if file, isRow := strings.CutSuffix(strings.TrimRight(source, "0123456789"), ":"); isRow {
		return file
	}
	return path.Dir(filepath.ToSlash(source))
}
