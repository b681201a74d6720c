package mention

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/nlp"
	"keymill/internal/recipe"
)

// document labels the first occurrence of each "Type:text", at or after the one before.
func document(text string, mentions ...string) *doc.Document {
	d := &doc.Document{Text: text, Sentences: nlp.Tokenize(text)}
	from := 0
	for _, m := range mentions {
		typ, surface, _ := strings.Cut(m, ":")
		start := from + strings.Index(text[from:], surface)
		d.Mentions, from = append(d.Mentions, doc.GoldMention{Span: doc.Span{Start: start, End: start + len(surface)}, Type: typ}), start+1
	}
	return d
}

func survey(t *testing.T, docs ...*doc.Document) (*Scheme, error) {
	t.Helper()
	shard, err := doc.Encode(docs)
	if err != nil {
		t.Fatal(err)
	}
	data, err := countLabels(t.Context(), recipe.Input{Shards: slices.Values([][][]byte{{shard}})})
	if err != nil {
		t.Fatal(err)
	}
	c := newLabelCounts()
	if err := json.Unmarshal(data, &c); err != nil {
		t.Fatal(err)
	}
	return c.scheme()
}

func TestCoverHasTheTokensThatASpanTouches(t *testing.T) {
	d := document("  Iron (Fe) rusts.  Zinc  does not. ")
	for start := range len(d.Text) {
		for end := start + 1; end <= len(d.Text); end++ {
			var got, want []doc.Token
			for _, r := range Cover(d, doc.Span{Start: start, End: end}) {
				got = append(got, d.Sentences[r.Sentence][r.First:r.Limit]...)
			}
			for _, token := range slices.Concat(d.Sentences...) {
				if token.Start < end && start < token.End {
					want = append(want, token)
				}
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%q covers %v, want %v", d.Text[start:end], got, want)
			}
		}
	}
}

func TestGivenSpansHideTypesAndRepeats(t *testing.T) {
	d := document("Iron rusts.", "Metal:Iron", "Process:rusts")
	d.Mentions = append(d.Mentions, doc.GoldMention{Span: d.Mentions[0].Span, Type: "Element"})
	for given, want := range map[recipe.Given][]string{
		recipe.GivenSpans:    {":Iron", ":rusts"},
		recipe.GivenMentions: {"Metal:Iron", "Element:Iron", "Process:rusts"},
	} {
		var got []string
		for _, m := range Given(d, given) {
			got = append(got, m.Type+":"+d.Text[m.Span.Start:m.Span.End])
		}
		if !slices.Equal(got, want) {
			t.Errorf("given %s: got %q, want %q", given, got, want)
		}
	}
}

func TestSchemeComesFromTheLabels(t *testing.T) {
	d := document("Pain yields to aspirin (ASA).", "Symptom:Pain", "Drug:aspirin", "Drug:ASA")
	d.Relations = []doc.GoldRelation{{Type: "Treats", From: 1, To: 0}, {Type: "Alias", From: 1, To: 2, Symmetric: true}}
	s, err := survey(t, d)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(s.Types, []string{"Drug", "Symptom"}) || s.Mentions != 3 || len(s.Relations) != 2 {
		t.Fatalf("got %+v", s)
	}
	alias, treats := s.Relations[s.Relation("Alias")], s.Relations[s.Relation("Treats")]
	if !alias.Symmetric || treats.Symmetric || !treats.Backward || !treats.Joins("Drug", "Symptom") || treats.Joins("Symptom", "Drug") {
		t.Errorf("got %+v and %+v", alias, treats)
	}
	if _, err := survey(t, document("Nothing is marked.")); err == nil || !strings.Contains(err.Error(), "no labels") {
		t.Errorf("a corpus with no labels gave %v", err)
	}
}

func TestRolesAreToldFromKinds(t *testing.T) {
	const text = "Heat causes rust. Rust causes leaks."
	for want, d := range map[bool]*doc.Document{
		true:  document(text, "Energy:Heat", "Oxide:rust", "Oxide:Rust"),
		false: document(text, "Cause:Heat", "Effect:rust", "Cause:Rust"),
	} {
		if s, err := survey(t, d); err != nil || s.OneTypePerPhrase != want {
			t.Errorf("%v: got %+v, %v", d.Mentions, s, err)
		}
	}
}

func TestReferencesAreReadOnlyIfTheCorpusLabelsThem(t *testing.T) {
	for label, want := range map[string]int{"Metal:Iron": 1, "Author:Smith": 2} {
		d := document("Iron rusts. Smith wrote it.", label)
		d.Sections = []doc.Section{{Span: doc.Span{Start: 12, End: len(d.Text)}, Kind: doc.References}}
		s, err := survey(t, d)
		if err != nil {
			t.Fatal(err)
		}
		if got := len(s.Prose(d).Sentences); got != want || len(d.Sentences) != 2 {
			t.Errorf("with %s, %d of %d sentences are read, want %d of 2", label, got, len(d.Sentences), want)
		}
	}
}

func TestRecordCountsCodePoints(t *testing.T) {
	d := document("😀 α-iron (Fe)", "Metal:α-iron", "Metal:Fe")
	alias := RelationType{Name: "Alias", Symmetric: true}
	got := (&Scheme{Relations: []RelationType{alias}}).Record(d, Gold(d), []Relation{{Type: alias, To: 1, Score: 0.12345}})
	want := doc.Record{
		Mentions: []doc.Mention{
			{ID: "T1", Type: "Metal", Start: 2, End: 8, Text: "α-iron", Score: 1},
			{ID: "T2", Type: "Metal", Start: 10, End: 12, Text: "Fe", Score: 1},
		},
		Relations: []doc.Relation{{Type: "Alias", Symmetric: true, From: "T1", To: "T2", Score: 0.123}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
