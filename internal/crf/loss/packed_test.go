package loss

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPackedGroupsAddUpToTheWhole(t *testing.T) {
	for name, template := range templates {
		for _, labels := range []int{2, 5} {
			r := rand.New(rand.NewPCG(5, uint64(labels)))
			c := newCorpus(r, template, labels, slices.Repeat([]int{1, 7, 19}, 130), 3)
			sums := NewSums(c.layout)
			var groups []*Group
			for _, shard := range c.shards {
				groups = append(groups, must(NewGroup([][]byte{shard}, 0, 2)))
			}
			for range 2 { // the first evaluation leaves no trace
				weights := c.randomWeights(r, 2)
				sums.Reset()
				allWide, allNarrow := sums.Gradient()
				for _, g := range groups {
					positions := must(g.Positions())
					var packed []float32
					for _, at := range positions {
						packed = append(packed, weights[at])
					}
					totals, wide, narrow, err := g.EvaluatePacked(t.Context(), packed, 2)
					must(0, err)
					must(0, sums.AddTotals(totals))
					for i, sum := range wide {
						allWide[positions[i]] += sum
					}
					for i, sum := range narrow {
						allNarrow[int(positions[len(wide)+i])-len(allWide)] += sum
					}
				}
				if got, want := drain(sums), c.evaluate(weights, 1); got.Totals != want.Totals || !slices.Equal(got.gradient, want.gradient) {
					t.Errorf("%s, %d labels: the sums differ: %+v, want %+v", name, labels, got.Totals, want.Totals)
				}
			}
		}
	}
}
