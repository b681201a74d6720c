package bhaskar

import (
	"strings"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/recipe/ranking"
)

func TestRangesAreThoseOfThePapersTable(t *testing.T) {
	for count, want := range map[float32]string{1: "0", 10: "0", 11: "1", 20: "1", 21: "2", 40: "3", 41: "4", 50: "4", 400: "4"} {
		if got := quintile(count, 50); got != want {
			t.Errorf("%v of 50 is in range %s, want %s", count, got, want)
		}
	}
}

func TestColumnsByHand(t *testing.T) {
	passage := func(kind doc.SectionKind, text string) featurize.Passage {
		p := featurize.Passage{Kind: kind}
		for token := range strings.FieldsSeq(text) {
			word, tag, _ := strings.Cut(token, "/")
			p.Tokens = append(p.Tokens, doc.Token{Word: word, Tag: tag, Dep: "d", Chunk: "c", Entity: "e"})
		}
		return p
	}
	counter := featurize.NewCounter()
	for range 8 {
		counter.AddDocument(map[featurize.Term]featurize.Count{termOf("servic"): {Documents: 1}})
	}
	f := newFeaturizer(ranking.Resources{Table: counter.Table(2, 10)})
	passages := []featurize.Passage{
		passage(doc.Title, "Grid/NN services/NNS today/RB"),
		passage(doc.Abstract, "grid/NN service/NN"),
		passage(doc.Conclusion, "service/NN service/NN service/NN"),
		passage(doc.References, "grids/NNS"),
	}
	for _, columns := range f.columns(passages, featurize.Count{}) {
		for i, want := range []string{
			"Grid NN d c e 2 T A O R grid 4 01",
			"services NNS d c e 4 T A B O servic 0 10",
			"today RB d c e 0 T O O O today 1 00",
		} {
			var row []string
			for _, column := range columns {
				row = append(row, column[i])
			}
			if got := strings.Join(row, " "); got != want || len(row) != len(columnNames()) {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		break
	}
}
