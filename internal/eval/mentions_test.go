package eval

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"keymill/internal/doc"
)

func mention(id, typ string, start, end int) doc.Mention {
	return doc.Mention{ID: id, Type: typ, Start: start, End: end}
}

func totals(rows []Row) map[string]Counts {
	m := map[string]Counts{}
	for _, r := range rows {
		m[r.Name] = r.Total()
	}
	return m
}

func TestMentionsCountSpansAndTypes(t *testing.T) {
	gold := []doc.Record{
		{ID: "a", Mentions: []doc.Mention{
			mention("T1", "Task", 0, 5), mention("T2", "Process", 0, 5), // one span: the first type counts
			mention("T3", "Material", 10, 15), mention("T4", "Material", 20, 25),
		}},
		{ID: "unanswered", Mentions: []doc.Mention{mention("T1", "Task", 0, 5)}},
	}
	pred := []doc.Record{
		{ID: "stray", Mentions: []doc.Mention{mention("T1", "Task", 0, 5)}},
		{ID: "a", Mentions: []doc.Mention{
			mention("T1", "Task", 0, 5), mention("T2", "Process", 10, 15), mention("T3", "Material", 20, 26),
		}},
	}
	r := MentionRecords(gold, pred)
	want := map[string]Counts{Spans: {2, 3, 4}, TypedSpans: {1, 3, 4}, Relations: {}, All: {1, 3, 4}}
	if got := totals(r.Rows); !reflect.DeepEqual(got, want) {
		t.Errorf("rows = %v, want %v", got, want)
	}
	want = map[string]Counts{"Task": {1, 1, 2}, "Process": {0, 1, 0}, "Material": {0, 1, 2}}
	if got := totals(r.Types); !reflect.DeepEqual(got, want) {
		t.Errorf("types = %v, want %v", got, want)
	}
	if !slices.Equal(r.Missing, []string{"unanswered"}) || !slices.Equal(r.Extra, []string{"stray"}) {
		t.Errorf("missing %v, extra %v", r.Missing, r.Extra)
	}
}

func TestRelationsFollowTheOfficialScorer(t *testing.T) {
	mentions := []doc.Mention{
		mention("long", "Process", 20, 40), mention("short", "Process", 42, 45),
		mention("kind", "Process", 60, 70), mention("mistyped", "Task", 60, 70),
	}
	rel := func(typ, from, to string) doc.Relation {
		return doc.Relation{Type: typ, From: from, To: to, Symmetric: typ == synonym || typ == "Binds"}
	}
	type rels = []doc.Relation
	alias := rel(synonym, "long", "short")
	for name, c := range map[string]struct {
		gold, pred rels
		want       Counts
	}{
		"a symmetric pair has no direction": {rels{rel("Binds", "long", "kind")}, rels{rel("Binds", "kind", "long")}, Counts{1, 1, 1}},
		"a directed pair has one":           {rels{rel(hyponym, "long", "kind")}, rels{rel(hyponym, "kind", "long")}, Counts{0, 1, 1}},
		"an argument's type counts":         {rels{rel(hyponym, "long", "kind")}, rels{rel(hyponym, "long", "mistyped")}, Counts{0, 1, 1}},
		"a repeat counts once":              {rels{alias}, rels{alias, rel(synonym, "short", "long")}, Counts{1, 1, 1}},
		"synonyms stand in for each other": {
			rels{alias, rel(hyponym, "long", "kind")}, rels{alias, rel(hyponym, "short", "kind")}, Counts{2, 2, 2}},
		"but only where the synonym is stated": {
			rels{alias, rel(hyponym, "long", "kind")}, rels{rel(hyponym, "long", "kind")}, Counts{0, 1, 2}},
		"and not in other relations": {
			rels{alias, rel("Uses", "long", "kind")}, rels{alias, rel("Uses", "short", "kind")}, Counts{1, 2, 2}},
	} {
		r := MentionRecords([]doc.Record{{Mentions: mentions, Relations: c.gold}}, []doc.Record{{Mentions: mentions, Relations: c.pred}})
		if got := totals(r.Rows)[Relations]; got != c.want {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func TestGoldOffsetsCountCodePoints(t *testing.T) {
	gold := &doc.Document{ID: "a", Text: "α-Fe rusts", Mentions: []doc.GoldMention{{Span: doc.Span{Start: 6, End: 11}, Type: "Process"}}}
	r := Mentions([]*doc.Document{gold}, []doc.Record{{ID: "a", Mentions: []doc.Mention{mention("T1", "Process", 5, 10)}}})
	if got := r.Overall().Total(); got != (Counts{1, 1, 1}) {
		t.Errorf("counts = %v", got)
	}
}

// With one label a document and one prediction, F1 is a binomial proportion.
func TestIntervalAgreesWithTheBinomial(t *testing.T) {
	const n, p = 400, 0.3
	documents := make([]Counts, n)
	for i := range documents {
		documents[i] = Counts{Predicted: 1, Gold: 1}
		if i < n*p {
			documents[i].Correct = 1
		}
	}
	rand.New(rand.NewPCG(3, 4)).Shuffle(n, reflect.Swapper(documents))
	half := 1.96 * math.Sqrt(p*(1-p)/n)
	if got := Interval(documents); math.Abs(got[0]-(p-half)) > 0.006 || math.Abs(got[1]-(p+half)) > 0.006 {
		t.Errorf("interval = %v, want %.3f ± %.3f", got, p, half)
	}
	if got := DifferenceInterval(documents, documents); got != [2]float64{} {
		t.Errorf("a system differs from itself by %v", got)
	}
}
