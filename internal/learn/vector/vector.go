// Package vector is the dense arithmetic of the small learners. Products are
// converted before they are summed, which keeps them from being fused, so every
// processor gives the same bits.
package vector

import "math"

// AddScaled adds a·x to y.
func AddScaled(y []float32, a float32, x []float32) {
	x = x[:len(y)]
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		y[0] += float32(a * x[0])
		y[1] += float32(a * x[1])
		y[2] += float32(a * x[2])
		y[3] += float32(a * x[3])
	}
	for i, v := range x {
		y[i] += float32(a * v)
	}
}

// Dot returns the inner product of two vectors of one length.
func Dot(x, y []float32) float32 {
	var a, b, c, d float32
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		a += float32(x[0] * y[0])
		b += float32(x[1] * y[1])
		c += float32(x[2] * y[2])
		d += float32(x[3] * y[3])
	}
	for i, v := range x {
		a += float32(v * y[i])
	}
	return (a + b) + (c + d)
}

// Normalize scales v to unit length, unless it is zero.
func Normalize(v []float32) {
	if length := float32(math.Sqrt(float64(Dot(v, v)))); length > 0 {
		for i := range v {
			v[i] /= length
		}
	}
}

// Matrix returns rows of zeros.
func Matrix(rows, columns int) [][]float32 {
	cells, m := make([]float32, rows*columns), make([][]float32, rows)
	for i := range m {
		m[i] = cells[i*columns:][:columns]
	}
	return m
}
