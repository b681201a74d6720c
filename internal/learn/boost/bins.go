package boost

import "slices"

const (
	// maxBins is the most values that a feature is reduced to.
	maxBins = 64
	// maxQuantileRows bounds the sample from which thresholds are drawn.
	maxQuantileRows = 20000
)

// column is one feature, with each value replaced by the number of thresholds
// that it is above.
type column struct {
	thresholds []float32
	bins       []uint8
}

func newColumn(d Data, feature int) column {
	rows := len(d.Positive)
	var sample []float32
	for i := 0; i < rows; i += 1 + rows/maxQuantileRows {
		sample = append(sample, d.X[i*d.Features+feature])
	}
	c := column{thresholds: quantiles(sample), bins: make([]uint8, rows)}
	for i := range c.bins {
		bin, _ := slices.BinarySearch(c.thresholds, d.X[i*d.Features+feature])
		c.bins[i] = uint8(bin)
	}
	return c
}

// quantiles gives each bin an equal share of the values that remain, so that a
// feature that is nearly always zero keeps the detail of its tail.
func quantiles(values []float32) []float32 {
	slices.Sort(values)
	var thresholds []float32
	for left := maxBins; left > 1; left-- {
		end := max(1, len(values)/left)
		for end < len(values) && values[end] == values[end-1] {
			end++
		}
		if end >= len(values) {
			break
		}
		thresholds = append(thresholds, values[end-1])
		values = values[end:]
	}
	return thresholds
}
