// Command generate writes the assembly of internal/learn/vector. Run it through
// go generate. Each kernel mirrors its plain Go twin, operation for operation.
//
// It is a module of its own so that keymill does not depend on avo.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!purego")
	for _, kernel := range []func(){
		addScaled, multiply, keepActive, gelu, dot, addFixed, setBytes,
		func() { mulAdd("mulAddAVX2", YMM, 32, []int{2, 1}) },
		func() { mulAdd("mulAddAVX512", ZMM, 64, []int{4, 2, 1}) },
		quantize, tileVNNI, tileAVX2,
	} {
		kernel()
		VZEROUPPER()
		RET()
	}
	Generate()
}

func function(name, parameters string) {
	TEXT(name, NOSPLIT, "func("+parameters+")")
	Pragma("noescape")
}

func value(name string) Register { return Load(Param(name), GP64()) }

// floats loads a number of floats as a number of bytes.
func floats(name string) Register {
	r := value(name)
	SHLQ(U8(2), r)
	return r
}

func at(pointer Register, bytes int) Mem { return Mem{Base: pointer, Disp: bytes} }

func clone(from Op) Register {
	r := GP64()
	MOVQ(from, r)
	return r
}

// loop runs body while count is at least step, and takes step off it each time.
func loop(label string, count Op, step int, body func()) {
	CMPQ(count, U32(step))
	JL(LabelRef(label + "_done"))
	Label(label)
	body()
	SUBQ(U32(step), count)
	CMPQ(count, U32(step))
	JGE(LabelRef(label))
	Label(label + "_done")
}

func repeat(label string, times int, body func()) { loop(label, clone(U32(times)), 1, body) }

func load(register func() VecVirtual, m Mem) VecVirtual {
	v := register()
	VMOVUPS(m, v)
	return v
}

func broadcast(register func() VecVirtual, from Op) VecVirtual {
	v := register()
	VBROADCASTSS(from, v)
	return v
}

// constant declares a read-only AVX2 vector, whose 32-bit lanes repeat the values.
func constant(name string, values ...Constant) Mem {
	m := GLOBL(name, RODATA|NOPTR)
	for lane := range 8 {
		DATA(4*lane, values[lane%len(values)])
	}
	return m
}
