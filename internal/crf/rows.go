package crf

func sumRows(dst, weights []float32, offsets []uint32) {
	clear(dst)
	for _, offset := range offsets {
		for j, w := range weights[offset:][:len(dst)] {
			dst[j] += w
		}
	}
}

func maxPlus(dst, previous, transitions []float32) {
	for j := range dst {
		dst[j] = previous[0] + transitions[j]
	}
	for i := 1; i < len(previous); i++ {
		for j, w := range transitions[i*len(dst):][:len(dst)] {
			if score := previous[i] + w; score > dst[j] {
				dst[j] = score
			}
		}
	}
}
