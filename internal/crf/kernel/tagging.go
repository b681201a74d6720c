package kernel

// SumRows sets dst[j] to the sum of weights[offset+j] over the offsets. The
// length of dst is a multiple of Lanes.
func SumRows(dst, weights []float32, offsets []uint32) {
	checkRows(dst, weights, offsets)
	if useSIMD {
		sumRowsSIMD(dst, weights, offsets)
	} else {
		sumRowsGo(dst, weights, offsets)
	}
}

func checkRows(dst, weights []float32, offsets []uint32) {
	last := uint32(0)
	for _, offset := range offsets {
		last = max(last, offset)
	}
	require(len(dst)%Lanes == 0 && (len(offsets) == 0 || int(last)+len(dst) <= len(weights)))
}

func sumRowsGo(dst, weights []float32, offsets []uint32) {
	clear(dst)
	for _, offset := range offsets {
		for j, w := range weights[offset:][:len(dst)] {
			dst[j] += w
		}
	}
}

// SumScaledRows is SumRows with each row multiplied by its value.
func SumScaledRows(dst, weights []float32, offsets []uint32, values []float32) {
	checkRows(dst, weights, offsets)
	require(len(values) == len(offsets))
	if useSIMD {
		sumScaledRowsSIMD(dst, weights, offsets, values)
		return
	}
	clear(dst)
	for k, offset := range offsets {
		for j, w := range weights[offset:][:len(dst)] {
			dst[j] += float32(w * values[k])
		}
	}
}

// MaxPlus is a step of Viterbi's recurrence: it sets dst[j] to the largest
// previous[i] + transitions[i*len(dst)+j]. The length of dst is a multiple of Lanes.
func MaxPlus(dst, previous, transitions []float32) {
	require(len(dst)%Lanes == 0 && len(previous) > 0 && len(previous)*len(dst) <= len(transitions))
	if useSIMD {
		maxPlusSIMD(dst, previous, transitions)
		return
	}
	for i, p := range previous {
		for j, t := range transitions[i*len(dst):][:len(dst)] {
			if score := p + t; i == 0 || score > dst[j] {
				dst[j] = score
			}
		}
	}
}
