// Command generate writes the AVX2 and AVX-512 assembly of internal/crf/kernel and, with
// -optimize, of internal/crf/optimize. Run it through go generate. Each function
// here mirrors the plain Go twin of the same name, operation for operation.
//
// It is a module of its own so that keymill does not depend on avo.
package main

import (
	"flag"
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	lanes    = 8
	vecBytes = 32
)

func main() {
	optimize := flag.Bool("optimize", false, "write the optimiser's kernels")
	flag.Parse()
	ConstraintExpr("!purego")
	kernels := []func(){
		sumRows, maxPlus, gather, gatherOne, scatter, scatterOne, prefetch, prefetchOne, spill, move, drain, addLanes,
		exp, matVec, combine, normalize, divide, product, argMax, sumScaledRows, gatherValued, scatterValued, addToRows, add,
	}
	kernels = append(kernels, wideKernels()...)
	if *optimize {
		kernels = optimizerKernels()
	}
	for _, kernel := range kernels {
		kernel()
		VZEROUPPER()
		RET()
	}
	Generate()
}

func function(name, parameters string) {
	TEXT(name+"AVX2", NOSPLIT, "func("+parameters+")")
	Pragma("noescape")
}

func base(slice string) Register   { return Load(Param(slice).Base(), GP64()) }
func length(slice string) Register { return Load(Param(slice).Len(), GP64()) }
func value(name string) Register   { return Load(Param(name), GP64()) }

func at(pointer Register, bytes int) Mem { return Mem{Base: pointer, Disp: bytes} }

func clone(r Register) Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

func shifted(r Register, bits uint8) Register {
	c := clone(r)
	SHLQ(U8(bits), c)
	return c
}

func advance(bytes int, pointers ...Register) {
	for _, p := range pointers {
		ADDQ(U32(bytes), p)
	}
}

// loop runs body while count is at least step, and takes step off it each time.
func loop(label string, count Register, step int, body func()) {
	CMPQ(count, U32(step))
	JL(LabelRef(label + "_done"))
	Label(label)
	body()
	SUBQ(U32(step), count)
	CMPQ(count, U32(step))
	JGE(LabelRef(label))
	Label(label + "_done")
}

// blocks covers count items of so many units each with the widest blocks of
// registers that fit, since independent sums hide the latency of an addition.
func blocks(count Register, units int, widths []int, body func(label string, width int)) {
	for _, width := range widths {
		label := fmt.Sprint("block", width)
		loop(label, count, width*units, func() { body(label+"_inner", width) })
	}
}

func zeros(n int) []VecVirtual {
	v := make([]VecVirtual, n)
	for i := range v {
		v[i] = YMM()
		VXORPS(v[i], v[i], v[i])
	}
	return v
}

func load(m Mem) VecVirtual {
	v := YMM()
	VMOVUPS(m, v)
	return v
}

func broadcast(m Mem) VecVirtual {
	v := YMM()
	VBROADCASTSS(m, v)
	return v
}

// store writes v to consecutive memory and moves the pointer past it.
func store(pointer Register, v ...VecVirtual) {
	for i := range v {
		VMOVUPS(v[i], at(pointer, i*vecBytes))
	}
	advance(len(v)*vecBytes, pointer)
}

// constant declares a read-only vector that holds c in every lane.
func constant(name string, c Constant) Mem {
	m := GLOBL(name, RODATA|NOPTR)
	for lane := range lanes {
		DATA(4*lane, c)
	}
	return m
}
