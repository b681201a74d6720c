package boost

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"
)

// truth has an interaction that no linear model can learn. Feature 2 is noise.
func truth(x []float32) float64 {
	if (x[0] > 0.4) != (x[1] > 0.7) {
		return 0.9
	}
	return 0.05
}

func draw(rows int, seed uint64) Data {
	random := rand.New(rand.NewPCG(seed, 0))
	d := Data{Features: 3}
	for range rows {
		x := []float32{random.Float32(), random.Float32(), random.Float32()}
		d.X, d.Positive = append(d.X, x...), append(d.Positive, random.Float64() < truth(x))
	}
	return d
}

func train(t testing.TB, d Data, o Options) *Model {
	t.Helper()
	m, err := Train(t.Context(), d, o)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestLearnsTheTrueProbabilities(t *testing.T) {
	m := train(t, draw(4000, 1), Options{Trees: 60, Depth: 3, Rate: 0.15, FeatureShare: 1})
	fresh, off := draw(1000, 2), 0.0
	for i := range fresh.Positive {
		x := fresh.X[3*i:][:3]
		off += math.Abs(float64(Probability(m.Score(x))) - truth(x))
	}
	if off/1000 > 0.05 {
		t.Errorf("probabilities are off by %.3f on average", off/1000)
	}
}

func TestWeightsCountAsRepeats(t *testing.T) {
	d := Data{Features: 1, X: make([]float32, 2), Positive: []bool{true, false}, Weights: []float32{100, 300}}
	if p := Probability(train(t, d, Options{}).Score(d.X[:1])); math.Abs(float64(p)-0.25) > 0.005 {
		t.Errorf("got %v, want 0.25", p)
	}
}

func TestRisingFeatureNeverLowersTheScore(t *testing.T) {
	m := train(t, draw(2000, 1), Options{Trees: 40, Rising: []int{0}})
	for y := float32(0); y < 1; y += 0.1 {
		for x := float32(0); x < 1; x += 0.02 {
			if a, b := m.Score([]float32{x, y, 0.5}), m.Score([]float32{x + 0.02, y, 0.5}); b < a-1e-5 {
				t.Fatalf("the score falls from %v to %v at (%v, %v)", a, b, x, y)
			}
		}
	}
}

func TestSameDataGiveSameBytesAndReadBack(t *testing.T) {
	a, b := train(t, draw(500, 1), Options{Trees: 7}), train(t, draw(500, 1), Options{Trees: 7})
	data := a.Marshal()
	if !bytes.Equal(data, b.Marshal()) {
		t.Error("two runs differ")
	}
	read, err := Unmarshal(data)
	if x := []float32{0.1, 0.9, 0.3}; err != nil || read.Score(x) != a.Score(x) {
		t.Errorf("the model changed when read back (error %v)", err)
	}
	if _, err := Unmarshal(data[:len(data)-1]); err == nil {
		t.Error("a truncated model was read")
	}
}

func TestProbabilityIsTheLogisticFunction(t *testing.T) {
	for x := -12.0; x < 12; x += 0.37 {
		if got, want := float64(Probability(float32(x))), 1/(1+math.Exp(-x)); math.Abs(got/want-1) > 1e-4 {
			t.Errorf("at %v: got %v, want %v", x, got, want)
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	f.Add(train(f, draw(50, 1), Options{Trees: 1, Depth: 1}).Marshal())
	f.Fuzz(func(_ *testing.T, data []byte) {
		if m, err := Unmarshal(data); err == nil && m.Features() < 1000 {
			m.Score(make([]float32, m.Features()))
		}
	})
}
