// Package encodertest makes tiny encoders with random weights, for tests that need no network.
package encodertest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/nlpodyssey/safetensors"

	"keymill/internal/support/wire"
)

// The sizes of the encoder. None is a multiple of what the kernels want.
const (
	Hidden, Inner, Heads, Layers = 40, 72, 2, 2
	Positions                    = 48
)

// Pieces is the vocabulary: the special pieces, and then every small letter and digit.
func Pieces() []string {
	pieces := []string{"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "of", ".", ",", "-", "(", ")"}
	for _, r := range "abcdefghijklmnopqrstuvwxyz0123456789" {
		pieces = append(pieces, string(r), "##"+string(r))
	}
	return pieces
}

// Weights returns a BERT's tensors by name, each as its rows.
func Weights(seed uint64) map[string][][]float32 {
	random, tensors := rand.New(rand.NewPCG(seed, 1)), map[string][][]float32{}
	add := func(name string, rows, columns int, mean float32) {
		for range rows {
			row := make([]float32, columns)
			for i := range row {
				row[i] = mean + float32(random.IntN(1025)-512)/2048
			}
			tensors[name] = append(tensors[name], row)
		}
	}
	linear := func(name string, outputs, inputs int) {
		add(name+".weight", outputs, inputs, 0)
		add(name+".bias", 1, outputs, 0)
	}
	norm := func(name string) {
		add(name+".LayerNorm.weight", 1, Hidden, 1)
		add(name+".LayerNorm.bias", 1, Hidden, 0)
	}
	add("embeddings.word_embeddings.weight", len(Pieces()), Hidden, 0)
	add("embeddings.position_embeddings.weight", Positions, Hidden, 0)
	add("embeddings.token_type_embeddings.weight", 2, Hidden, 0)
	norm("embeddings")
	for i := range Layers {
		prefix := fmt.Sprintf("encoder.layer.%d.", i)
		for _, part := range []string{"self.query", "self.key", "self.value", "output.dense"} {
			linear(prefix+"attention."+part, Hidden, Hidden)
		}
		norm(prefix + "attention.output")
		linear(prefix+"intermediate.dense", Inner, Hidden)
		linear(prefix+"output.dense", Hidden, Inner)
		norm(prefix + "output")
	}
	return tensors
}

// Write saves the encoder of that seed in a folder, as transformers would.
func Write(folder string, seed uint64) error {
	views := map[string]safetensors.TensorView{}
	for name, rows := range Weights(seed) {
		shape := []uint64{uint64(len(rows)), uint64(len(rows[0]))}
		if len(rows) == 1 {
			shape = shape[1:]
		}
		var data []byte
		for _, row := range rows {
			data = append(data, wire.Bytes(row)...)
		}
		views[name], _ = safetensors.NewTensorView(safetensors.F32, shape, data) // the shape fits
	}
	weights, err := safetensors.Serialize(views, map[string]string{"format": "pt"})
	if err != nil {
		return err
	}
	config, _ := json.Marshal(map[string]any{
		"model_type": "bert", "hidden_size": Hidden, "intermediate_size": Inner, "num_attention_heads": Heads,
		"num_hidden_layers": Layers, "max_position_embeddings": Positions, "vocab_size": len(Pieces()),
	})
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	for name, data := range map[string][]byte{"config.json": config, "model.safetensors": weights, "vocab.txt": []byte(strings.Join(Pieces(), "\n") + "\n")} {
		if err := os.WriteFile(filepath.Join(folder, name), data, 0o666); err != nil {
			return err
		}
	}
	return nil
}
