package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// eachValuedRow is eachRow with the row's element of the values parameter, in every lane.
func eachValuedRow(table Register, body func(lane int, row Mem, value VecVirtual)) {
	values := base("values")
	eachRow("rows", table, func(lane int, row Mem) {
		body(lane, row, broadcast(at(values, 0)))
		advance(4, values)
	})
}

func gatherValued() {
	function("gatherValued", "dst [][8]float32, weights []float32, offsets [][8]uint32, values [][8]float32")
	dst, weights := base("dst"), base("weights")
	loop("columns", length("dst"), lanes, func() {
		sums := zeros(lanes)
		eachValuedRow(weights, func(lane int, row Mem, value VecVirtual) { addProduct(sums[lane], row, value) })
		store(dst, transpose(sums)...)
		advance(vecBytes, weights)
	})
}

func scatterValued() {
	function("scatterValued", "sums []int32, src [][8]float32, offsets [][8]uint32, values [][8]float32")
	sums, src, one := base("sums"), base("src"), constant("scatterValuedOne", fixedOne)
	loop("columns", length("src"), lanes, func() {
		byLane := make([]VecVirtual, lanes)
		for j := range byLane {
			byLane[j] = load(at(src, j*vecBytes))
		}
		byLane = transpose(byLane)
		eachValuedRow(sums, func(lane int, row Mem, value VecVirtual) {
			sum := fix(times(byLane[lane], value), one)
			VPADDD(row, sum, sum)
			VMOVDQU(sum, row)
		})
		advance(lanes*vecBytes, src)
		advance(vecBytes, sums)
	})
}

func add() {
	function("add", "dst, src [][8]float32")
	src := base("src")
	eachVec("sums", "dst", func(element Mem) {
		VMOVUPS(plus(at(src, 0), load(element)), element)
		advance(vecBytes, src)
	})
}
