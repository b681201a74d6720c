package eval

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"keymill/internal/doc"
)

func mention(id, typ string, start, end int) doc.Mention {
	return doc.Mention{ID: id, Type: typ, Start: start, End: end}
}

// score takes records by the path that a file of them takes.
func score(t *testing.T, gold, pred []doc.Record) *Report {
	t.Helper()
	var lines bytes.Buffer
	for _, r := range pred {
		if err := json.NewEncoder(&lines).Encode(r); err != nil {
			t.Fatal(err)
		}
	}
	r, err := scoreLines(t, gold, lines.String())
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func scoreLines(t *testing.T, gold []doc.Record, lines string) (*Report, error) {
	t.Helper()
	pred := NewPredictions()
	defer pred.Close()
	if err := pred.AddRecords("p.jsonl", strings.NewReader(lines)); err != nil {
		return nil, err
	}
	m := NewMatcher(pred, nil)
	for _, g := range gold {
		if err := m.Add(g); err != nil {
			return nil, err
		}
	}
	return m.Report(), nil
}

func TestABadPredictionIsNamedByItsLine(t *testing.T) {
	for line, want := range map[string]string{
		`id,title`:         "p.jsonl:3: not a record",
		`{"mentions": []}`: `p.jsonl:3: the record has no "id"`,
		`{"id": "b", "relations": [{"from": "T1", "to": "T2"}]}`: "p.jsonl:3: a relation joins",
	} {
		_, err := scoreLines(t, []doc.Record{{ID: "b"}}, "\uFEFF{\"id\": \"a\"}\r\n\r\n"+line)
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: error %v, want %s", line, err, want)
		}
	}
}

func TestPredictionsMayCountAnotherCopyOfTheText(t *testing.T) {
	gold := doc.Record{ID: "a", Text: "\uFEFFan\r\nion beam", Mentions: []doc.Mention{mention("T1", "X", 5, 8)}}
	for _, c := range []struct{ start, correct, misplaced int }{{5, 1, 0}, {3, 1, 0}, {9, 0, 1}} {
		r := score(t, []doc.Record{gold}, []doc.Record{{ID: "a", Mentions: []doc.Mention{{ID: "T1", Type: "X", Start: c.start, End: c.start + 3, Text: "ion"}}}})
		if got := r.Overall().Total(); got != (Counts{c.correct, 1, 1}) || r.Misplaced != c.misplaced {
			t.Errorf("at %d: %v, %d misplaced", c.start, got, r.Misplaced)
		}
	}
}

func TestATypesIntervalCountsTheDocumentsThatLackIt(t *testing.T) {
	m, dense := NewMentions(nil), make([]Counts, 60)
	for i := range dense {
		gold, pred := doc.Record{ID: "d"}, doc.Record{ID: "d"}
		if i%3 == 0 {
			gold.Mentions, pred.Mentions = []doc.Mention{mention("T1", "X", 0, 1)}, []doc.Mention{mention("T1", "X", 0, 1+i%2)}
			dense[i] = Counts{1 - i%2, 1, 1}
		}
		m.Add(gold, pred)
	}
	if got, want := m.Report().Summary().Types[0].Interval, Interval(dense); got != want {
		t.Errorf("interval = %v, want %v", got, want)
	}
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
	r := score(t, gold, pred)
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
		r := score(t, []doc.Record{{ID: "a", Mentions: mentions, Relations: c.gold}}, []doc.Record{{ID: "a", Mentions: mentions, Relations: c.pred}})
		if got := totals(r.Rows)[Relations]; got != c.want {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func TestGoldOffsetsCountCodePoints(t *testing.T) {
	gold := &doc.Document{ID: "a", Text: "α-Fe rusts", Mentions: []doc.GoldMention{{Span: doc.Span{Start: 6, End: 11}, Type: "Process"}}}
	r := score(t, []doc.Record{GoldRecord(gold)}, []doc.Record{{ID: "a", Mentions: []doc.Mention{mention("T1", "Process", 5, 10)}}})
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
