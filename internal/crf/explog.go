package crf

import "math"

// The last bits of math.Exp and math.Log depend on the processor. Those of these
// two do not, so a model that is trained on probabilities has the same bytes
// whichever worker computed them. Each float64() keeps a product from being fused.

// exp returns e^x for x <= 0, to about 11 digits. It writes x as n ln 2 + r and
// sums the Taylor series of e^r.
func exp(x float64) float64 {
	if x < -700 {
		return 0
	}
	n := int64(float64(x*math.Log2E) - 0.5)
	r := x - float64(float64(n)*math.Ln2)
	r2 := float64(r * r)
	even := float64(r2*(1.0/40320)) + 1.0/720
	odd := float64(r2*(1.0/362880)) + 1.0/5040
	even, odd = float64(even*r2)+1.0/24, float64(odd*r2)+1.0/120
	even, odd = float64(even*r2)+1.0/2, float64(odd*r2)+1.0/6
	even, odd = float64(even*r2)+1, float64(odd*r2)+1
	return float64((even + float64(odd*r)) * math.Float64frombits(uint64(n+1023)<<52))
}

// Log returns the natural logarithm of a positive x, to within 1e-12. It writes x
// as 2^n (1+s)/(1-s) and sums the series of 2 atanh(s).
func Log(x float64) float64 {
	fraction, exponent := math.Frexp(x * math.Sqrt2)
	m := float64(fraction * math.Sqrt2)
	s := (m - 1) / (m + 1)
	sum, square := 0.0, float64(s*s)
	for _, c := range [...]float64{2.0 / 13, 2.0 / 11, 2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2} {
		sum = float64(sum*square) + c
	}
	return float64(sum*s) + float64(float64(exponent-1)*math.Ln2)
}
