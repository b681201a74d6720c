package crf

import (
	"math"
	"slices"
	"strings"
)

const (
	finestStep = 1.0 / 4096
	// maxSteps keeps a quantised weight exact when float32 divides it by the step again.
	maxSteps = 1 << 20
)

// sparseWeights holds only the weights that are not zero. Each is a whole
// number of steps.
type sparseWeights struct {
	step float32
	// Attribute i has entries[starts[i]:starts[i+1]], in order of index.
	starts  []uint32
	entries []entry
}

// entry is one weight, and its place in its attribute's row.
type entry struct {
	index  uint32
	weight float32
}

func (s *sparseWeights) row(i int) []entry { return s.entries[s.starts[i]:s.starts[i+1]] }

func (s *sparseWeights) steps(weight float32) int64 {
	return int64(max(-maxSteps, min(maxSteps, math.Round(float64(weight)/float64(s.step)))))
}

func addEntries(dst []float32, entries []entry) {
	for _, e := range entries {
		dst[e.index] += e.weight
	}
}

// Prune returns a model that is small to store and quick to load. Weights nearer
// to zero than threshold are dropped, with the attributes that have none left.
// The others are rounded to multiples of half the threshold.
func (m *Model) Prune(threshold float32) *Model {
	type namedRow struct {
		attribute string
		weights   []float32
	}
	strong := func(w float32) bool { return max(w, -w) >= max(threshold, finestStep) }
	var rows []namedRow
	for attribute, weights := range m.Rows() {
		if slices.ContainsFunc(weights, strong) {
			rows = append(rows, namedRow{attribute, weights})
		}
	}
	// In byte order, names share the most with their neighbours when stored.
	slices.SortFunc(rows, func(a, b namedRow) int { return strings.Compare(a.attribute, b.attribute) })

	sparse := &sparseWeights{step: max(threshold/2, finestStep), starts: []uint32{0}}
	pruned := &Model{Template: m.Template, Labels: m.Labels, Columns: m.Columns, sparse: sparse, starts: []int{0}}
	for _, row := range rows {
		for i, w := range row.weights {
			if strong(w) {
				sparse.entries = append(sparse.entries, entry{uint32(i), float32(sparse.steps(w)) * sparse.step})
			}
		}
		sparse.starts = append(sparse.starts, uint32(len(sparse.entries)))
		pruned.Attributes = append(pruned.Attributes, row.attribute)
		pruned.starts = append(pruned.starts, pruned.Size()+len(row.weights))
	}
	return pruned
}
