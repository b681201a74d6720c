package terms

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"keymill/internal/doc"
)

// The oracle is a map for each term. There are enough terms to fill several
// blocks and chunks, and to make Top cut its list more than once.
func TestCountsAreThoseOfPlainMaps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	x, oracle := NewIndex(Year), map[string]*Count{}
	for d := range 6000 {
		r := &doc.Record{ID: fmt.Sprint(d), Title: strings.Repeat("t", random.IntN(500))}
		if d%10 != 0 {
			r.Year = 2000 + random.IntN(5)
		}
		has := map[string]bool{}
		for range random.IntN(20) {
			name := fmt.Sprintf("%060d", random.IntN(1<<random.IntN(24)))
			r.Mentions, has[name] = append(r.Mentions, doc.Mention{Text: name, Term: name}), true
		}
		for name := range has {
			oracle[name] = cmp.Or(oracle[name], &Count{Term: name, By: map[string]int{}})
			if oracle[name].Documents++; r.Year != 0 {
				oracle[name].By[fmt.Sprint(r.Year)]++
			}
		}
		x.Add(r)
		if got := x.Document(d); got.ID != r.ID || got.Title != r.Title || got.Year != r.Year {
			t.Fatalf("document %d is %+v", d, got)
		}
	}
	var want []Count
	for _, name := range slices.Sorted(maps.Keys(oracle)) {
		want = append(want, *oracle[name])
	}
	slices.SortStableFunc(want, func(a, b Count) int { return b.Documents - a.Documents })
	for _, n := range []int{0, 1, 3000, len(want) + 1} {
		if got := x.Counts(x.Top(n)); !reflect.DeepEqual(got, want[:min(cmp.Or(n, len(want)), len(want))]) {
			t.Errorf("the top %d of %d differ", n, len(want))
		}
	}
}

func TestFindGuessesAnUnlistedAbbreviationOnlyIfItSpellsOneTerm(t *testing.T) {
	x := NewIndex("")
	x.Add(&doc.Record{Keyphrases: []doc.Keyphrase{{Text: "cardiovascular disease"}, {Text: "machine learning"}, {Text: "maximum likelihood"}}})
	for phrase, want := range map[string]string{"CVD": "[{cardiovascular disease 1 map[]}]", "ML": "[]", "PCR": "[]", "card": "[]"} {
		if got := fmt.Sprint(x.Counts(x.Find(phrase))); got != want {
			t.Errorf("%s: %s", phrase, got)
		}
	}
}

func TestFindFollowsAnAbbreviationToEachMeaning(t *testing.T) {
	x := NewIndex("")
	for i, phrases := range [][]doc.Keyphrase{
		{{Text: "CVD", Term: "cardiovascular disease"}},
		{{Text: "Cardiovascular diseases"}, {Text: "CVDs"}}, // as the first release wrote it
		{{Text: "cardiovascular disease"}},
		{{Text: "CVD", Term: "chemical vapour deposition"}},
		{{Text: "CVD"}},
	} {
		x.Add(&doc.Record{ID: fmt.Sprint(i), Keyphrases: phrases})
	}
	for phrase, want := range map[string]string{
		"cvd":                     "[{cardiovascular disease 3 map[]} {chemical vapour deposition 1 map[]} {CVD 1 map[]}]",
		"Cardiovascular Diseases": "[{cardiovascular disease 3 map[]}]",
		"disease":                 "[]",
	} {
		if got := fmt.Sprint(x.Counts(x.Find(phrase))); got != want {
			t.Errorf("%s: %s", phrase, got)
		}
	}
}
