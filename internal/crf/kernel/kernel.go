// Package kernel holds the inner loops of training and tagging.
//
// Each exported function checks its bounds and then runs either assembly, for AVX2
// or NEON, or the plain Go loop that follows. All give the same bits: they
// do the same operations in the same order, and neither fuses a multiplication
// with an addition, which is why products are wrapped in float32(). The build
// tag purego leaves the assembly out.
//
// Training works on eight sequences at a time, one in each lane of a Vec. Lanes
// never mix, so what a sequence gives does not depend on its neighbours.
package kernel

//go:generate go run -C ../../../tools/assembly . -out ../../internal/crf/kernel/kernel_amd64.s -stubs ../../internal/crf/kernel/kernel_amd64.go -pkg kernel
//go:generate go run -C ../../../tools/assembly ./neon ../../internal/crf/kernel/kernel

// Lanes is the number of sequences that are trained side by side.
const Lanes = 8

// Vec holds one number for each lane.
type Vec = [Lanes]float32

// Pad rounds n up to a multiple of Lanes.
func Pad(n int) int { return (n + Lanes - 1) &^ (Lanes - 1) }

// require keeps a caller's mistake from becoming a stray access in assembly.
func require(ok bool) {
	if !ok {
		panic("kernel: argument out of bounds")
	}
}
