//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// useSIMD changes only in tests, which compare the assembly with the plain loops.
var useSIMD = cpu.X86.HasAVX2
