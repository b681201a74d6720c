package eval

import (
	"slices"
	"strings"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/format/keys"
)

func rankedRecord(id, phrases string) doc.Record {
	r := doc.Record{ID: id}
	for text := range strings.SplitSeq(phrases, ",") {
		r.Keyphrases = append(r.Keyphrases, doc.Keyphrase{Text: text})
	}
	return r
}

func TestKeyphrasesCountsByHand(t *testing.T) {
	gold := keys.NewSet([]keys.Entry{
		{ID: "a.txt", Keys: []doc.Key{
			{Variants: []string{"decision trees"}},
			{Variants: []string{"Decision tree"}},
			{Variants: []string{"quality of service", "service quality"}},
			{Variants: []string{"web-servic databas"}, Stemmed: true},
		}},
		{ID: "b", Keys: []doc.Key{{Variants: []string{"x"}}}},
		{ID: "c"},
	})
	r := Keyphrases(gold, []doc.Record{
		rankedRecord("a", "Decision Tree,decision trees,tree,x,y,service quality,quality of service,p,q,r,Web-services databases"),
		rankedRecord("c", "x"),
	})
	for i, want := range []Counts{{1, 5, 4}, {2, 10, 4}, {3, 11, 4}} {
		if got := r.Rows[i].Total(); got != want {
			t.Errorf("%s: got %v, want %v", r.Rows[i].Name, got, want)
		}
	}
	if !slices.Equal(r.Missing, []string{"b"}) || !slices.Equal(r.Extra, []string{"c"}) {
		t.Errorf("missing %v, extra %v", r.Missing, r.Extra)
	}
}

func TestRepeatedStemsAreCountedAsTheTaskCountsThem(t *testing.T) {
	key := doc.Key{Variants: []string{"activ learn"}, Stemmed: true}
	gold := keys.NewSet([]keys.Entry{{ID: "a", Keys: []doc.Key{key, key}}})
	r := Keyphrases(gold, []doc.Record{rankedRecord("a", "active learning,active learn")})
	if got, want := r.Rows[0].Total(), (Counts{Correct: 1, Predicted: 2, Gold: 2}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
