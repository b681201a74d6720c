package gradient

import (
	"context"
	"math"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"keymill/internal/support/wire"
)

// The objective under test: shard k adds k times each weight, but for the
// weights whose position is a multiple of k+2 and a stretch that no shard uses.
// The wide sums do not fit in 32 bits.
const (
	wideWeights = 5_003
	allWeights  = 30_000
)

func term(k, position int, weight float32) int64 {
	switch {
	case position%(k+2) == 0, position > 10_000 && position < 18_000:
		return 0
	case position < wideWeights:
		return int64(k) * int64(weight) << 30
	}
	return int64(k) * int64(weight)
}

type packedGroup struct {
	testGroup
	shards []int
}

func (g packedGroup) sum(position int, weight float32) (sum int64) {
	for _, k := range g.shards {
		sum += term(k, position, weight)
	}
	return sum
}

func (g packedGroup) Positions() (positions []uint32, _ error) {
	for i := range allWeights {
		if g.sum(i, 1) != 0 {
			positions = append(positions, uint32(i))
		}
	}
	return positions, nil
}

func (g packedGroup) EvaluatePacked(ctx context.Context, weights []float32) (totals []byte, wide []int64, narrow []int32, err error) {
	positions, _ := g.Positions()
	for i, position := range positions {
		if sum := g.sum(int(position), weights[i]); position < wideWeights {
			wide = append(wide, sum)
		} else {
			narrow = append(narrow, int32(sum))
		}
	}
	return []byte{byte(len(g.shards))}, wide, narrow, g.before(ctx)
}

// Evaluate takes the whole vector, and returns every sum and then the number of shards.
func (g packedGroup) Evaluate(ctx context.Context, weights []byte) ([]byte, error) {
	var sums []int64
	for i, weight := range wire.View[float32](weights) {
		sums = append(sums, g.sum(i, weight))
	}
	return wire.Bytes(append(sums, int64(len(g.shards)))), g.before(ctx)
}

// vector is the coordinator's side of the objective.
type vector struct {
	weights []float32
	wide    []int64
	narrow  []int32
	shards  int
}

func (v *vector) Weights() []float32           { return v.weights }
func (v *vector) Gradient() ([]int64, []int32) { return v.wide, v.narrow }

func (v *vector) AddTotals(totals []byte) error {
	v.shards += int(totals[0])
	return nil
}

type directPart struct{ *vector }

func (p directPart) Weights() []byte { return slices.Clone(wire.Bytes(p.weights)) }

func (p directPart) Add(reply []byte) error {
	sums := wire.View[int64](reply)
	addAll(p.wide, sums[:wideWeights])
	for i, sum := range sums[wideWeights:allWeights] {
		p.narrow[i] += int32(sum)
	}
	p.shards += int(sums[allWeights])
	return nil
}

// sharing starts so many workers, of which the first calls trouble, and makes the
// direct evaluation that loads them. evaluate checks one more, and returns its bytes.
func sharing(t *testing.T, workers int, trouble func(context.Context, *nats.Conn) error) (x *Exchange, evaluate func() int64) {
	c := newCluster(t)
	c.packed = func(g testGroup, keys []string) Group {
		p := packedGroup{testGroup: g}
		for _, key := range keys {
			k, _ := strconv.Atoi(key)
			p.shards = append(p.shards, k)
		}
		return p
	}
	c.worker("first", trouble)
	for i := 1; i < workers; i++ {
		c.worker(strconv.Itoa(i), healthy)
	}
	v := &vector{}
	x = c.open(workers)
	x.Vector, x.Part = v, func([]byte) (Part, error) { return directPart{v}, nil }
	evaluate = func() int64 {
		t.Helper()
		*v = vector{weights: make([]float32, allWeights), wide: make([]int64, wideWeights), narrow: make([]int32, allWeights-wideWeights)}
		for i := range v.weights {
			v.weights[i] = float32(i%1000 - 500 + x.Usage.Evaluations)
		}
		before := x.Usage.Bytes
		if err := x.Evaluate(t.Context()); err != nil {
			t.Fatal(err)
		}
		x.plannedAt = time.Now().Add(math.MaxInt32 * time.Second) // the groups stay as they are
		got := slices.Clone(v.wide)
		for _, sum := range v.narrow {
			got = append(got, int64(sum))
		}
		for i, weight := range v.weights {
			if want := (packedGroup{shards: []int{1, 2, 3, 4, 5, 6}}).sum(i, weight); got[i] != want || v.shards != testShards {
				t.Fatalf("sum %d is %d, want %d, over %d shards", i, got[i], want, v.shards)
			}
		}
		return x.Usage.Bytes - before
	}
	evaluate()
	return x, evaluate
}

func TestTheCoordinatorMovesOneVectorEachWay(t *testing.T) {
	for _, workers := range []int{3, 6} {
		t.Run(strconv.Itoa(workers), func(t *testing.T) {
			x, evaluate := sharing(t, workers, healthy)
			for range 3 {
				if bytes := evaluate(); bytes > 8*allWeights+4*wideWeights {
					t.Errorf("it moved %d bytes", bytes)
				}
			}
			if x.Usage.Shared != 3 {
				t.Errorf("%d evaluations were shared", x.Usage.Shared)
			}
		})
	}
}

func TestASharedEvaluationThatFailsAddsNothing(t *testing.T) {
	for name, fault := range map[string]func(context.Context, *nats.Conn){
		"a worker dies":   func(_ context.Context, nc *nats.Conn) { nc.Close() },
		"a worker stalls": func(ctx context.Context, _ *nats.Conn) { <-ctx.Done() },
	} {
		t.Run(name, func(t *testing.T) {
			var broken atomic.Bool
			x, evaluate := sharing(t, 4, func(ctx context.Context, nc *nats.Conn) error {
				if broken.Load() {
					fault(ctx, nc)
				}
				return nil
			})
			evaluate()
			broken.Store(true)
			evaluate()
			evaluate()
			if x.Usage.Shared != 2 {
				t.Errorf("%d evaluations were shared, want the one before the fault and the one after", x.Usage.Shared)
			}
		})
	}
}

func FuzzServeBlock(f *testing.F) {
	f.Add(3, true, append(wire.Bytes([]uint64{5}), make([]byte, 16)...))
	f.Fuzz(func(t *testing.T, size int, wide bool, body []byte) {
		h, body, err := parseFrame(header{Op: opAdd, Group: "g", Block: block{0, size, wide}}.frame(body))
		if err != nil {
			return
		}
		var s Server
		s.groups.add("g", testGroup{})
		if _, err := s.serveBlock(t.Context(), h, body); err != nil {
			return
		}
		h.Op = opTake
		if sums, err := s.serveBlock(t.Context(), h, nil); err != nil || len(sums) != h.Block.sumBytes() {
			t.Errorf("%d bytes of sums: %v", len(sums), err)
		}
	})
}
