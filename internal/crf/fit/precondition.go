package fit

import (
	"context"
	"math"
)

func (t *Trainer) precondition(context.Context) error {
	for row, count := range t.index.Counts {
		offset, width := t.layout.Place(row)
		scale := float32(float64(t.index.Copies[row]) / math.Sqrt(1+float64(count)))
		for i := range width {
			t.minimizer.Scale[offset+i] = scale
		}
	}
	return nil
}
