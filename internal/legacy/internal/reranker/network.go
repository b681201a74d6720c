package reranker

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"keymill/internal/nn/layer"
	"keymill/internal/nn/vector"
	"keymill/internal/recipe/mention"
)

// features describe one span.
type features struct {
	// Sparse holds the hashes of the features that are present.
	Sparse []uint32
	// Dense values should be of the order of one.
	Dense mention.Features
}

// hidden is the number of rectified linear units.
const hidden = 16

// network is a linear model of sparse and dense features, plus one hidden layer
// over the dense ones. It is safe for concurrent use.
type network struct {
	classes, inputs int
	// rows gives the index of a sparse feature in sparse, which is [feature][class].
	rows   map[uint32]int32
	sparse []float32
	// dense is [unit][input]: the hidden units, then the classes.
	dense []float32
	// bias is by unit, as dense is, and output is [class][hidden unit].
	bias, output []float32
}

// Predict returns the probability of each class.
func (m *network) Predict(in features) []float32 {
	scores := make([]float32, m.classes)
	for _, feature := range in.Sparse {
		if row, ok := m.rows[feature]; ok {
			vector.AddScaled(scores, 1, m.sparse[int(row)*m.classes:][:m.classes])
		}
	}
	sum := func(unit int) float32 { return m.bias[unit] + vector.Dot(m.dense[unit*m.inputs:][:m.inputs], in.Dense) }
	var units [hidden]float32
	for u := range units {
		units[u] = max(0, sum(u))
	}
	for c := range scores {
		scores[c] += sum(hidden+c) + vector.Dot(m.output[c*hidden:][:hidden], units[:])
	}
	layer.Softmax(scores)
	return scores
}

const formatVersion = 1

// unmarshalNetwork reads little-endian 32-bit words: the version, the numbers of
// classes, inputs and sparse features, the features' hashes in order, and then
// the sparse, dense, bias and output weights.
func unmarshalNetwork(data []byte) (*network, error) {
	damaged := errors.New("the network is damaged")
	var header [4]uint32
	n, err := binary.Decode(data, binary.LittleEndian, &header)
	if err != nil {
		return nil, damaged
	} else if header[0] != formatVersion {
		return nil, fmt.Errorf("the network has format version %d, and this keymill reads version %d", header[0], formatVersion)
	}
	classes, inputs, features := int(header[1]), int(header[2]), int(header[3])
	if classes < 1 || max(classes, inputs) > 1<<16 || len(data)-n != 4*(features*(1+classes)+(hidden+classes)*(inputs+1)+classes*hidden) {
		return nil, damaged
	}
	m := &network{classes: classes, inputs: inputs, rows: make(map[uint32]int32, features)}
	for row := range features {
		m.rows[binary.LittleEndian.Uint32(data[n+4*row:])] = int32(row)
	}
	m.sparse, m.dense = make([]float32, features*classes), make([]float32, (hidden+classes)*inputs)
	m.bias, m.output = make([]float32, hidden+classes), make([]float32, classes*hidden)
	rest := bytes.NewReader(data[n+4*features:])
	isWild := func(w float32) bool { return !(max(w, -w) < 1e6) }
	for _, weights := range [][]float32{m.sparse, m.dense, m.bias, m.output} {
		if binary.Read(rest, binary.LittleEndian, weights) != nil || slices.ContainsFunc(weights, isWild) {
			return nil, damaged
		}
	}
	return m, nil
}
