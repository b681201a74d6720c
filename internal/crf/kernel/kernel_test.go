package kernel

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func floats(r *rand.Rand, n int, size float32) []float32 {
	v := make([]float32, n)
	for i := range v {
		v[i] = size * (2*r.Float32() - 1)
	}
	return v
}

func vecs(r *rand.Rand, n int, size float32) []Vec {
	v := make([]Vec, n)
	for i := range v {
		v[i] = Vec(floats(r, Lanes, size))
	}
	return v
}

// twins runs a kernel in plain Go and in assembly, on copies of a buffer, whose first n elements
// they may write. The rest are guards.
func twins[T any](t *testing.T, name string, buffer []T, n int, kernel func([]T)) {
	t.Helper()
	got, want, hasSIMD := slices.Clone(buffer), slices.Clone(buffer), useSIMD
	useSIMD = false
	kernel(want[:n])
	useSIMD = hasSIMD
	if kernel(got[:n]); !reflect.DeepEqual(got, want) {
		t.Errorf("%s on %d elements:\n got %v\nwant %v", name, n, got, want)
	}
}

func TestDenseKernelsMatchTheirTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for n := 1; n <= 40; n++ {
		rows := 1 + r.IntN(30)
		a, b, matrix := vecs(r, 3*rows+n, 1), vecs(r, rows*(n+1), 1), floats(r, rows*n, 1)
		// Kernels with a second result put it in the last element.
		twins(t, "Exp", vecs(r, n+2, 60), n+1, func(v []Vec) { Exp(v[:n], &v[n]) })
		twins(t, "Normalize", vecs(r, n+2, 1), n+1, func(v []Vec) { Normalize(v[:n], a, v, &v[n]) })
		buffer := vecs(r, n+1, 1)
		twins(t, "MatVec", buffer, n, func(v []Vec) { MatVec(v, a[:rows], matrix) })
		twins(t, "Combine", buffer, n, func(v []Vec) { Combine(v, a, b, 3, n+1, rows) })
		twins(t, "Divide", buffer, n, func(v []Vec) { Divide(v, &a[0]) })
		twins(t, "Product", buffer, n, func(v []Vec) { Product(v, a, b, &a[1]) })
		twins(t, "AddLanes", make([]int64, n+1), n, func(s []int64) { AddLanes(s, a[:n], matrix) })
		tied := slices.Concat(buffer, buffer)
		twins(t, "ArgMax", make([][Lanes]int32, 2), 1, func(best [][Lanes]int32) { ArgMax(tied, &best[0]) })
	}
}

func TestSparseKernelsMatchTheirTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for _, n := range []int{1, 8, 16, 24, 32, 40, 48, 56, 104} {
		for count := range 6 {
			weights, offsets := floats(r, n+20, 1), make([]Offsets, count)
			for k := range count * Lanes {
				offsets[k/Lanes][k%Lanes] = r.Uint32N(21) // rows overlap and repeat
			}
			rows, src := NewRows(offsets), vecs(r, n, 1)
			twins(t, "Gather", vecs(r, n+1, 1), n, func(v []Vec) { Gather(v, weights, rows) })
			twins(t, "Scatter", make([]int32, n+30), n+20, func(s []int32) { Scatter(s, src, rows) })
			values := vecs(r, count, 1)
			twins(t, "GatherValued", vecs(r, n+1, 1), n, func(v []Vec) { GatherValued(v, weights, rows, values) })
			twins(t, "ScatterValued", make([]int32, n+30), n+20, func(s []int32) { ScatterValued(s, src, rows, values) })
			twins(t, "AddToRows", floats(r, n+30, 1), n+20, func(w []float32) { AddToRows(w, src, rows, values) })
			twins(t, "Add", vecs(r, n+1, 1), n, func(v []Vec) { Add(v, src) })
			if n == 1 {
				continue
			}
			flat, transitions := []uint32{20, 0, 3, 3, 7}[:count], floats(r, (count+1)*n, 1)
			twins(t, "SumRows", floats(r, n+1, 1), n, func(v []float32) { SumRows(v, weights, flat) })
			twins(t, "SumScaledRows", floats(r, n+1, 1), n, func(v []float32) { SumScaledRows(v, weights, flat, weights[:count]) })
			twins(t, "MaxPlus", floats(r, n+1, 1), n, func(v []float32) { MaxPlus(v, weights[:count+1], transitions) })
		}
	}
}

func TestSpillMovesSumsAndClearsThem(t *testing.T) {
	wide, narrow := []int64{1 << 40, 0, 0, 0, 0, 0, 0, -5}, []int32{math.MinInt32, 1, 2, 3, 4, 5, 6, -7, 9}
	Spill(wide, narrow)
	if !slices.Equal(wide, []int64{1<<40 - 1<<31, 1, 2, 3, 4, 5, 6, -12}) || !slices.Equal(narrow, []int32{8: 9}) {
		t.Errorf("wide %v, narrow %v", wide, narrow)
	}
}

func TestMoveAndDrainClearTheirSource(t *testing.T) {
	a, b, got := []int32{One, -One / 2, 7: 3, 8: 5}, []int32{One, 0, 7: -3, 8: 6}, make([]float32, 8)
	Move(a[:8], b)
	Drain(got, a)
	if !slices.Equal(got, []float32{2, -0.5, 7: 0}) || !slices.Equal(a, []int32{8: 5}) || !slices.Equal(b, []int32{8: 6}) {
		t.Errorf("got %v, leaving %v and %v", got, a, b)
	}
}

func TestExpIsAccurate(t *testing.T) {
	for x := float32(0); x > ExpFloor; x -= 0.003 {
		if ratio := float64(ScalarExp(x)) / math.Exp(float64(x)); math.Abs(ratio-1) > 4e-7 {
			t.Fatalf("exp(%v) is off by %g", x, ratio-1)
		}
	}
}

func TestStrayArgumentsNeverReachAssembly(t *testing.T) {
	v, f, rows := make([]Vec, 8), make([]float32, 8), NewRows([]Offsets{{7: 1}})
	for name, call := range map[string]func(){
		"Gather":    func() { Gather(v, f, rows) },
		"Scatter":   func() { Scatter(make([]int32, 8), v, rows) },
		"SumRows":   func() { SumRows(f, f, []uint32{1}) },
		"MaxPlus":   func() { MaxPlus(f, f[:2], f) },
		"MatVec":    func() { MatVec(v, v, f) },
		"Combine":   func() { Combine(v, v, v, 1, 1, 2) },
		"Normalize": func() { Normalize(v, v, v[:7], &v[0]) },
		"Product":   func() { Product(v, v[:7], v, &v[0]) },
		"Spill":     func() { Spill(make([]int64, 8), make([]int32, 7)) },
		"AddLanes":  func() { AddLanes(make([]int64, 7), v, f) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("the call was not refused")
				}
			}()
			call()
		})
	}
}
