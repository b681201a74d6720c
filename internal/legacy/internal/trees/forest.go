package trees

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

const (
	forestVersion = 1
	maxDepth      = 10
	// Trees are added up in groups of four. Another order would round otherwise.
	groupSize = 4
)

// forest is a sum of boosted, complete binary trees of one depth. It is safe for
// concurrent use.
type forest struct {
	header
	// Each tree has 1<<Depth nodes.
	nodes []node
}

type header struct {
	Version, Features, Depth, Nodes uint32
	Bias                            float32
}

// node holds a split and a leaf. The splits are in heap order from index 1, and
// send a row right when its feature is above the threshold.
type node struct {
	Feature         uint32
	Threshold, Leaf float32
}

// score returns the log-odds that a row is positive.
func (m *forest) score(x []float32) float32 {
	sum, size := m.Bias, 1<<m.Depth
	leaf := func(tree int) float32 {
		nodes, at := m.nodes[tree*size:], 1
		for at < size {
			at = 2*at + int(one(x[nodes[at].Feature] > nodes[at].Threshold))
		}
		return nodes[at-size].Leaf
	}
	for tree := 0; tree < len(m.nodes)/size; tree += groupSize {
		sum += (leaf(tree) + leaf(tree+1)) + (leaf(tree+2) + leaf(tree+3))
	}
	return sum
}

// probability turns log-odds into a probability, to about four digits. Unlike
// math.Exp, it gives the same bits on every processor.
func probability(logOdds float32) float32 {
	// exp(x) = exp(x/256)^256, and near zero four terms of the series suffice.
	z := float64(float64(-max(-30, min(30, logOdds))) / 256)
	e := 1 + float64(z*(1+float64(z*(0.5+z/6))))
	for range 8 {
		e = float64(e * e)
	}
	return float32(1 / (1 + e))
}

// openForest reads a header and then the nodes.
func openForest(data []byte) (*forest, error) {
	le, damaged := binary.LittleEndian, errors.New("boosted trees are damaged")
	var h header
	n, err := binary.Decode(data, le, &h)
	if err != nil {
		return nil, damaged
	}
	if h.Version != forestVersion {
		return nil, fmt.Errorf("boosted trees have format version %d, and this program reads version %d", h.Version, forestVersion)
	}
	data = data[n:]
	if h.Depth < 1 || h.Depth > maxDepth || h.Nodes%(groupSize<<h.Depth) != 0 || int64(len(data)) != int64(h.Nodes)*int64(binary.Size(node{})) {
		return nil, damaged
	}
	m := &forest{h, make([]node, h.Nodes)}
	if _, err := binary.Decode(data, le, m.nodes); err != nil || slices.ContainsFunc(m.nodes, func(n node) bool { return n.Feature >= h.Features }) {
		return nil, damaged
	}
	return m, nil
}
