package optimize

import (
	"encoding/binary"
	"math"
	"slices"

	"keymill/internal/support/wire"
)

// StateSize returns about how many bytes AppendState adds.
func (m *Minimizer) StateSize() int { return 4*(3+memory)*len(m.x) + 4096 }

// AppendState appends all that the following steps depend on, between Steps.
func (m *Minimizer) AppendState(dst []byte) []byte {
	table, _ := binary.Append(nil, binary.LittleEndian, &m.history) // a fixed-size value cannot fail
	dst = wire.AppendArray(binary.LittleEndian.AppendUint64(dst, math.Float64bits(m.value)), table)
	for _, vector := range [][]float32{m.x, m.gradient, m.Scale} {
		dst = wire.AppendArray(dst, vector)
	}
	return wire.AppendArray(dst, m.pairs)
}

// Restore reads what AppendState wrote for the same Problem, which must be the
// last thing in r. After an error the Minimizer is as it was.
func (m *Minimizer) Restore(r *wire.Reader) error {
	value := math.Float64frombits(r.Uint64())
	var h history
	_, err := binary.Decode(wire.Array[byte](r), binary.LittleEndian, &h)
	x, gradient, scale, pairs := wire.Array[float32](r), wire.Array[float32](r), wire.Array[float32](r), wire.Array[uint32](r)
	n := len(m.x)
	r.Require(err == nil && h.valid() && len(x) == n && len(gradient) == n && len(scale) == n && len(pairs) == len(m.pairs))
	if err := r.Close(); err != nil {
		return err
	}
	m.value, m.history = value, h
	copy(m.x, x)
	copy(m.gradient, gradient)
	copy(m.Scale, scale)
	copy(m.pairs, pairs)
	return nil
}

func (h *history) valid() bool {
	if h.Len > memory {
		return false
	}
	slots := slices.Compact(slices.Sorted(slices.Values(h.slots())))
	return len(slots) == int(h.Len) && (h.Len == 0 || slices.Max(slots) < memory)
}
