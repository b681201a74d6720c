package encoder

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"keymill/internal/nn/vector"
	"keymill/internal/support/wire"
)

// convert makes the file that Open reads from a model's folder. Its Ref has no name yet.
// If wanted is not empty, the model must have that digest.
func convert(folder string, layers int, wanted string) (Ref, []byte, error) {
	c, h, err := readConfig(folder, layers)
	if err != nil {
		return Ref{}, nil, err
	}
	spec, err := readTokenizer(folder)
	if err == nil {
		_, err = newTokenizer(spec)
	}
	if err != nil {
		return Ref{}, nil, err
	}
	weights, err := os.Open(filepath.Join(folder, weightsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return Ref{}, nil, lacks(weightsFile)
	} else if err != nil {
		return Ref{}, nil, err
	}
	defer weights.Close()
	digest, size, err := digestOf(c, spec, weights)
	if err != nil {
		return Ref{}, nil, err
	}
	if wanted != "" && digest != wanted {
		// The second release lower-cased every vocabulary that had no settings, and its models need that.
		spec.Lowercase, spec.StripAccents = true, true
		if lowered, _, _ := digestOf(c, spec, weights); lowered != wanted {
			return Ref{}, nil, fmt.Errorf("its digest is %.12s, and the model was trained with %.12s", digest, wanted)
		}
	}
	t, err := openTensors(io.NewSectionReader(weights, 0, size))
	if err != nil {
		return Ref{}, nil, err
	}
	headerJSON, _ := json.Marshal(h) // plain values
	specJSON, _ := json.Marshal(spec)
	w := &writer{tensors: t, header: h, file: wire.AppendArray(wire.AppendArray(fileFormat.Start(0), headerJSON), specJSON)}
	w.embeddings(c, len(spec.Pieces))
	for i := range h.Layers {
		w.layer(fmt.Sprintf("encoder.layer.%d.", i))
	}
	return Ref{Digest: cmp.Or(wanted, digest), Layers: h.Layers, Dimensions: h.Hidden}, w.file, w.err
}

// digestOf hashes config.json, the tokenizer as it was read, and the weights' file, whose size it returns.
func digestOf(c config, spec tokenizerSpec, weights io.ReaderAt) (string, int64, error) {
	specJSON, _ := json.Marshal(spec) // plain values
	digest := sha256.New()
	digest.Write(slices.Concat(c.file, specJSON))
	size, err := io.Copy(digest, io.NewSectionReader(weights, 0, math.MaxInt64))
	return hex.EncodeToString(digest.Sum(nil)), size, err
}

// writer appends tensors to the converted file.
type writer struct {
	*tensors
	header
	file []byte
}

func (w *writer) embeddings(c config, pieces int) {
	table := w.matrix("embeddings.word_embeddings.weight", pieces, w.Hidden)
	positions := w.matrix("embeddings.position_embeddings.weight", c.firstPosition()+w.Window, w.Hidden)
	segment := make([]float32, w.Hidden)
	if c.Type != "distilbert" {
		segment = w.row("embeddings.token_type_embeddings.weight", w.Hidden)
	}
	if w.err != nil {
		return
	}
	scales, values := make([]float32, pieces), make([]byte, 0, len(table.Data))
	for i := range scales {
		row := table.Row(i)
		scales[i] = max(slices.Max(row), -slices.Min(row), 1e-20) / 127
		for _, v := range row {
			values = append(values, byte(int8(math.RoundToEven(float64(v/scales[i])))))
		}
	}
	// Every piece is in the first segment, so its vector joins the positions'.
	for i := range positions.Rows {
		vector.AddScaled(positions.Row(i), 1, segment)
	}
	w.file = wire.AppendArray(wire.AppendArray(wire.AppendArray(w.file, scales), values), positions.Data[c.firstPosition()*w.Hidden:])
	w.norm("embeddings.LayerNorm")
}

// layer writes in the order in which layer.read reads.
func (w *writer) layer(prefix string) {
	var weights, bias []float32
	for _, part := range []string{"query", "key", "value"} {
		name := prefix + "attention.self." + part
		weights, bias = append(weights, w.matrix(name+".weight", w.Hidden, w.Hidden).Data...), append(bias, w.row(name+".bias", w.Hidden)...)
		if part == "query" {
			root := float32(math.Sqrt(float64(w.Hidden / w.Heads)))
			for _, values := range [][]float32{weights, bias} {
				for i := range values {
					values[i] /= root
				}
			}
		}
	}
	if w.err != nil {
		return
	}
	w.write(vector.ViewOf(weights, 3*w.Hidden, w.Hidden), bias)
	w.linear(prefix+"attention.output.dense", w.Hidden, w.Hidden)
	w.norm(prefix + "attention.output.LayerNorm")
	w.linear(prefix+"intermediate.dense", w.Inner, w.Hidden)
	w.linear(prefix+"output.dense", w.Hidden, w.Inner)
	w.norm(prefix + "output.LayerNorm")
}

func (w *writer) linear(name string, outputs, inputs int) {
	w.write(w.matrix(name+".weight", outputs, inputs), w.row(name+".bias", outputs))
}

func (w *writer) write(weights vector.View, bias []float32) {
	w.file = wire.AppendArray(wire.AppendArray(w.file, vector.Pack(weights)), bias)
}

func (w *writer) norm(name string) {
	w.file = wire.AppendArray(wire.AppendArray(w.file, w.row(name+".weight", w.Hidden)), w.row(name+".bias", w.Hidden))
}
