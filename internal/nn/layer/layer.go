// Package layer holds the layers from which networks are built. A network's
// weights are one slice, in which each layer has its place. A layer serves one
// goroutine, and only reads the weights.
package layer

import (
	"math"
	"math/rand/v2"
	"slices"

	"keymill/internal/crf/kernel"
	"keymill/internal/nn"
	"keymill/internal/nn/vector"
)

// Layout gives layers their places, one after another.
type Layout struct {
	// Size is the number of weights.
	Size   int
	layers []*Dense
}

// Dense adds a layer that maps each row of inputs to a row of outputs.
func (l *Layout) Dense(inputs, outputs int) *Dense { return l.add(inputs, outputs, 1) }

// Convolution adds a layer that reads each row together with the rows before and
// after it. Its inputs, and the gradient of its outputs, must be Padded.
func (l *Layout) Convolution(inputs, outputs int) *Dense { return l.add(inputs, outputs, 3) }

func (l *Layout) add(inputs, outputs, window int) *Dense {
	d := &Dense{offset: l.Size, inputs: inputs, outputs: outputs, window: window}
	l.Size += (1 + window*inputs) * outputs
	l.layers = append(l.layers, d)
	return d
}

// RandomWeights returns weights to start from, the same for the same seed.
func (l *Layout) RandomWeights(seed uint64) []float32 {
	weights, random := make([]float32, l.Size), rand.New(rand.NewPCG(seed, 0))
	for _, d := range l.layers {
		width := float32(math.Sqrt(12 / float64(d.window*d.inputs)))
		for i := range d.window * d.inputs * d.outputs {
			weights[d.offset+d.outputs+i] = (float32(random.Float32()) - 0.5) * width
		}
	}
	return weights
}

// SetWeights points every layer at its part of the weights. Call it again when they change.
func (l *Layout) SetWeights(weights []float32) {
	for _, d := range l.layers {
		d.bias = weights[d.offset:][:d.outputs]
		d.matrix = vector.ViewOf(weights[d.offset+d.outputs:], d.window*d.inputs, d.outputs)
		d.reversed.Rows = 0
	}
}

// Dense is an affine layer. Its weights are a bias and then a row for each input.
type Dense struct {
	offset, inputs, outputs, window int

	bias   []float32
	matrix vector.View
	// reversed carries a gradient from outputs to inputs. It is made on first use.
	reversed vector.View
	gradient vector.View
}

// Inputs returns the number of the layer's inputs, over its whole window.
func (d *Dense) Inputs() int { return d.window * d.inputs }

// Place returns where, among a network's weights, the one from an input to an output lies. The bias is input -1.
func (d *Dense) Place(input, output int) int { return d.offset + (1+input)*d.outputs + output }

// Padded makes v a matrix of zeros with a row to spare above and below, and
// returns the rows between those two.
func Padded(v *vector.View, rows, columns int) vector.View {
	v.Reset(rows+2, columns)
	return Inner(*v)
}

// Inner returns all but the spare rows of a Padded matrix.
func Inner(padded vector.View) vector.View { return padded.Block(1, 0, padded.Rows-2, padded.Columns) }

// windows returns, for each row, all that the layer reads with it.
func (d *Dense) windows(v vector.View) vector.View {
	return vector.View{Data: v.Data, Rows: v.Rows - d.window + 1, Columns: d.window * v.Columns, Stride: v.Stride}
}

// Forward sets out to the layer's outputs.
func (d *Dense) Forward(out, in vector.View) {
	for i := range out.Rows {
		copy(out.Row(i), d.bias)
	}
	vector.MulAdd(out, d.windows(in), d.matrix)
}

// AddGradient adds the gradient of the layer's weights to sums, given its inputs
// and the gradient of its outputs.
func (d *Dense) AddGradient(sums nn.Sums, in, outGradient vector.View) {
	if d.window > 1 {
		outGradient = Inner(outGradient)
	}
	d.gradient.Reset(1+d.matrix.Rows, d.outputs)
	for i := range outGradient.Rows {
		vector.AddScaled(d.gradient.Row(0), 1, outGradient.Row(i))
	}
	vector.MulAddTransposed(d.gradient.Block(1, 0, d.matrix.Rows, d.outputs), d.windows(in), outGradient)
	sums.Add(d.offset, d.gradient.Data)
}

// Backward adds the gradient of the layer's inputs to inGradient, which is not padded.
func (d *Dense) Backward(inGradient, outGradient vector.View) {
	if d.reversed.Rows == 0 {
		d.reversed.Reset(d.window*d.outputs, d.inputs)
		for i := range d.matrix.Rows {
			// An input's first neighbour reads it as its last.
			cells := d.reversed.Data[(d.window-1-i/d.inputs)*d.outputs*d.inputs+i%d.inputs:]
			for j, w := range d.matrix.Row(i) {
				cells[j*d.inputs] = w
			}
		}
	}
	vector.MulAdd(inGradient, d.windows(outGradient), d.reversed)
}

// Sigmoid returns 1/(1+exp(-x)), with the same bits on every processor.
func Sigmoid(x float32) float32 {
	e := kernel.ScalarExp(min(x, -x))
	if x < 0 {
		return e / (1 + e)
	}
	return 1 / (1 + e)
}

// Softmax turns scores into probabilities, with the same bits on every processor.
func Softmax(scores []float32) {
	top, sum := slices.Max(scores), float32(0)
	for c := range scores {
		scores[c] = kernel.ScalarExp(scores[c] - top)
		sum += scores[c]
	}
	for c := range scores {
		scores[c] /= sum
	}
}
