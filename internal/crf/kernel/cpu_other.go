//go:build !amd64 || purego

package kernel

var useAVX2, useAVX512 = false, false

// Without assembly, its names stand for the twins so that callers compile.
var (
	sumRowsAVX2       = sumRowsGo
	sumScaledRowsAVX2 = sumScaledRowsGo
	gatherValuedAVX2  = gatherValuedGo
	scatterValuedAVX2 = scatterValuedGo
	addToRowsAVX2     = addToRowsGo
	addAVX2           = addGo
	maxPlusAVX2       = maxPlusGo
	gatherAVX2        = gatherGo
	gatherOneAVX2     = gatherGo
	scatterAVX2       = scatterGo
	scatterOneAVX2    = scatterGo
	prefetchAVX2      = func(*byte, int, int, []Offsets) {}
	prefetchOneAVX2   = func(*byte, []Offsets) {}
	spillAVX2         = spillGo
	moveAVX2          = moveGo
	drainAVX2         = drainGo
	addLanesAVX2      = addLanesGo
	expAVX2           = expGo
	matVecAVX2        = func(_, _ []Vec, _ []float32, _ int) {}
	matVecAVX512      = matVecAVX2
	combineAVX512     = combineGo
	expAVX512         = expGo
	gatherAVX512      = gatherGo
	scatterAVX512     = scatterGo
	combineAVX2       = combineGo
	normalizeAVX2     = normalizeGo
	divideAVX2        = divideGo
	productAVX2       = productGo
	argMaxAVX2        = argMaxGo
)
