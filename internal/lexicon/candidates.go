package lexicon

import (
	"cmp"
	"math"
	"slices"

	"keymill/internal/doc"
)

// candidate is a concept that a phrase may name.
type candidate struct {
	*doc.Concept
	concept int32
	merit   float64
}

// The merit of up to maxRivals concepts is computed for a phrase, and the best maxKept are cached.
const maxRivals, maxKept = 20, 4

func isExact(list []candidate) bool { return list != nil && list[0].Score == 1 }

// candidates returns the concepts that are near a phrase, the likeliest first.
// If one has a name with exactly the phrase's words, only that is returned.
func (l *Linker) candidates(phrase string, least float32, s *policy, usable func(hit) bool) (list []candidate) {
	l.index.eachQuery(phrase, func(q *query) {
		if isExact(list) {
			return
		}
		hits := l.index.near(q, least, func(h hit) bool { return s.mayUse[h.source] && usable(h) })
		slices.SortFunc(hits, func(a, b hit) int {
			return cmp.Or(cmp.Compare(b.score, a.score), l.precedence(s, b)-l.precedence(s, a), int(a.start-b.start))
		})
		var rivals []int32
		for _, h := range hits {
			if len(rivals) == maxRivals || h.score == 1 && l.precedence(s, h) < l.precedence(s, hits[0]) {
				break
			} else if !slices.Contains(rivals, h.concept) {
				t, score := l.concepts[h.concept], math.Round(float64(h.score)*1e4)/1e4
				rivals = append(rivals, h.concept)
				list = append(list, candidate{&doc.Concept{ID: t.id, Name: t.Name, Score: score}, h.concept, l.merit(q, h)})
			}
		}
		slices.SortStableFunc(list, func(a, b candidate) int { return cmp.Or(int(b.Score)-int(a.Score), cmp.Compare(b.merit, a.merit)) })
	})
	if isExact(list) {
		return slices.Clone(list[:1])
	}
	return slices.Clone(list[:min(len(list), maxKept)])
}

// precedence decides between names of the same words: one that this type's
// labels taught, then one that other labels did, then a preferred one.
func (l *Linker) precedence(s *policy, h hit) int {
	switch {
	case h.source == s.ownLabels:
		return 3
	case l.isTaught(h.origin):
		return 2
	case h.isPreferred:
		return 1
	}
	return 0
}

func (l *Linker) isTaught(o origin) bool { return int(o.source) >= len(l.Lexicons) }

// namedMerit is what a concept gains where the document also has one of its names.
const namedMerit = 1.4

// merit is the logarithm of the odds that a hit's concept is meant, up to a
// constant. The weights are those of a softmax regression on the training and
// development splits of NCBI-disease and BC5CDR. No feature is special to medicine.
func (l *Linker) merit(q *query, h hit) float64 {
	t, names := l.concepts[h.concept], l.index.namesOf(h.concept)
	var sum, ofPreferred float64
	for i := range names {
		score := float64(l.index.compare(q, &names[i]).score)
		if sum += score; names[i].isPreferred && !l.isTaught(names[i].origin) {
			ofPreferred = score
		}
	}
	var merit float64
	add := func(weight, feature float64) { merit += float64(weight * feature) } // unfused, so the same on any processor
	addIf := func(weight float64, holds bool) {
		if holds {
			merit += weight
		}
	}
	add(6.4, float64(h.score))
	add(4.2, float64(h.ofName))
	add(2.8, sum/float64(len(names)))
	add(1.5, ofPreferred)
	add(0.3, math.Log1p(float64(len(t.Synonyms)))+math.Log1p(float64(t.taught)))
	addIf(0.9, t.taught > 0)
	addIf(-0.4, l.isTaught(h.origin))
	addIf(-1.1, h.ofName > 0.99) // the name is a part of the phrase, and so probably broader
	return merit
}

// choose returns the best candidate, given the concepts that the document names exactly.
func choose(list []candidate, named map[int32]bool) (chosen *doc.Concept) {
	best := math.Inf(-1)
	for _, c := range list {
		if named[c.concept] {
			c.merit += namedMerit
		}
		if c.merit > best {
			chosen, best = c.Concept, c.merit
		}
	}
	return chosen
}
