package terms

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// Trend says how a term's share of the documents has changed over the years.
type Trend struct {
	Term      string `json:"term"`
	Documents int    `json:"documents"`
	// Direction is Rising, Fading or Steady.
	Direction string `json:"trend"`
	// Z is how many standard errors later or earlier the term's documents are than all documents.
	Z float64 `json:"z"`
	// Earlier and Later are its percentages of the documents before the year Split, and since.
	Earlier float64 `json:"earlier_percent"`
	Later   float64 `json:"later_percent"`
	Split   int     `json:"later_from"`
}

// The directions of a trend.
const (
	Rising = "rising"
	Fading = "fading"
	Steady = "steady"
)

// clearZ is the size of Z that chance gives to one term in twenty.
const clearZ = 1.96

// minTrendDocuments is how many documents with a year a term needs to rise or fade.
// Two of the latest year would give it a clear Z.
const minTrendDocuments = 3

// Trends returns the trends of some terms, in their order. Without two years there are none.
//
// Z is the Cochran–Armitage test for a trend in proportions, so a term that only grows with
// the corpus is steady. A year's score is its documents' mean rank, so a stray 1900 has no pull.
func (x *Index) Trends(ids []ID) []Trend {
	sizes, total := map[int]float64{}, 0.0
	for d := range x.Len() {
		if year := x.documents.at(d).year; year != 0 {
			sizes[year]++
			total++
		}
	}
	if len(sizes) < 2 {
		return nil
	}
	// The scores add up to 0 over all documents. The split is the year that best halves them.
	scores := map[int]float64{}
	var split int
	var before, beforeSplit, squares float64
	for _, year := range slices.Sorted(maps.Keys(sizes)) {
		size := sizes[year]
		if math.Abs(before-total/2) < math.Abs(beforeSplit-total/2) {
			split, beforeSplit = year, before
		}
		scores[year] = before + size/2 - total/2
		squares += size * scores[year] * scores[year]
		before += size
	}
	sums := make([]struct{ dated, later, score float64 }, len(ids))
	for d, i := range x.Having(ids) {
		if year := x.documents.at(d).year; year != 0 {
			sums[i].dated++
			sums[i].score += scores[year]
			if year >= split {
				sums[i].later++
			}
		}
	}
	trends := make([]Trend, len(ids))
	for i, s := range sums {
		t := Trend{Term: x.Label(ids[i]), Documents: int(x.counts[ids[i]]), Direction: Steady, Split: split}
		t.Earlier, t.Later = rounded(100*(s.dated-s.later)/beforeSplit), rounded(100*s.later/(total-beforeSplit))
		if share := s.dated / total; share > 0 && share < 1 {
			t.Z = rounded(math.Abs(s.score) / math.Sqrt(share*(1-share)*squares))
		}
		if isClear := t.Z >= clearZ && s.dated >= minTrendDocuments; isClear && s.score > 0 {
			t.Direction = Rising
		} else if isClear {
			t.Direction = Fading
		}
		trends[i] = t
	}
	return trends
}

// Rising returns the n terms that rise most clearly, and then the n that fade most clearly. For 0 it returns all that do.
func (x *Index) Rising(n int) []Trend {
	var ids []ID
	for id := range x.terms() {
		if x.counts[id] >= minTrendDocuments && !x.filler[id] {
			ids = append(ids, id)
		}
	}
	byDirection := map[string][]Trend{}
	trends := slices.DeleteFunc(x.Trends(ids), func(t Trend) bool { return t.Direction == Steady })
	slices.SortFunc(trends, func(a, b Trend) int {
		return cmp.Or(cmp.Compare(b.Z, a.Z), cmp.Compare(a.Term, b.Term))
	})
	for _, t := range trends {
		byDirection[t.Direction] = append(byDirection[t.Direction], t)
	}
	return slices.Concat(firstN(byDirection[Rising], n), firstN(byDirection[Fading], n))
}

// firstN returns the first n values, or all if n is 0.
func firstN[T any](values []T, n int) []T { return values[:min(cmp.Or(n, len(values)), len(values))] }

// rounded keeps two decimals.
func rounded(v float64) float64 { return math.Round(100*v) / 100 }
