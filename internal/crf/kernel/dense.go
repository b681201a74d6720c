package kernel

import (
	"math"
	"unsafe"
)

const (
	// ExpFloor is the least exponent that Exp heeds. Below it results would
	// lose their precision.
	ExpFloor = -80
	// leastDivisor keeps Normalize finite when its sum underflows.
	leastDivisor = 1e-30

	// Adding roundingBias leaves a float32's integer part in its low bits.
	roundingBias = 3 << 22
	// ln2High has so few bits that its product with an exponent is exact.
	ln2High = 355.0 / 512
	ln2Low  = math.Ln2 - ln2High
)

// Exp sets top to the largest of v in each lane, and each v[j] to
// exp(max(v[j]-top, ExpFloor)).
func Exp(v []Vec, top *Vec) {
	require(len(v) > 0)
	if useSIMD {
		expSIMD(v, top)
		return
	}
	*top = v[0]
	for j := range v {
		for lane, x := range &v[j] {
			if x > top[lane] {
				top[lane] = x
			}
		}
	}
	for j := range v {
		for lane, x := range &v[j] {
			v[j][lane] = ScalarExp(x - top[lane])
		}
	}
}

// ScalarExp returns exp(max(x, ExpFloor)) for x <= 0, with the same bits on every
// machine, which math.Exp does not promise. It writes x as n ln 2 + r and sums
// the Taylor series of exp(r).
func ScalarExp(x float32) float32 {
	if !(x > ExpFloor) {
		x = ExpFloor
	}
	biased := float32(x*math.Log2E) + roundingBias
	n := biased - roundingBias
	r := x - float32(n*ln2High) - float32(n*ln2Low)
	p := float32(r*(1.0/720)) + 1.0/120
	p = float32(p*r) + 1.0/24
	p = float32(p*r) + 1.0/6
	p = float32(p*r) + 1.0/2
	p = float32(p*r) + 1
	p = float32(p*r) + 1
	return math.Float32frombits(math.Float32bits(p) + math.Float32bits(biased)<<23)
}

// MatVec multiplies every lane by one matrix: dst[j] is the sum of
// src[i] * matrix[i*len(dst)+j].
func MatVec(dst, src []Vec, matrix []float32) {
	require(len(src) > 0 && len(src)*len(dst) <= len(matrix))
	if useSIMD {
		matVecSIMD(dst, src, matrix, len(dst))
		return
	}
	for j := range dst {
		var s0, s1, s2, s3, s4, s5, s6, s7 float32 // an array would not stay in registers
		for i := range src {
			a, m := &src[i], matrix[i*len(dst)+j]
			s0, s1, s2, s3 = s0+float32(a[0]*m), s1+float32(a[1]*m), s2+float32(a[2]*m), s3+float32(a[3]*m)
			s4, s5, s6, s7 = s4+float32(a[4]*m), s5+float32(a[5]*m), s6+float32(a[6]*m), s7+float32(a[7]*m)
		}
		dst[j] = Vec{s0, s1, s2, s3, s4, s5, s6, s7}
	}
}

// Combine multiplies each lane by a matrix of its own: dst[j] is the sum of
// a[i*aStep] * b[i*bStep+j] for i below n.
func Combine(dst, a, b []Vec, aStep, bStep, n int) {
	require(n > 0 && aStep >= 0 && bStep >= 0 && (n-1)*aStep < len(a) && (n-1)*bStep+len(dst) <= len(b))
	if useSIMD {
		combineSIMD(dst, a, b, aStep, bStep, n)
		return
	}
	for j := range dst {
		var s0, s1, s2, s3, s4, s5, s6, s7 float32
		for i := range n {
			x, y := &a[i*aStep], &b[i*bStep+j]
			s0, s1, s2, s3 = s0+float32(x[0]*y[0]), s1+float32(x[1]*y[1]), s2+float32(x[2]*y[2]), s3+float32(x[3]*y[3])
			s4, s5, s6, s7 = s4+float32(x[4]*y[4]), s5+float32(x[5]*y[5]), s6+float32(x[6]*y[6]), s7+float32(x[7]*y[7])
		}
		dst[j] = Vec{s0, s1, s2, s3, s4, s5, s6, s7}
	}
}

// Normalize sets sum to the sum of a[j]*b[j], but at least 1e-30, and dst[j] to
// a[j]*b[j]/sum. dst may be a or b.
func Normalize(dst, a, b []Vec, sum *Vec) {
	require(len(dst) <= len(a) && len(dst) <= len(b))
	if useSIMD {
		normalizeSIMD(dst, a, b, sum)
		return
	}
	for lane := range Lanes {
		total := float32(0)
		for j := range dst {
			dst[j][lane] = a[j][lane] * b[j][lane]
			total += float32(dst[j][lane])
		}
		if !(total > leastDivisor) {
			total = leastDivisor
		}
		sum[lane] = total
		inverse := 1 / total
		for j := range dst {
			dst[j][lane] *= inverse
		}
	}
}

// Vecs returns the same memory as Vecs. The length of v is a multiple of Lanes.
func Vecs(v []float32) []Vec { return unsafe.Slice((*Vec)(v), len(v)/Lanes) }

// Divide divides each v[j] by one divisor.
func Divide(v []Vec, divisor *Vec) {
	if useSIMD {
		divideSIMD(v, divisor)
		return
	}
	for lane := range Lanes {
		inverse := 1 / divisor[lane]
		for j := range v {
			v[j][lane] *= inverse
		}
	}
}

// Product sets dst[j] to a[j] * b[j] * factor.
func Product(dst, a, b []Vec, factor *Vec) {
	require(len(dst) <= len(a) && len(dst) <= len(b))
	if useSIMD {
		productSIMD(dst, a, b, factor)
		return
	}
	for j := range dst {
		for lane, f := range factor {
			dst[j][lane] = a[j][lane] * b[j][lane] * f
		}
	}
}

// ArgMax sets best to the index of each lane's first largest number.
func ArgMax(v []Vec, best *[Lanes]int32) {
	require(len(v) > 0)
	if useSIMD {
		argMaxSIMD(v, best)
		return
	}
	for lane := range Lanes {
		best[lane] = 0
		top := v[0][lane]
		for j := range v {
			if x := v[j][lane]; x > top {
				top, best[lane] = x, int32(j)
			}
		}
	}
}
