// Package encoder gives each token a vector from the lower layers of a
// pretrained BERT- or RoBERTa-style transformer.
//
// Import converts a model from Hugging Face's files into one compact file, with
// 8-bit weights and only the layers that are wanted. Open reads that file. The
// vectors have the same bits on every processor.
package encoder

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"keymill/internal/doc"
	"keymill/internal/nn/vector"
	"keymill/internal/support/wire"
)

// Version goes up whenever the same model and text would give other vectors.
const Version = 1

// Ref names an encoder exactly.
type Ref struct {
	// Name is a model's name on the hub, or the base name of its folder.
	Name string `json:"name"`
	// Revision is the hub's commit, and is empty for a folder.
	Revision string `json:"revision,omitempty"`
	// Digest is the SHA-256 of the model's configuration, tokenizer and weights.
	Digest string `json:"digest"`
	// Layers is how many of its layers are run.
	Layers int `json:"layers"`
	// Dimensions is the length of its vectors.
	Dimensions int `json:"dimensions"`
}

func (r Ref) String() string {
	if r.Revision != "" {
		return fmt.Sprintf("%s@%.12s", r.Name, r.Revision)
	}
	return r.Name
}

// ID is the name of the converted file. It is the same wherever the model came from.
func (r Ref) ID() string { return fmt.Sprintf("%s-%d-v%d", r.Digest, r.Layers, Version) }

// fileFormat is the converted file: a header as JSON, the tokenizer as JSON, the
// embeddings, and then each layer's arrays in the order of layer.read.
var fileFormat = wire.Format{Name: "keymill encoder", Version: Version}

type header struct {
	// Hidden is the length of a vector, and Inner that of the feed-forward layers.
	Hidden, Inner, Heads, Layers int
	// Window is the most pieces that are encoded together, with the two special ones at the edges.
	Window  int
	Epsilon float32
}

// Model is an encoder. It is safe for concurrent use.
type Model struct {
	header
	tokenizer *tokenizer
	// pieces holds a row of signed bytes for each piece, in units of its scale.
	pieces      []byte
	pieceScales []float32
	positions   []float32
	inputNorm   norm
	layers      []layer
	workspaces  sync.Pool
}

// Open reads what Import made. The model shares the file's memory.
func Open(file []byte) (*Model, error) {
	m, r := &Model{}, fileFormat.Open(file)
	var spec tokenizerSpec
	r.Require(json.Unmarshal(wire.Array[byte](r), &m.header) == nil && json.Unmarshal(wire.Array[byte](r), &spec) == nil)
	if !r.Require(m.valid()) {
		return nil, r.Close()
	}
	m.pieceScales = readFloats(r, len(spec.Pieces))
	m.pieces = wire.Array[byte](r)
	r.Require(len(m.pieces) == len(spec.Pieces)*m.Hidden)
	m.positions = readFloats(r, m.Window*m.Hidden)
	m.inputNorm.read(r, m.Hidden)
	m.layers = make([]layer, m.Layers)
	for i := range m.layers {
		m.layers[i].read(r, m.header)
	}
	err := r.Close()
	if err != nil {
		return nil, err
	}
	m.workspaces.New = func() any { return &workspace{Model: m} }
	m.tokenizer, err = newTokenizer(spec)
	return m, err
}

// maxLayers and maxWidth are far above any encoder's.
const maxLayers, maxWidth = 100, 1 << 16

func (h header) valid() bool {
	return min(h.Hidden, h.Inner, h.Heads) > 0 && max(h.Hidden, h.Inner) <= maxWidth && h.Hidden%h.Heads == 0 &&
		h.Layers >= 0 && h.Layers <= maxLayers && h.Window >= minWindow && h.Window <= maxWindow && h.Epsilon > 0
}

// readFloats copies an array, which aligns it.
func readFloats(r *wire.Reader, length int) []float32 {
	array := wire.Array[float32](r)
	r.Require(len(array) == length)
	return slices.Clone(array)
}

// Dimensions is the length of a vector.
func (m *Model) Dimensions() int { return m.Hidden }

// Encode returns a row for each token of the sentences: the mean of its pieces'
// states after the last layer. That layer's gain and bias are left out, so a
// piece's elements have mean 0 and variance 1.
//
// Neighbouring sentences are read together, in windows of about equal length.
func (m *Model) Encode(sentences []doc.Sentence) vector.View {
	w := m.workspaces.Get().(*workspace)
	defer m.workspaces.Put(w)
	words := m.split(sentences)
	var out vector.View
	out.Reset(len(words), m.Hidden)
	row := 0
	for _, window := range windows(words, m.Window-2) {
		ids := []int{m.tokenizer.first}
		for _, word := range window {
			ids = append(ids, word.pieces...)
		}
		states, at := w.run(append(ids, m.tokenizer.last)), 1
		for _, word := range window {
			for range word.pieces {
				vector.AddScaled(out.Row(row), 1/float32(len(word.pieces)), states.Row(at))
				at++
			}
			row++
		}
	}
	return out
}
