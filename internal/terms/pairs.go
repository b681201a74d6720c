package terms

import (
	"cmp"
	"math"
	"slices"
)

// Pair is two terms that share more documents than chance would give them.
type Pair struct {
	Term      string `json:"term"`
	With      string `json:"with"`
	Documents int    `json:"documents"`
	// Lift is their number of documents, divided by the number that chance would give.
	Lift float64 `json:"lift"`
	// G2 is the log-likelihood ratio (Dunning, 1993), which grows with Lift and with Documents.
	G2 float64 `json:"g2"`
}

// pairsAmong is how many of the commonest terms Pairs looks at.
const pairsAmong = 2000

// Pairs returns the n strongest pairs among the commonest terms, or all if n is 0.
func (x *Index) Pairs(n int) []Pair {
	ids := x.topics(pairsAmong)
	var pairs []Pair
	for i, row := range x.sharedDocuments(ids) {
		for j, both := range row {
			pairs = x.appendPair(pairs, x.Label(ids[j]), x.counts[ids[j]], ids[i], both)
		}
	}
	return strongest(pairs, n)
}

// Partners is Pairs for the terms that go with the documents of HavingAll, however rare they are.
func (x *Index) Partners(groups [][]ID, n int) []Pair {
	documents, together := map[string]int32{}, map[string]map[ID]int32{}
	for d, had := range x.HavingAll(groups) {
		label := x.labelOfAll(had)
		if documents[label]++; together[label] == nil {
			together[label] = map[ID]int32{}
		}
		for id := range x.termsOf(d) {
			if !x.filler[id] {
				together[label][id]++
			}
		}
	}
	var pairs []Pair
	for label, partners := range together {
		for id, both := range partners {
			pairs = x.appendPair(pairs, label, documents[label], id, both)
		}
	}
	return strongest(pairs, n)
}

// sharedDocuments counts the documents that have both of two terms. Row i has the terms before the ith.
func (x *Index) sharedDocuments(ids []ID) [][]int32 {
	counts := make([][]int32, len(ids))
	for i := range counts {
		counts[i] = make([]int32, i)
	}
	var earlier []int // of the same document
	last := -1
	for d, i := range x.Having(ids) {
		if d != last {
			earlier, last = earlier[:0], d
		}
		for _, j := range earlier {
			counts[max(i, j)][min(i, j)]++
		}
		earlier = append(earlier, i)
	}
	return counts
}

// appendPair adds a pair, unless it is rare, no commoner than chance, or as trivial as "rice" with "rice yield".
func (x *Index) appendPair(pairs []Pair, label string, documents int32, partner ID, together int32) []Pair {
	a, b, both, all := float64(documents), float64(x.counts[partner]), float64(together), float64(x.Len())
	if together < 2 || both*all <= a*b {
		return pairs
	}
	if shared, fewest := sharedWords(label, x.Label(partner)); shared == fewest {
		return pairs
	}
	cell := func(observed, row, column float64) float64 {
		if observed == 0 {
			return 0
		}
		return 2 * observed * math.Log(observed*all/(row*column))
	}
	g2 := cell(both, a, b) + cell(a-both, a, all-b) + cell(b-both, all-a, b) + cell(all-a-b+both, all-a, all-b)
	return append(pairs, Pair{label, x.Label(partner), int(together), rounded(both * all / (a * b)), rounded(g2)})
}

func strongest(pairs []Pair, n int) []Pair {
	slices.SortFunc(pairs, func(a, b Pair) int {
		return cmp.Or(cmp.Compare(b.G2, a.G2), cmp.Compare(a.Term, b.Term), cmp.Compare(a.With, b.With))
	})
	return firstN(pairs, n)
}
