//go:build !amd64 || purego

package optimize

func fastestKernels() kernels { return plainKernels() }
