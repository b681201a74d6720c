package terms

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"keymill/internal/doc"
)

const themes = 6

// planted returns records of a field that grows tenfold in ten years. Each has three terms
// of one theme, two of any theme, and a term that nearly all have. Some terms rise or fade.
func planted() (records []*doc.Record) {
	random := rand.New(rand.NewPCG(3, 4))
	for year := range 10 {
		for range 40 * (year + 1) {
			r := &doc.Record{ID: fmt.Sprint(len(records)), Year: 2010 + year}
			add := func(text string, chance float64) {
				if random.Float64() < chance {
					r.Keyphrases = append(r.Keyphrases, doc.Keyphrase{Text: text})
				}
			}
			own := random.IntN(themes)
			for _, theme := range []int{own, own, own, random.IntN(themes), random.IntN(themes)} {
				add(fmt.Sprintf("theme%d term%d", theme, int(15*math.Pow(random.Float64(), 1.5))), 1)
			}
			add("everywhere", 0.9)
			add("slow riser", 0.02+0.015*float64(year))
			add("newcomer", 0.08*float64(year/8))
			add("fader", 0.3/float64(year+1)) // the same number of documents in each year
			if random.IntN(40) == 0 {
				add("salt", 1)
				add("pepper", 0.9)
				add("sea salt", 1)
			}
			records = append(records, r)
		}
	}
	records[0].Year, records[1].Year = 1900, 0
	return records
}

func indexOf(records []*doc.Record) *Index {
	c := NewCollector(Year)
	for _, r := range records {
		c.Add(r)
	}
	return c.Index(nil, nil)
}

func TestTwoPapersAreNoTrend(t *testing.T) {
	records := planted()
	for i, r := range records[len(records)-3:] {
		r.Year = 2020
		r.Keyphrases = append(r.Keyphrases, doc.Keyphrase{Text: "triple"})
		if i < 2 {
			r.Keyphrases = append(r.Keyphrases, doc.Keyphrase{Text: "couple"})
		}
	}
	x := indexOf(records)
	isListed := func(term string) bool {
		return slices.ContainsFunc(x.Rising(0), func(t Trend) bool { return t.Term == term })
	}
	if couple := x.Trends(x.Find("couple")[0])[0]; couple.Z < clearZ || couple.Direction != Steady || isListed("couple") || !isListed("triple") {
		t.Errorf("got %+v, and %+v", couple, x.Rising(0))
	}
}

func TestRisingFindsWhatWasPlanted(t *testing.T) {
	var got []string
	for _, trend := range indexOf(planted()).Rising(0) {
		if trend.Z > 4 {
			got = append(got, trend.Term+" "+trend.Direction)
		}
	}
	if slices.Sort(got); !slices.Equal(got, []string{"fader fading", "newcomer rising", "slow riser rising"}) {
		t.Errorf("got %q", got)
	}
}

// With two years the test is Pearson's on a table of two by two: 10 of 100 against 60 of 200 gives χ² = 14.907.
// That table's log-likelihood ratio is 16.601.
func TestTheStatisticsOfATableOfTwoByTwo(t *testing.T) {
	var records []*doc.Record
	for i := range 300 {
		r := &doc.Record{Year: 2020 + min(i/100, 1)}
		if i < 10 || i >= 240 {
			r.Keyphrases = append(r.Keyphrases, doc.Keyphrase{Text: "graphene"})
		}
		if i >= 100 {
			r.Keyphrases = append(r.Keyphrases, doc.Keyphrase{Text: "sensor"})
		}
		records = append(records, r)
	}
	x := indexOf(records)
	if got, want := x.Trends(x.Find("graphene")[0])[0], (Trend{"graphene", 70, Rising, 3.86, 10, 30, 2021}); got != want {
		t.Errorf("got %+v", got)
	}
	if got := x.Pairs(0); !slices.Equal(got, []Pair{{"sensor", "graphene", 60, 1.29, 16.6}}) {
		t.Errorf("got %+v", got)
	}
}

func TestPairsFindWhatWasPlantedButNoPhraseWithItsOwnPart(t *testing.T) {
	x := indexOf(planted())
	for _, p := range x.Pairs(2) {
		if p.With != "pepper" || !strings.HasSuffix(p.Term, "salt") {
			t.Errorf("got %+v", p)
		}
	}
	if got := x.Partners(x.Find("salt"), 1); got[0].Term != "salt" || got[0].With != "pepper" {
		t.Errorf("got %+v", got)
	}
}

func TestTheMapFindsPlantedThemesInAnyOrder(t *testing.T) {
	records := planted()
	m := indexOf(records).Map(DefaultMapTerms)
	clusters, themeOf := map[string]int{}, func(item Item) string { theme, _, _ := strings.Cut(item.Label, " "); return theme }
	inThemes := slices.DeleteFunc(slices.Clone(m.Items), func(item Item) bool { return !strings.HasPrefix(item.Label, "theme") })
	distinct := map[int]bool{}
	for _, item := range inThemes {
		if cluster, found := clusters[themeOf(item)]; found && cluster != item.Cluster {
			t.Errorf("%s is in cluster %d, and its theme in %d", item.Label, item.Cluster, cluster)
		}
		clusters[themeOf(item)], distinct[item.Cluster] = item.Cluster, true
		distance := func(other Item) float64 { return math.Hypot(item.X-other.X, item.Y-other.Y) }
		nearest := slices.SortedFunc(slices.Values(inThemes), func(a, b Item) int { return int(100 * (distance(a) - distance(b))) })[1]
		if themeOf(nearest) != themeOf(item) {
			t.Errorf("%s lies next to %s", item.Label, nearest.Label)
		}
	}
	if len(inThemes) != 15*themes || len(distinct) != themes {
		t.Errorf("%d terms are in %d clusters", len(inThemes), len(distinct))
	}
	slices.Reverse(records)
	again := indexOf(records).Map(DefaultMapTerms)
	first, _ := m.VOSviewer()
	if second, _ := again.VOSviewer(); string(first) != string(second) {
		t.Error("the map depends on the order of the records")
	}
}

func TestVOSviewerGetsCountsYearsAndNumbersFromOne(t *testing.T) {
	both := []doc.Keyphrase{{Text: "graphene"}, {Text: "sensors"}}
	alone := []doc.Keyphrase{{Text: "wheat"}}
	m := indexOf([]*doc.Record{{Year: 2020, Keyphrases: both}, {Year: 2021, Keyphrases: both}, {Keyphrases: both[:1]}, {Keyphrases: alone}, {Keyphrases: alone}}).Map(0)
	data, err := m.VOSviewer()
	if err != nil {
		t.Fatal(err)
	}
	var got, want map[string]map[string][]map[string]any
	if err := json.Unmarshal(data, &got); err != nil {
		t.Fatal(err)
	}
	for _, item := range got["network"]["items"] {
		for _, axis := range []string{"x", "y"} {
			if math.Abs(item[axis].(float64)) > 1 {
				t.Errorf("%v is off the map", item)
			}
			delete(item, axis)
		}
	}
	err = json.Unmarshal([]byte(`{"network": {"links": [{"source_id": 1, "target_id": 2, "strength": 2}], "items": [
		{"id": 1, "label": "graphene", "cluster": 1, "weights": {"Occurrences": 3, "Links": 1, "Total link strength": 2}, "scores": {"Avg. pub. year": 2020.5}},
		{"id": 2, "label": "sensor", "cluster": 1, "weights": {"Occurrences": 2, "Links": 1, "Total link strength": 2}, "scores": {"Avg. pub. year": 2020.5}}]}}`), &want)
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %s, %v", data, err)
	}
}
