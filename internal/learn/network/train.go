package network

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"

	"keymill/internal/learn/vector"
)

// Example is an input with its class.
type Example struct {
	Input
	Class int
}

// Options set the course of stochastic gradient descent. Its rates fall to zero
// in a straight line.
type Options struct {
	// Inputs is the length of each Input.Dense.
	Inputs, Classes, Epochs int
	// SparseRate and DenseRate are the first step sizes.
	SparseRate, DenseRate float32
	// SparseDropout and DenseDropout are the shares of features hidden at each step.
	SparseDropout, DenseDropout float32
}

// negligible is the weight below which a sparse feature is not worth storing.
const negligible = 0.005

// Train minimises cross-entropy. The same examples and options give the same model.
func Train(ctx context.Context, examples []Example, o Options) (*Model, error) {
	t := newTrainer(examples, o)
	steps, step := o.Epochs*len(examples), 0
	for range o.Epochs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, i := range t.random.Perm(len(examples)) {
			t.learn(examples[i], 1-float32(step)/float32(steps))
			step++
		}
	}
	maps.DeleteFunc(t.rows, func(_ uint32, row int32) bool {
		return !slices.ContainsFunc(t.sparseRow(row), func(w float32) bool { return max(w, -w) >= negligible })
	})
	return t.Model, nil
}

type trainer struct {
	*Model
	Options
	random *rand.Rand
	// What dropout left of the current example, and the loss's gradient by class.
	present     []int32
	x, gradient []float32
}

func newTrainer(examples []Example, o Options) *trainer {
	m := &Model{classes: o.Classes, inputs: o.Inputs, rows: map[uint32]int32{}}
	for _, e := range examples {
		for _, feature := range e.Sparse {
			if _, ok := m.rows[feature]; !ok {
				m.rows[feature] = int32(len(m.rows))
			}
		}
	}
	m.allocate(len(m.rows))
	t := &trainer{
		Model: m, Options: o, random: rand.New(rand.NewPCG(1, 1)),
		x: make([]float32, m.inputs), gradient: make([]float32, m.classes),
	}
	t.randomize(m.dense[:hidden*m.inputs], 0.3)
	t.randomize(m.output, 0.6)
	return t
}

func (m *Model) allocate(features int) {
	m.sparse = make([]float32, features*m.classes)
	m.dense = make([]float32, (hidden+m.classes)*m.inputs)
	m.bias = make([]float32, hidden+m.classes)
	m.output = make([]float32, m.classes*hidden)
}

func (t *trainer) randomize(weights []float32, width float32) {
	for i := range weights {
		weights[i] = (float32(t.random.Float32()) - 0.5) * width
	}
}

// learn takes one step, of a share of the full rates.
func (t *trainer) learn(e Example, share float32) {
	t.dropOut(e.Input)
	clear(t.gradient)
	for _, row := range t.present {
		vector.AddScaled(t.gradient, 1/(1-t.SparseDropout), t.sparseRow(row))
	}
	var units, unitGradient [hidden]float32
	t.forward(t.gradient, &units, t.x)
	t.gradient[e.Class]--

	for _, row := range t.present {
		vector.AddScaled(t.sparseRow(row), -share*t.SparseRate, t.gradient)
	}
	rate := -share * t.DenseRate
	descend := func(unit int, gradient float32) {
		vector.AddScaled(t.denseRow(unit), rate*gradient, t.x)
		t.bias[unit] += float32(rate * gradient)
	}
	for c, g := range t.gradient {
		descend(hidden+c, g)
		vector.AddScaled(unitGradient[:], g, t.outputRow(c))
		vector.AddScaled(t.outputRow(c), rate*g, units[:])
	}
	for u, g := range unitGradient {
		if units[u] > 0 {
			descend(u, g)
		}
	}
}

func (t *trainer) dropOut(in Input) {
	t.present = t.present[:0]
	for _, feature := range in.Sparse {
		if t.random.Float32() >= t.SparseDropout {
			t.present = append(t.present, t.rows[feature])
		}
	}
	for i, v := range in.Dense {
		if t.x[i] = v / (1 - t.DenseDropout); t.DenseDropout > 0 && t.random.Float32() < t.DenseDropout {
			t.x[i] = 0
		}
	}
}
