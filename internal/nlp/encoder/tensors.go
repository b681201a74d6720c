package encoder

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/nlpodyssey/safetensors"

	"keymill/internal/nn/vector"
)

// tensors reads a safetensors file one tensor at a time, by BERT's names. After
// a failure it gives empty matrices, and err says why.
type tensors struct {
	data  *io.SectionReader
	infos map[string]*safetensors.TensorInfo
	err   error
}

// bertName turns the other names that a tensor may have into BERT's.
var bertName = strings.NewReplacer(
	"distilbert.", "", "roberta.", "", "bert.", "", ".gamma", ".weight", ".beta", ".bias",
	"transformer.", "encoder.", "q_lin", "self.query", "k_lin", "self.key", "v_lin", "self.value", "out_lin", "output.dense",
	"sa_layer_norm", "attention.output.LayerNorm", "ffn.lin1", "intermediate.dense", "ffn.lin2", "output.dense",
	"output_layer_norm", "output.LayerNorm",
)

// maxHeaderBytes is the format's own limit.
const maxHeaderBytes = 100_000_000

var errDamagedWeights = errors.New("its " + weightsFile + " is truncated or damaged: fetch or save it again")

func openTensors(file *io.SectionReader) (*tensors, error) {
	var length uint64
	var metadata safetensors.Metadata
	if binary.Read(file, binary.LittleEndian, &length) != nil || length > maxHeaderBytes ||
		json.NewDecoder(io.LimitReader(file, int64(length))).Decode(&metadata) != nil {
		return nil, errDamagedWeights
	}
	start := 8 + int64(length)
	t := &tensors{data: io.NewSectionReader(file, start, max(0, file.Size()-start)), infos: map[string]*safetensors.TensorInfo{}}
	for name, info := range metadata.Tensors() {
		if info.DataOffsets[0] > info.DataOffsets[1] || info.DataOffsets[1] > uint64(t.data.Size()) {
			return nil, errDamagedWeights
		}
		t.infos[bertName.Replace(name)] = info
	}
	return t, nil
}

// matrix returns the first rows of a tensor that has the given number of columns.
func (t *tensors) matrix(name string, rows, columns int) vector.View {
	if t.err != nil {
		return vector.View{}
	}
	values, err := t.read(name, rows*columns, columns)
	if err != nil {
		t.err = fmt.Errorf("the tensor %s in its %s %w", name, weightsFile, err)
		return vector.View{}
	}
	return vector.ViewOf(values, rows, columns)
}

func (t *tensors) row(name string, length int) []float32 { return t.matrix(name, 1, length).Data }

func (t *tensors) read(name string, count, columns int) ([]float32, error) {
	info := t.infos[name]
	if info == nil {
		return nil, errors.New("is missing")
	}
	decode := decoder(info.DType)
	if decode == nil {
		return nil, fmt.Errorf("has the type %s, and keymill reads F32, F16 and BF16", info.DType)
	}
	size := int(info.DType.Size())
	if n := len(info.Shape); n == 0 || info.Shape[n-1] != uint64(columns) || info.DataOffsets[1]-info.DataOffsets[0] < uint64(count*size) {
		return nil, fmt.Errorf("has the shape %v, which does not fit the configuration and the tokenizer", info.Shape)
	}
	raw, values := make([]byte, count*size), make([]float32, count)
	if _, err := t.data.ReadAt(raw, int64(info.DataOffsets[0])); err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	for i := range values {
		if values[i] = decode(raw[i*size:]); !(values[i] > -65504 && values[i] < 65504) {
			return nil, errors.New("holds a number that is not finite, or is huge")
		}
	}
	return values, nil
}

func decoder(t safetensors.DType) func([]byte) float32 {
	switch t {
	case safetensors.F32:
		return func(b []byte) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(b)) }
	case safetensors.BF16:
		return func(b []byte) float32 { return math.Float32frombits(uint32(binary.LittleEndian.Uint16(b)) << 16) }
	case safetensors.F16:
		return func(b []byte) float32 {
			half := uint32(binary.LittleEndian.Uint16(b))
			return math.Float32frombits(half&0x8000<<16|half&0x7fff<<13) * 0x1p112 // which corrects the exponent's bias
		}
	}
	return nil
}
