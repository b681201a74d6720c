package network

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func train(t testing.TB, examples []Example, classes int) *Model {
	m, err := Train(t.Context(), examples, Options{Inputs: len(examples[0].Dense), Classes: classes, Epochs: 10, SparseRate: 0.02, DenseRate: 0.05})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// No linear model does better than three in four on this.
func exclusiveOr(n int) []Example {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	examples := make([]Example, n)
	for i := range examples {
		x, y := random.Float32()*4-2, random.Float32()*4-2
		examples[i] = Example{Input: Input{Sparse: []uint32{random.Uint32N(5)}, Dense: []float32{x, y}}}
		if x*y > 0 {
			examples[i].Class = 1
		}
	}
	return examples
}

func TestHiddenLayerLearnsExclusiveOr(t *testing.T) {
	m, right := train(t, exclusiveOr(1000), 2), 0
	for _, e := range exclusiveOr(200) {
		if m.Predict(e.Input)[e.Class] > 0.5 {
			right++
		}
	}
	if right < 190 {
		t.Errorf("%d of 200 are right", right)
	}
}

func TestProbabilitiesAreTheFrequencies(t *testing.T) {
	want := map[uint32][]float64{7: {0.7, 0.2, 0.1}, 8: {0.1, 0.3, 0.6}}
	var examples []Example
	for _, feature := range []uint32{7, 8} {
		for class, p := range want[feature] {
			examples = append(examples, slices.Repeat([]Example{{Input{Sparse: []uint32{feature}}, class}}, int(500*p))...)
		}
	}
	m := train(t, examples, 3)
	for feature, frequencies := range want {
		for class, p := range m.Predict(Input{Sparse: []uint32{feature, 99}}) {
			if math.Abs(float64(p)-frequencies[class]) > 0.03 {
				t.Errorf("feature %d, class %d: %.3f, want %.1f", feature, class, p, frequencies[class])
			}
		}
	}
}

func TestStoredModelIsTheSame(t *testing.T) {
	examples := exclusiveOr(100)
	m := train(t, examples, 2)
	data := m.Marshal()
	if !bytes.Equal(data, train(t, examples, 2).Marshal()) {
		t.Error("two trainings differ")
	}
	read, err := Unmarshal(data)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range examples {
		if got, want := read.Predict(e.Input), m.Predict(e.Input); !slices.Equal(got, want) {
			t.Fatalf("read back, it predicts %v, not %v", got, want)
		}
	}
	for n := range data {
		if _, err := Unmarshal(data[:n]); err == nil {
			t.Fatalf("%d of %d bytes were accepted", n, len(data))
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	f.Add(train(f, exclusiveOr(10), 2).Marshal())
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Unmarshal(data)
		if err != nil {
			return
		}
		if p := m.Predict(Input{Sparse: []uint32{0, 1}, Dense: make([]float32, m.Inputs())})[0]; !(p >= 0 && p <= 1) {
			t.Errorf("probability %v", p)
		}
	})
}
