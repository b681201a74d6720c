package optimize

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// bowl is the sum of curvature[i] * (x[i]-centre[i])² / 2, whose minimum under
// either penalty has a closed form.
type bowl struct{ curvature, centre, at []float32 }

func (b *bowl) Value(ctx context.Context, x []float32) (float64, error) {
	b.at = slices.Clone(x)
	sum := 0.0
	for i := range x {
		d := float64(x[i] - b.centre[i])
		sum += float64(b.curvature[i]) * d * d / 2
	}
	return sum, ctx.Err()
}

func (b *bowl) Gradient(dst []float32, from int) {
	for i := range dst {
		dst[i] = b.curvature[from+i] * (b.at[from+i] - b.centre[from+i])
	}
}

func newBowl(n, threads int, l1 bool) (*bowl, *Minimizer) {
	r := rand.New(rand.NewPCG(1, 1))
	between := func(low, high float32) []float32 {
		v := make([]float32, n)
		for i := range v {
			v[i] = low + (high-low)*r.Float32()
		}
		return v
	}
	b := &bowl{curvature: between(0.2, 20), centre: between(-1, 1)}
	p := Problem{Function: b, L2: between(0.5, 2), Scale: between(0.5, 1), Threads: threads}
	if l1 {
		p.L1 = between(0.5, 2)
	}
	return b, New(p, between(-1, 1))
}

func run(t *testing.T, m *Minimizer, steps int) (stuck bool) {
	t.Helper()
	err := m.Start(t.Context())
	for ; err == nil && steps > 0; steps-- {
		before := m.Value()
		if err = m.Step(t.Context()); m.Value() > before {
			t.Fatalf("the objective rose from %g to %g", before, m.Value())
		}
	}
	if err != nil && !errors.Is(err, ErrStuck) {
		t.Fatal(err)
	}
	return err != nil
}

func TestFindsTheKnownMinimum(t *testing.T) {
	for _, l1 := range []bool{false, true} {
		b, m := newBowl(2000, 1, l1)
		if !run(t, m, 150) { // plain gradient descent would need several times as many
			t.Errorf("L1 %v: not at the minimum yet", l1)
		}
		for i, got := range m.X() {
			c, centre, l2, penalty := float64(b.curvature[i]), float64(b.centre[i]), float64(m.L2[i]), 0.0
			if l1 {
				penalty = float64(m.L1[i])
			}
			want := math.Copysign(max(0, c*math.Abs(centre)-penalty), centre) / (c + l2)
			if surelyZero := l1 && math.Abs(centre) < 0.9*penalty/c; math.Abs(float64(got)-want) > 5e-3 || surelyZero && got != 0 {
				t.Fatalf("L1 %v: x[%d] is %g, want %g", l1, i, got, want)
			}
		}
	}
}

func TestPathDoesNotDependOnThreadsOrKernels(t *testing.T) {
	const n = 2*spanSize + blockSize + 8
	for _, l1 := range []bool{false, true} {
		_, fast := newBowl(n, 3, l1)
		_, plain := newBowl(n, 1, l1)
		plain.kernels = plainKernels()
		run(t, fast, 2*defaultMemory)
		run(t, plain, 2*defaultMemory)
		if !reflect.DeepEqual(fast.State(), plain.State()) {
			t.Errorf("L1 %v: the objectives are %v and %v", l1, fast.Value(), plain.Value())
		}
	}
}

func TestFailedStepLeavesThePoint(t *testing.T) {
	_, m := newBowl(64, 1, false)
	run(t, m, defaultMemory+1)
	want := slices.Clone(m.X())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := m.Step(ctx); !errors.Is(err, context.Canceled) || !slices.Equal(m.X(), want) {
		t.Errorf("got %v, or the point moved", err)
	}
}
