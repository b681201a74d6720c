package index

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"keymill/internal/crf"
)

// Bin holds how many Attributes of a Rule occur exactly Count times.
type Bin struct{ Rule, Count, Attributes int }

// Histogram gives a model's size at any cutoff, before anything is allocated.
// Those of the partitions are joined with append. It can travel as JSON.
type Histogram []Bin

// Histogram describes the partition.
func (m *Merger) Histogram() Histogram {
	attributes := map[uint64]int{}
	for i := range m.tallies {
		attributes[uint64(m.tallies[i].count)<<ruleBits|uint64(m.tallies[i].rule())]++
	}
	var h Histogram
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		h = append(h, Bin{int(key & maxRules), int(key >> ruleBits), attributes[key]})
	}
	return h
}

// Size holds the number of attributes that each rule of a template gives. One
// that several rules give counts for the first to give it.
type Size []RuleSize

// RuleSize is one rule's share of a model.
type RuleSize struct {
	Rule       *crf.Rule
	Attributes int
}

func newSize(template *crf.Template) Size {
	size := make(Size, len(template.Rules))
	for r := range size {
		size[r].Rule = &template.Rules[r]
	}
	return size
}

// Weights returns how many weights the rule has, given the number of labels.
func (r RuleSize) Weights(labels int) int { return r.Attributes * crf.Width(r.Rule.Text[0], labels) }

// Weights returns what CRF++ calls the number of features.
func (s Size) Weights(labels int) int {
	weights := 0
	for _, r := range s {
		weights += r.Weights(labels)
	}
	return weights
}

// Attributes returns the number of attributes.
func (s Size) Attributes() int { return s.Weights(1) }

// Largest returns up to n rules, those with the most weights first.
func (s Size) Largest(n, labels int) Size {
	s = slices.Clone(s)
	slices.SortStableFunc(s, func(a, b RuleSize) int { return cmp.Compare(b.Weights(labels), a.Weights(labels)) })
	return s[:min(n, len(s))]
}

// Size returns the size of the model that keeps attributes seen cutoff times or more.
func (h Histogram) Size(template *crf.Template, cutoff int) Size {
	size := newSize(template)
	for _, bin := range h {
		if bin.Count >= cutoff && uint(bin.Rule) < uint(len(size)) {
			size[bin.Rule].Attributes += bin.Attributes
		}
	}
	return size
}

// Cutoff returns the lowest cutoff, from least up, at which a model with the given
// number of labels has at most maxWeights weights.
func (h Histogram) Cutoff(template *crf.Template, labels, least, maxWeights int) int {
	least, most := max(least, 1), 0
	for _, bin := range h {
		most = max(most, bin.Count)
	}
	return least + sort.Search(max(0, most+1-least), func(i int) bool {
		return h.Size(template, least+i).Weights(labels) <= maxWeights
	})
}
