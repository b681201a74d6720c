package keyphrases

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"keymill/internal/featurize"
	"keymill/internal/recipe/ranking"
)

// nestedCost is the probability that a phrase loses, once, for holding a listed one or lying within it.
// As it is subtracted, it clears the end of a list of repeats, and leaves the sure phrases in place.
const nestedCost = 0.09

// A phrase loses log-odds for overlapping one that is listed above it in other ways.
const (
	// straddlePenalty is the loss of a phrase whose occurrences all straddle the other's.
	straddlePenalty = 1.0
	// abbreviationPenalty is the loss of an abbreviation to its long form, or the reverse.
	abbreviationPenalty = 0.7
	// relativePenalty is the loss for sharing two words in a row with a second
	// listed phrase. One that shares them with more than maxRelatives is left out.
	relativePenalty, maxRelatives = 1.0, 2
)

const (
	// fragmentMargin is the lead in log-odds that a fragment needs over the whole phrase to be listed.
	fragmentMargin = 0.7
	// runOnMargin is how far a phrase that runs on from a listed one may trail it.
	runOnMargin = 1.2
	// rivals is how far down the list a chosen phrase's penalties reach. It keeps a long list linear in time.
	rivals = 50
)

// byScore puts the highest first, and of equal scores the earlier phrase.
func byScore(a, b scored) int {
	return cmp.Or(cmp.Compare(b.logOdds, a.logOdds), cmp.Compare(a.first, b.first), cmp.Compare(a.row, b.row))
}

func best(list []scored, n int) []scored {
	slices.SortFunc(list, byScore)
	return list[:min(n, len(list))]
}

// choose returns up to n phrases of the list, taking the best one at a time.
// Of the variants of a phrase, it takes only the first.
func (t *text) choose(list []scored, n int) (chosen []scored) {
	slices.SortFunc(list, byScore)
	said, floor := map[uint64]bool{}, logOdds(minScore)
	for ; len(list) > 0 && len(chosen) < n; list = list[1:] {
		near := list[:min(len(list), rivals)]
		for i := range near {
			if near[i].logOdds > near[0].logOdds {
				near[0], near[i] = near[i], near[0]
			}
		}
		next, rest := near[0], near[1:]
		bag, solid := t.variantKeys(next.candidate)
		if said[bag] || said[solid] || next.logOdds < floor || next.relatives > maxRelatives || t.yields(next, rest) {
			continue
		}
		chosen, said[bag], said[solid] = append(chosen, next), true, true
		for i := range rest {
			t.moveDown(&rest[i], next)
		}
	}
	return best(chosen, n)
}

// moveDown lowers a phrase's score by how much it repeats one that was just chosen.
func (t *text) moveDown(s *scored, chosen scored) {
	own, other := t.tokensOf(s.candidate), t.tokensOf(chosen.candidate)
	penalty := t.penalty(*s, chosen)
	if sharePair(own, other) {
		s.relatives++
		penalty += when(s.relatives > 1, relativePenalty)
	}
	s.logOdds -= penalty
	if t.isVersion2 || math.IsInf(penalty, 1) {
		s.least = 0
		return
	}
	if !s.nested && (holds(own, other) || holds(other, own)) {
		p := probability(s.logOdds)
		// A fairly likely longer phrase still says something new, so at worst it goes to the end of the list, in its old order.
		s.least = when(len(own) > len(other) && p > nestedCost/2, minScore+p/1000)
		s.nested, s.logOdds = true, logOdds(max(0, p-t.scaled(nestedCost)))
	}
	if s.least > 0 {
		s.logOdds = max(s.logOdds, logOdds(s.least))
	}
}

// yields reports whether a phrase is a fragment of a rival that is nearly as likely, and so gives way to it.
func (t *text) yields(s scored, rivals []scored) bool {
	return slices.ContainsFunc(rivals, func(r scored) bool {
		return r.logOdds > s.logOdds-fragmentMargin && t.isFragment(s.candidate, r.candidate)
	})
}

// isFragment reports whether a phrase hardly occurs but inside another: the "artery disease" of "coronary
// artery disease". One that is known as a key by itself is a fragment only of a long term.
func (t *text) isFragment(c, of *candidate) bool {
	const knownRate = 0.04
	if t.isLongTerm(of) {
		return t.isFragmentOfLongTerm(c, of)
	}
	return 8*c.count <= 9*of.count && (c.corpus.Keys < 2 || keyRate(c.corpus) < knownRate) && holds(t.tokensOf(of), t.tokensOf(c))
}

// runsOn reports whether a phrase that holds a chosen one has likely taken in a
// verb: after a subject that recurs, as in "E. coli survives", or in the middle
// of a clause, as in "(sensors) measure soil moisture".
func (t *text) runsOn(s, chosen scored) bool {
	if s.count > 1 || s.corpus.Keys > 0 || s.logOdds > chosen.logOdds-runOnMargin {
		return false
	}
	own, other := t.tokensOf(s.candidate), t.tokensOf(chosen.candidate)
	if own[len(own)-1].term == other[len(other)-1].term {
		return s.leftWhole == 0
	}
	return chosen.count > 1 && s.corpus.Documents == 0
}

func (t *text) penalty(s, chosen scored) float64 {
	own, other := t.tokensOf(s.candidate), t.tokensOf(chosen.candidate)
	switch {
	case s.long != none && &t.candidates[s.long] == chosen.candidate, s.short != none && &t.candidates[s.short] == chosen.candidate:
		return abbreviationPenalty
	case t.isFragment(s.candidate, chosen.candidate):
		return math.Inf(1)
	case holds(other, own):
		if !t.isVersion2 { // moveDown takes nestedCost instead
			return 0
		}
		share := min(1, float64(ratio(chosen.count, s.count)))
		return share*share + when(share > 0.85 && len(own) > 1, 1.0)
	case holds(own, other):
		return when(t.runsOn(s, chosen), math.Inf(1))
	}
	var straddling int32
	for _, a := range s.spans[:s.spanCount] {
		straddling += one(slices.ContainsFunc(chosen.spans[:chosen.spanCount], func(b span) bool { return a.start < b.end && b.start < a.end }))
	}
	return straddlePenalty * float64(straddling) / float64(s.spanCount)
}

// holds reports whether a phrase has a shorter one in it.
func holds(outer, inner []token) bool { return timesIn(outer, inner) > 0 }

func timesIn(outer, inner []token) (times int32) {
	for start := 0; len(inner) < len(outer) && start+len(inner) <= len(outer); start++ {
		times += one(slices.EqualFunc(outer[start:][:len(inner)], inner, func(a, b token) bool { return a.term == b.term }))
	}
	return times
}

// sharePair reports whether two phrases have two words in a row in common.
func sharePair(a, b []token) bool {
	for i := 1; i < len(a); i++ {
		for j := 1; j < len(b); j++ {
			if a[i].term == b[j].term && a[i-1].term == b[j-1].term {
				return true
			}
		}
	}
	return false
}

// variantKeys returns two hashes that variants share. The first is the same for
// "stability of solutions" and "solution stability", and for "gene loci" and
// "gene locus". The second is the same for "multi-agent" and "multiagent".
func (t *text) variantKeys(c *candidate) (bag, solid uint64) {
	var letters strings.Builder
	for _, token := range t.tokensOf(c) {
		bag += when(!token.is(link), featurize.Hash(ranking.RegularStem(token.stem)))
		letters.WriteString(strings.TrimSuffix(strings.ToLower(token.spelling), "s"))
	}
	return bag, featurize.Hash(letters.String())
}
