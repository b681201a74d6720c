package trees

import (
	"cmp"
	"slices"

	"keymill/internal/featurize"
	"keymill/internal/recipe/ranking"
)

// A phrase loses log-odds for repeating one that is listed above it.
const (
	// fragmentPenalty is the most that a phrase loses for occurring inside the other.
	fragmentPenalty = 1.0
	// repeatPenalty is the loss of a phrase that says nothing new: the other's
	// words in another order, or a fragment that recurs only inside it, as
	// "fluid theory" does in "statistical associating fluid theory".
	repeatPenalty = 3.0
	// abbreviationPenalty is the loss of an abbreviation to its long form, or the reverse.
	abbreviationPenalty = 0.7
)

// rivals is how far down the list a chosen phrase's penalties reach. It keeps a long list linear in time.
const rivals = 50

// byScore puts the highest first, and of equal scores the earlier phrase.
func byScore(a, b *candidate) int { return cmp.Or(cmp.Compare(b.logOdds, a.logOdds), a.order-b.order) }

func best(list []*candidate, n int) []*candidate {
	slices.SortFunc(list, byScore)
	return list[:min(n, len(list))]
}

// choose returns the n best of the list, taking them one at a time.
func (t *text) choose(list []*candidate, n int) []*candidate {
	for _, c := range list {
		// The sum is the same for "stability of solutions" and "solution stability", and for "gene loci" and "gene locus".
		for _, w := range t.wordsOf(c) {
			c.bag += featurize.Hash(ranking.RegularStem(w.stem))
		}
	}
	slices.SortFunc(list, byScore)
	for i := range n {
		rest := list[i+1 : min(len(list), i+1+rivals)]
		for _, c := range rest {
			c.logOdds -= penalty(c, list[i])
		}
		slices.SortFunc(rest, byScore)
	}
	return best(list[:n], n)
}

func penalty(c, chosen *candidate) float64 {
	switch {
	case c.long == chosen || c.short == chosen:
		return abbreviationPenalty
	case c.bag == chosen.bag:
		return repeatPenalty
	case c.units >= chosen.units:
		return 0
	}
	share := float64(ratio(countInside(c.occurrences, chosen.occurrences), c.count))
	if share > 0.85 && c.units > 1 && c.count > 2 {
		return repeatPenalty
	}
	return fragmentPenalty * share * share
}

// countInside counts the inner occurrences that lie in an outer one.
func countInside(inner, outer []ranking.Occurrence) (n int32) {
	for _, in := range inner {
		for len(outer) > 0 && cmp.Or(outer[0].Passage-in.Passage, outer[0].End-in.End) < 0 {
			outer = outer[1:]
		}
		n += one(len(outer) > 0 && outer[0].Passage == in.Passage && outer[0].Start <= in.Start)
	}
	return n
}
