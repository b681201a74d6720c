package pipeline

import (
	"math"
	"path"
	"path/filepath"
	"strings"
)

// maxRepeats keeps a network from learning a small input by heart.
const maxRepeats = 16

// repeats returns how often an epoch should draw each document, by its ID, so
// that an input weighs as the square root of its size. Documents that are drawn
// once are left out.
func (d *dataset) repeats() map[string]int {
	sizes, largest := map[string]int{}, 0
	for _, id := range d.IDs {
		input := inputOf(d.sources[id])
		sizes[input]++
		largest = max(largest, sizes[input])
	}
	repeats := map[string]int{}
	for _, id := range d.IDs {
		if n := math.Round(math.Sqrt(float64(largest) / float64(sizes[inputOf(d.sources[id])]))); n > 1 {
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
