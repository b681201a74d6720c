package crf

import (
	"errors"
	"fmt"
	"hash"
	"iter"
	"math"
	"slices"
	"sort"
	"sync"

	"keymill/internal/support/wire"
)

// maxWeight keeps every sum of weights along a sequence finite in float32.
// Training gives weights far below it.
const maxWeight = 1e20

// maxSize is the most weights that CRF++'s files, and ours, can address.
const maxSize = math.MaxInt32

// Model is a trained CRF. It does not change once it is made, and any number of
// goroutines may use it.
type Model struct {
	// Items is set for an item model, whose Template is empty. Its stored form is
	// CRFsuite's file, and not that of Marshal.
	Items    bool
	Template *Template
	Labels   []string
	// Columns is the number of feature columns in the training data. Tagging
	// needs only Template.Columns() of them.
	Columns int
	// Attributes are distinct, in any order. Each starts with U or B.
	Attributes []string

	// starts holds where each attribute's row starts among all the weights, and then their number.
	starts []int
	// A model has either every weight, in dense, or only those that are not zero, in sparse.
	dense  []float32
	sparse *sparseWeights

	compileOnce sync.Once
	compiled    *table
}

// NewModel checks and keeps its arguments. The weights are in CRF++'s order:
// attribute after attribute, [label] for a U attribute and [previous label][label]
// for a B attribute.
func NewModel(template *Template, labels []string, columns int, attributes []string, weights []float32) (*Model, error) {
	m := &Model{Template: template, Labels: labels, Columns: columns, Attributes: attributes, dense: weights}
	if err := m.checkNames(); err != nil {
		return nil, err
	}
	if m.Size() != len(weights) {
		return nil, fmt.Errorf("the model has %d weights, but its attributes need %d", len(weights), m.Size())
	}
	if err := checkWeights(weights); err != nil {
		return nil, err
	}
	return m, nil
}

// checkNames checks all but the weights, and fills in starts.
func (m *Model) checkNames() error {
	if len(m.Labels) == 0 || len(m.Labels) > MaxLabels {
		return fmt.Errorf("the model has %d labels, and must have 1 to %d", len(m.Labels), MaxLabels)
	}
	if len(slices.Compact(slices.Sorted(slices.Values(m.Labels)))) != len(m.Labels) {
		return errors.New("the model has the same label twice")
	}
	for _, label := range m.Labels {
		if CleanCell(label) != label && !m.Items {
			return fmt.Errorf("the label %.40q is empty or holds white space", label)
		}
	}
	m.starts = make([]int, 1, len(m.Attributes)+1)
	for _, attribute := range m.Attributes {
		if attribute == "" || attribute[0] != 'U' && attribute[0] != 'B' {
			return fmt.Errorf("the attribute %.40q starts with neither U nor B", attribute)
		}
		m.starts = append(m.starts, m.Size()+Width(attribute, len(m.Labels)))
	}
	if m.Size() > maxSize && !m.Items {
		return fmt.Errorf("the model has %d weights, and the limit is %d", m.Size(), maxSize)
	}
	return m.Template.Check(m.Columns)
}

func checkWeights(weights []float32) error {
	limit := math.Float32bits(maxWeight)
	for _, w := range weights {
		if math.Float32bits(w)&^(1<<31) > limit { // NaN too
			return fmt.Errorf("the model has the weight %g, which is out of range", w)
		}
	}
	return nil
}

// Width returns how many weights an attribute has, given the number of labels.
func Width(attribute string, labels int) int {
	if attribute[0] == 'B' {
		return labels * labels
	}
	return labels
}

// Size returns the number of weights, which CRF++ calls the number of features.
func (m *Model) Size() int { return m.starts[len(m.starts)-1] }

// Weights returns every weight, in NewModel's order. Callers must not change them.
func (m *Model) Weights() []float32 {
	if m.sparse == nil {
		return m.dense
	}
	weights := make([]float32, m.Size())
	for i := range m.Attributes {
		addEntries(weights[m.starts[i]:], m.sparse.row(i))
	}
	return weights
}

// Row yields the weights of one attribute that are not zero, each with its place in the row.
func (m *Model) Row(attribute int) iter.Seq2[int, float32] {
	return func(yield func(int, float32) bool) {
		if m.sparse != nil {
			for _, e := range m.sparse.row(attribute) {
				if !yield(int(e.index), e.weight) {
					return
				}
			}
			return
		}
		for i, w := range m.dense[m.starts[attribute]:m.starts[attribute+1]] {
			if w != 0 && !yield(i, w) {
				return
			}
		}
	}
}

// Digest hashes the labels, attributes and weights, which are all that a warm start reads.
func (m *Model) Digest(h hash.Hash) {
	b := fmt.Appendf(nil, "%q", m.Labels)
	for a, attribute := range m.Attributes {
		b = wire.AppendString(b, attribute)
		for place, w := range m.Row(a) {
			b = wire.AppendInts(b, place+1, int(math.Float32bits(w)))
		}
		h.Write(append(b, 0))
		b = b[:0]
	}
}

// Scale returns a model with every weight multiplied by factor. Above 1, that
// sharpens the probabilities; the best labelling stays the same.
func (m *Model) Scale(factor float32) (*Model, error) {
	if m.Items {
		var weights []Weight
		for a := range m.Attributes {
			for place, w := range m.Row(a) {
				weights = append(weights, Weight{a, place, w * factor})
			}
		}
		return NewItemModel(m.Labels, m.Attributes, weights)
	}
	weights := slices.Clone(m.Weights())
	for i := range weights {
		weights[i] *= factor
	}
	return NewModel(m.Template, m.Labels, m.Columns, m.Attributes, weights)
}

// Feature is one weight of a model. Previous is empty for a U attribute.
type Feature struct {
	Attribute, Previous, Label string
	Weight                     float32
}

// Strongest returns the n features with the largest positive weights, the largest first.
func (m *Model) Strongest(n int) []Feature {
	if n <= 0 {
		return nil
	}
	var top []Feature
	for a, attribute := range m.Attributes {
		for i, w := range m.Row(a) {
			if w <= 0 || len(top) == n && w <= top[n-1].Weight {
				continue
			}
			f := Feature{Attribute: attribute, Label: m.Labels[i%len(m.Labels)], Weight: w}
			if attribute[0] == 'B' {
				f.Previous = m.Labels[i/len(m.Labels)]
			}
			at := sort.Search(len(top), func(k int) bool { return top[k].Weight < w })
			top = slices.Insert(top[:min(len(top), n-1)], at, f)
		}
	}
	return top
}
