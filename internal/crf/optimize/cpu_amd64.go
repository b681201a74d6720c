//go:build !purego

package optimize

import "golang.org/x/sys/cpu"

func fastestKernels() kernels {
	if cpu.X86.HasAVX2 {
		return kernels{dotsAVX2, mixAVX2, advanceAVX2, absorbAVX2, pseudoAVX2, advanceInOrthantAVX2, absorbInOrthantAVX2}
	}
	return plainKernels()
}
