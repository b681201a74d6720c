package boost

import (
	"math"
	"math/rand/v2"
)

// minCurvature keeps a split from cutting off next to nothing.
const minCurvature = 1

// sums holds the gradient and curvature of the loss over some rows.
type sums struct{ gradient, curvature float32 }

func (s sums) plus(t sums) sums  { return sums{s.gradient + t.gradient, s.curvature + t.curvature} }
func (s sums) minus(t sums) sums { return sums{s.gradient - t.gradient, s.curvature - t.curvature} }

// bounds limit the leaf values below a node, to honour Options.Rising.
type bounds struct{ low, high float64 }

// cut is a split in terms of bins. Rows in higher bins go right.
type cut struct {
	feature int
	bin     uint8
}

// grower builds one tree at a time.
type grower struct {
	Options
	columns []column
	rising  []bool

	usable []int // the features that this tree may use
	cuts   []cut
	leaves []float32
}

func newGrower(d Data, o Options) *grower {
	g := &grower{
		Options: o, rising: make([]bool, d.Features),
		cuts: make([]cut, 1<<o.Depth), leaves: make([]float32, 1<<o.Depth),
	}
	for f := range d.Features {
		g.columns = append(g.columns, newColumn(d, f))
	}
	for _, f := range o.Rising {
		g.rising[f] = true
	}
	return g
}

// tree grows a tree on the rows, which it reorders.
func (g *grower) tree(rows []sample, random *rand.Rand) ([]split, []float32) {
	g.usable = g.usable[:0]
	for f := range g.columns {
		if random.Float64() < g.FeatureShare {
			g.usable = append(g.usable, f)
		}
	}
	g.grow(1, rows, bounds{math.Inf(-1), math.Inf(1)})
	splits := make([]split, len(g.cuts))
	for node := 1; node < len(splits); node++ {
		c := g.cuts[node]
		splits[node] = split{uint32(c.feature), float32(math.Inf(1))}
		if c.bin < maxBins {
			splits[node].Threshold = g.columns[c.feature].thresholds[c.bin]
		}
	}
	return splits, g.leaves
}

func (g *grower) grow(node int, rows []sample, b bounds) {
	var total sums
	for _, r := range rows {
		total = total.plus(r.sums)
	}
	if node >= len(g.cuts) {
		g.leaves[node-len(g.cuts)] = float32(g.Rate * g.value(total, b))
		return
	}
	c, leftSums := g.bestCut(rows, total, b)
	g.cuts[node] = c
	bins, n := g.columns[c.feature].bins, 0
	for i, r := range rows {
		if bins[r.row] <= c.bin {
			rows[i], rows[n] = rows[n], r
			n++
		}
	}
	left, right := b, b
	if c.bin < maxBins && g.rising[c.feature] {
		middle := (g.value(leftSums, b) + g.value(total.minus(leftSums), b)) / 2
		left.high, right.low = middle, middle
	}
	g.grow(2*node, rows[:n], left)
	g.grow(2*node+1, rows[n:], right)
}

// bestCut returns the cut that lowers the loss most, with the sums to its
// left. When none helps, it returns one that sends every row left.
func (g *grower) bestCut(rows []sample, total sums, b bounds) (best cut, bestLeft sums) {
	best.bin = maxBins
	if total.curvature < 2*minCurvature {
		return best, total
	}
	lowest := g.loss(total, g.value(total, b))
	for _, f := range g.usable {
		var histogram [maxBins]sums
		bins := g.columns[f].bins
		for _, r := range rows {
			bin := &histogram[bins[r.row]%maxBins]
			*bin = bin.plus(r.sums)
		}
		var left sums
		for bin := range g.columns[f].thresholds {
			left = left.plus(histogram[bin])
			right := total.minus(left)
			if histogram[bin].curvature == 0 || left.curvature < minCurvature || right.curvature < minCurvature {
				continue
			}
			l, r := g.value(left, b), g.value(right, b)
			if loss := g.loss(left, l) + g.loss(right, r); loss < lowest && (l <= r || !g.rising[f]) {
				lowest, best, bestLeft = loss, cut{f, uint8(bin)}, left
			}
		}
	}
	return best, bestLeft
}

// value is the Newton step for a leaf.
func (g *grower) value(s sums, b bounds) float64 {
	return max(b.low, min(b.high, -float64(s.gradient)/(float64(s.curvature)+g.L2)))
}

// loss is twice the second-order change in loss when a leaf takes the value v.
// The conversions keep the compiler from fusing operations on some processors.
func (g *grower) loss(s sums, v float64) float64 {
	return float64(v * (float64(2*s.gradient) + float64(v*(float64(s.curvature)+g.L2))))
}

// addTo adds the last tree's values to the score of every row.
func (g *grower) addTo(scores []float32) {
	bins := make([][]uint8, len(g.cuts))
	for node, c := range g.cuts {
		bins[node] = g.columns[c.feature].bins
	}
	for row := range scores {
		node := 1
		for node < len(g.cuts) {
			right := 0
			if bins[node][row] > g.cuts[node].bin {
				right = 1
			}
			node = 2*node + right
		}
		scores[row] += g.leaves[node-len(g.cuts)]
	}
}
