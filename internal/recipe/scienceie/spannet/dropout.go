package spannet

import (
	"math/rand/v2"

	"keymill/internal/nn/vector"
)

// The places where dropout applies. Each convolution has its own, from firstChange on.
const (
	vectorLayer = iota
	pairLayer
	firstState
	firstChange
)

// dropout hides a share of a layer's values, and scales the rest up to keep their mean.
// A row's mask is a stretch of one long random mask, chosen by a hash of the
// example, the layer and the row. So it costs one multiplication, and the
// backward pass finds it again. A nil dropout hides nothing.
type dropout struct {
	// ofInputs serves the inputs, and ofStates the other layers.
	ofInputs, ofStates []float32
	seed               uint64
}

// maskStarts is the number of different masks.
const maskStarts = 1 << 13

func newDropout(ofInputs, ofStates float32, widest int) *dropout {
	random := rand.New(rand.NewPCG(1, 1))
	mask := func(share float32) []float32 {
		m := make([]float32, maskStarts+widest)
		for i := range m {
			if random.Float32() >= share {
				m[i] = 1 / (1 - share)
			}
		}
		return m
	}
	return &dropout{ofInputs: mask(ofInputs), ofStates: mask(ofStates)}
}

func (d *dropout) start(place, row int) int {
	return int(rand.NewPCG(d.seed, uint64(place)<<32+uint64(row)).Uint64() % maskStarts)
}

// apply masks a layer's values, or their gradient.
func (d *dropout) apply(place int, values vector.View) {
	if d == nil {
		return
	}
	mask := d.ofStates
	if place == vectorLayer {
		mask = d.ofInputs
	}
	for i := range values.Rows {
		vector.Multiply(values.Row(i), mask[d.start(place, i):])
	}
}

func (d *dropout) hidesFeature(index int) bool {
	return d != nil && d.ofInputs[d.start(-1, index)] == 0
}
