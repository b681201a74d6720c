package crf

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
)

// An item model is CRFsuite's kind of model: each token, or item, comes with its
// own attributes, which have values. It is held as a Model in which every name
// has StatePrefix before it. The transitions, if any, are the last attribute.
const (
	StatePrefix = "U"
	Transitions = "B"
)

const (
	// Unknown is the ID of an attribute that a model does not have.
	Unknown = math.MaxUint32
	// MaxValue bounds the size of an attribute's value, and maxItemWeight that of
	// its weight, so that sums of their products are finite in float32.
	MaxValue      = 1e19
	maxItemWeight = 1e13
)

// Numbered is a sequence of items whose attributes are given by number.
type Numbered struct {
	// Token t has the attributes IDs[Ends[t-1]:Ends[t]].
	Ends, IDs []uint32
	// Values holds a value for each ID, or is empty if they are all 1.
	Values []float64
	// Vectors is empty, or holds a dense vector for each token in turn.
	Vectors []float32
	// Labels holds each token's label. Tagging does not need them.
	Labels []string
}

// VectorAttribute returns the name that a model gives to an element of the dense vectors.
func VectorAttribute(i int) string { return "vector[" + strconv.Itoa(i) + "]" }

// Width returns the length of each token's dense vector.
func (s *Numbered) Width() int { return len(s.Vectors) / max(len(s.Ends), 1) }

// Check reports slices that do not fit together, and values that are out of
// range. IDs must be Unknown or below attributes.
func (s *Numbered) Check(attributes int) error {
	last := 0
	if len(s.Ends) > 0 {
		last = int(s.Ends[len(s.Ends)-1])
	}
	switch {
	case !slices.IsSorted(s.Ends) || last != len(s.IDs):
		return fmt.Errorf("the tokens' ends do not rise to the number of IDs, which is %d", len(s.IDs))
	case len(s.Values) > 0 && len(s.Values) != len(s.IDs):
		return fmt.Errorf("there are %d values for %d attributes", len(s.Values), len(s.IDs))
	case s.Width()*len(s.Ends) != len(s.Vectors):
		return fmt.Errorf("%d numbers do not make a vector of one length for each of %d tokens", len(s.Vectors), len(s.Ends))
	}
	tokenOf := func(i int) int {
		token, _ := slices.BinarySearch(s.Ends, uint32(i+1))
		return token
	}
	for i, id := range s.IDs {
		if int(id) >= attributes && id != Unknown {
			return fmt.Errorf("token %d: no attribute has the ID %d", tokenOf(i), id)
		}
	}
	for i, value := range s.Values {
		if !inRange(value) {
			return fmt.Errorf("token %d: %w", tokenOf(i), valueError(value))
		}
	}
	for i, value := range s.Vectors {
		if !inRange(float64(value)) {
			return fmt.Errorf("token %d: %w", i/s.Width(), valueError(float64(value)))
		}
	}
	return nil
}

func inRange(value float64) bool { return math.Abs(value) <= MaxValue }

func valueError(value float64) error {
	return fmt.Errorf("a value is %g, and must be a number from %g to %g", value, -MaxValue, MaxValue)
}

// Weight is one weight of a model. Place is a label, or for a B attribute
// the previous label times the number of labels plus the label.
type Weight struct {
	Attribute, Place int
	Value            float32
}

// NewItemModel checks and keeps its arguments. Weights that are left out are zero.
func NewItemModel(labels, attributes []string, weights []Weight) (*Model, error) {
	return NewSparseModel(&Template{}, labels, attributes, weights)
}

// NewSparseModel is like NewItemModel, but takes a template. An empty template gives an item model.
func NewSparseModel(template *Template, labels, attributes []string, weights []Weight) (*Model, error) {
	s := &sparseWeights{starts: make([]uint32, len(attributes)+1), entries: make([]entry, len(weights))}
	m := &Model{Items: len(template.Rules) == 0, Template: template, Columns: template.Columns(), Labels: labels, Attributes: attributes, sparse: s}
	if err := m.checkNames(); err != nil {
		return nil, err
	}
	slices.SortFunc(weights, func(a, b Weight) int { return cmp.Or(a.Attribute-b.Attribute, a.Place-b.Place) })
	for i, w := range weights {
		switch {
		case uint(w.Attribute) >= uint(len(attributes)) || uint(w.Place) >= uint(Width(attributes[w.Attribute], len(labels))):
			return nil, errors.New("the model has a weight for an attribute or label that it does not list")
		case i > 0 && w.Attribute == weights[i-1].Attribute && w.Place == weights[i-1].Place:
			return nil, errors.New("the model has the same feature twice")
		case !(max(w.Value, -w.Value) <= maxItemWeight):
			return nil, fmt.Errorf("the model has the weight %g, which is out of range", w.Value)
		}
		s.entries[i] = entry{uint32(w.Place), w.Value}
		s.starts[w.Attribute+1]++
	}
	for a := range attributes {
		s.starts[a+1] += s.starts[a]
	}
	return m, nil
}

// StateAttributes returns how many attributes come before the first that starts with B. In
// an item model, and in one read from Wapiti's file, all the others start with B too.
func (m *Model) StateAttributes() int {
	return sort.Search(len(m.Attributes), func(a int) bool { return m.Attributes[a][0] == 'B' })
}

// AttributeID returns the number of an item model's attribute, or Unknown. The
// name has no prefix.
func (m *Model) AttributeID(name string) uint32 { return m.table().id(name) }
