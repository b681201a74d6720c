package mention

import "math"

// Features are the numbers that describe a span to a classifier.
type Features []float32

// Measure adds features. They are rounded, so that a last bit in which
// two processors differ does not reach the model, and bounded, so that an odd
// text does not take the classifier far from what it has seen.
func (f *Features) Measure(values ...float64) {
	for _, v := range values {
		*f = append(*f, float32(math.RoundToEven(max(-3, min(3, v))*32)/32))
	}
}

// Hash continues the FNV-1a hash h over some texts, with a space after each.
func Hash(h uint32, texts ...string) uint32 {
	const prime = 16777619
	for _, text := range texts {
		for i := range len(text) {
			h = (h ^ uint32(text[i])) * prime
		}
		h = (h ^ ' ') * prime
	}
	return h
}

// EmptyHash is the Hash of nothing.
const EmptyHash = 2166136261
