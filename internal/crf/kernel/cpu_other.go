//go:build !(amd64 || arm64) || purego

package kernel

var useSIMD = false

// There is no assembly. Its names are declared so that their callers compile, and are never called.
var (
	sumRowsSIMD                 func(dst, weights []float32, offsets []uint32)
	sumScaledRowsSIMD           func(dst, weights []float32, offsets []uint32, values []float32)
	maxPlusSIMD                 func(dst, previous, transitions []float32)
	gatherSIMD, gatherOneSIMD   func(dst []Vec, weights []float32, offsets []Offsets)
	scatterSIMD, scatterOneSIMD func(sums []int32, src []Vec, offsets []Offsets)
	gatherValuedSIMD            func(dst []Vec, weights []float32, offsets []Offsets, values []Vec)
	scatterValuedSIMD           func(sums []int32, src []Vec, offsets []Offsets, values []Vec)
	addToRowsSIMD               func(weights []float32, src []Vec, offsets []Offsets, values []Vec)
	prefetchSIMD                func(table *byte, rowBytes, near int, offsets []Offsets)
	prefetchOneSIMD             func(table *byte, offsets []Offsets)
	spillSIMD                   func(wide []int64, narrow []int32)
	moveSIMD                    func(dst, src []int32)
	drainSIMD                   func(dst []float32, sums []int32)
	addLanesSIMD                func(sums []int64, src []Vec, factors []float32)
	addSIMD                     func(dst, src []Vec)
	expSIMD, divideSIMD         func(v []Vec, other *Vec)
	matVecSIMD                  func(dst, src []Vec, matrix []float32, rowLength int)
	combineSIMD                 func(dst, a, b []Vec, aStep, bStep, n int)
	normalizeSIMD, productSIMD  func(dst, a, b []Vec, other *Vec)
	argMaxSIMD                  func(v []Vec, best *[Lanes]int32)
)
