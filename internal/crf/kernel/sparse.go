package kernel

import (
	"math"
	"unsafe"
)

// One is the fixed-point form of 1. Gradients are summed as multiples of 1/One,
// since integer sums do not depend on their order.
const One = 1 << 20

// Fix rounds x, which is less than 2048 in size, to fixed point.
func Fix(x float32) int32 { return int32(math.RoundToEven(float64(x * One))) }

// Offsets says, for each lane, where a row of weights starts.
type Offsets = [Lanes]uint32

// Rows is a list of Offsets that knows its largest, so that the kernels check
// their bounds once a call and not once a row.
type Rows struct {
	offsets []Offsets
	largest int
}

// NewRows keeps offsets, which must not change afterwards.
func NewRows(offsets []Offsets) Rows {
	largest := uint32(0)
	for i := range offsets {
		for _, offset := range &offsets[i] {
			largest = max(largest, offset)
		}
	}
	return Rows{offsets, int(largest)}
}

// Slice returns the part of the list from one index up to another.
func (r Rows) Slice(from, to int) Rows { return Rows{r.offsets[from:to], r.largest} }

// Len returns the number of Offsets.
func (r Rows) Len() int { return len(r.offsets) }

// Offsets returns the list, which must not be changed.
func (r Rows) Offsets() []Offsets { return r.offsets }

// Lane returns one lane's offsets.
func (r Rows) Lane(lane int) []uint32 {
	offsets := make([]uint32, len(r.offsets))
	for k := range offsets {
		offsets[k] = r.offsets[k][lane]
	}
	return offsets
}

func (r Rows) check(width, size int) {
	require((width == 1 || width%Lanes == 0) && r.largest+width <= size)
}

// Gather sums rows of weights: dst[j][lane] is the sum of weights[offset+j] over
// the lane's offsets. The length of dst is 1 or a multiple of Lanes.
func Gather(dst []Vec, weights []float32, rows Rows) {
	rows.check(len(dst), len(weights))
	switch {
	case useSIMD && len(dst) == 1:
		gatherOneSIMD(dst, weights, rows.offsets)
	case useSIMD:
		gatherSIMD(dst, weights, rows.offsets)
	default:
		clear(dst)
		for k := range rows.offsets {
			for lane, offset := range &rows.offsets[k] {
				for j, w := range weights[offset:][:len(dst)] {
					dst[j][lane] += w
				}
			}
		}
	}
}

// Scatter is Gather's transpose: it adds Fix(src[j][lane]) to sums[offset+j] for
// each of the lane's offsets. The length of src is 1 or a multiple of Lanes.
func Scatter(sums []int32, src []Vec, rows Rows) {
	rows.check(len(src), len(sums))
	if useSIMD && len(src) == 1 {
		scatterOneSIMD(sums, src, rows.offsets)
		return
	} else if useSIMD {
		scatterSIMD(sums, src, rows.offsets)
		return
	}
	var fixed [Lanes]int32
	for lane := range Lanes {
		for from := 0; from < len(src); from += Lanes {
			part := fixed[:min(Lanes, len(src)-from)]
			for j := range part {
				part[j] = Fix(src[from+j][lane])
			}
			for k := range rows.offsets {
				row := sums[int(rows.offsets[k][lane])+from:][:len(part)]
				for j, value := range part {
					row[j] += value
				}
			}
		}
	}
}

// Prefetch starts to load rows of width elements into the cache. The commonest rows
// come first in the table. They stay near the core, where prefetching only costs time.
func Prefetch[T float32 | int32](table []T, width int, rows Rows) {
	const nearWeights, nearSingleWeights = 1 << 14, 1 << 18
	switch start := (*byte)(unsafe.Pointer(unsafe.SliceData(table))); {
	case !useSIMD:
	case width > 1:
		prefetchSIMD(start, 4*width, nearWeights, rows.offsets)
	case len(table) > nearSingleWeights:
		prefetchOneSIMD(start, rows.offsets)
	}
}

// Spill adds each 32-bit sum to its 64-bit one, and clears it. The length of wide
// is a multiple of Lanes.
func Spill(wide []int64, narrow []int32) {
	require(len(wide)%Lanes == 0 && len(wide) <= len(narrow))
	if useSIMD {
		spillSIMD(wide, narrow)
		return
	}
	for i := range wide {
		wide[i] += int64(narrow[i])
		narrow[i] = 0
	}
}

// Move adds src to dst, and clears src. The length of dst is a multiple of Lanes.
func Move(dst, src []int32) {
	require(len(dst)%Lanes == 0 && len(dst) <= len(src))
	if useSIMD {
		moveSIMD(dst, src)
		return
	}
	for i := range dst {
		dst[i] += src[i]
		src[i] = 0
	}
}

// Drain sets dst to the numbers that fixed-point sums stand for, and clears the
// sums. The length of dst is a multiple of Lanes.
func Drain(dst []float32, sums []int32) {
	require(len(dst)%Lanes == 0 && len(dst) <= len(sums))
	if useSIMD {
		drainSIMD(dst, sums)
		return
	}
	for i := range dst {
		dst[i] = float32(sums[i]) * (1.0 / One)
		sums[i] = 0
	}
}

// AddLanes adds Fix(src[j][lane] * factors[j]) to sums[j] for every lane. The
// products of one j must add up to less than 2048.
func AddLanes(sums []int64, src []Vec, factors []float32) {
	require(len(src) <= len(sums) && len(src) <= len(factors))
	if useSIMD {
		addLanesSIMD(sums, src, factors)
		return
	}
	for j := range src {
		for _, x := range &src[j] {
			sums[j] += int64(Fix(x * factors[j]))
		}
	}
}
