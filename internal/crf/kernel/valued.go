package kernel

import "math"

// GatherValued is Gather with each row multiplied by a value: values[k][lane]
// goes with the lane's offset k.
func GatherValued(dst []Vec, weights []float32, rows Rows, values []Vec) {
	rows.check(len(dst), len(weights))
	require(len(values) == rows.Len())
	if useSIMD && len(dst) > 1 {
		gatherValuedSIMD(dst, weights, rows.offsets, values)
		return
	}
	clear(dst)
	for k := range rows.offsets {
		for lane, offset := range &rows.offsets[k] {
			for j, w := range weights[offset:][:len(dst)] {
				dst[j][lane] += float32(w * values[k][lane])
			}
		}
	}
}

// ScatterValued is GatherValued's transpose: it adds Fix(src[j][lane] * value) to
// sums[offset+j]. The products must be within ±1.
func ScatterValued(sums []int32, src []Vec, rows Rows, values []Vec) {
	rows.check(len(src), len(sums))
	require(len(values) == rows.Len())
	if useSIMD && len(src) > 1 {
		scatterValuedSIMD(sums, src, rows.offsets, values)
		return
	}
	for k := range rows.offsets {
		for lane, offset := range &rows.offsets[k] {
			row := sums[offset:][:len(src)]
			for j := range row {
				row[j] += fixSmall(src[j][lane] * values[k][lane])
			}
		}
	}
}

// AddToRows is ScatterValued in floating point: it adds src[j][lane] * value to weights[offset+j].
func AddToRows(weights []float32, src []Vec, rows Rows, values []Vec) {
	rows.check(len(src), len(weights))
	require(len(values) == rows.Len())
	if useSIMD && len(src) > 1 {
		addToRowsSIMD(weights, src, rows.offsets, values)
		return
	}
	for from := 0; from < len(src); from += Lanes {
		part := src[from:min(from+Lanes, len(src))]
		for k := range rows.offsets {
			for lane, offset := range &rows.offsets[k] {
				row := weights[int(offset)+from:][:len(part)]
				for j := range row {
					row[j] += float32(part[j][lane] * values[k][lane])
				}
			}
		}
	}
}

// fixSmall is a quicker Fix for an x that is less than 4 in size.
func fixSmall(x float32) int32 {
	return int32(math.Float32bits(float32(x*One)+roundingBias) - math.Float32bits(roundingBias))
}

// Single is the use of one weight, for one label in one lane.
type Single struct {
	Offset      uint32
	Label, Lane uint16
	Value       float32
}

// GatherSingles adds each weight times its value to dst[label][lane].
func GatherSingles(dst []Vec, weights []float32, singles []Single) {
	for _, s := range singles {
		dst[s.Label][s.Lane%Lanes] += float32(weights[s.Offset] * s.Value)
	}
}

// ScatterSingles is GatherSingles' transpose. The products must be within ±1.
func ScatterSingles(sums []int32, src []Vec, singles []Single) {
	for _, s := range singles {
		sums[s.Offset] += fixSmall(src[s.Label][s.Lane%Lanes] * s.Value)
	}
}

// Add adds src to dst.
func Add(dst, src []Vec) {
	require(len(dst) <= len(src))
	if useSIMD {
		addSIMD(dst, src)
		return
	}
	for j := range dst {
		for lane, x := range &src[j] {
			dst[j][lane] += x
		}
	}
}
