package keyphrases

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/nlp"
	"keymill/internal/recipe/ranking"
	"keymill/internal/recipe/words"
)

// describerOf reads a text, and knows no corpus.
func describerOf(t *testing.T, text string) *describer {
	t.Helper()
	d := newDescriber(knowledge{table: words.Builtin()})
	d.read(ranking.PassagesOf(&doc.Document{Text: text, Sentences: nlp.Tokenize(text)}))
	return d
}

// keptIn returns the count of each candidate that would be scored, by its spelling.
func keptIn(d *describer, text string) map[string]int32 {
	d.describe()
	counts := map[string]int32{}
	for _, c := range d.kept {
		s := d.spelled(c)
		counts[text[s[0].Start:s[len(s)-1].End]] = c.count
	}
	return counts
}

func TestCandidates(t *testing.T) {
	for _, c := range []struct{ text, want, never string }{
		{"Search and rescue is slow. Robots speed search and rescue.", "search and rescue", "Search and;and rescue;rescue is slow"},
		{"The time to market fell, so time to market matters in cats and dogs.", "time to market", "cats and dogs"},
		{"We rate the quality of service for Alzheimer's disease.", "quality of service;Alzheimer's disease", "of service;Alzheimer's"},
		{"We grew graphene-based sensors in vivo with real-time control.", "graphene;graphene-based sensors;in vivo;real-time control", "real;time control;vivo"},
		{"Type 2 diabetes alters CD4+ T cells, vitamin A and TCP/IP.", "Type 2 diabetes;CD4+ T cells;vitamin A;TCP/IP", "2 diabetes;T;CD4;IP"},
		{"Our bag of visual words and parts (BVWP) is small.", "bag of visual words and parts;BVWP", "visual words and parts"},
		{"The big old red oak tree roots, and big new red elm tree roots grow.", "big old red oak tree roots", "big new red elm tree roots"},
		{"As Smith-Jones et al. show in Table 2, the paper has x y z terms.", "terms", "Smith-Jones;Jones;Table 2;paper;y z terms"},
	} {
		got := keptIn(describerOf(t, c.text), c.text)
		for want := range strings.SplitSeq(c.want, ";") {
			if got[want] == 0 {
				t.Errorf("%q is not among %v", want, got)
			}
		}
		for never := range strings.SplitSeq(c.never, ";") {
			if got[never] > 0 {
				t.Errorf("%q is a candidate", never)
			}
		}
	}
}

func TestALongTextIsSampledAndWhollyCounted(t *testing.T) {
	const sentences = 60_000
	var text strings.Builder
	for i := range sentences {
		topic := "soil moisture"
		if i > sentences/2 && i%50 == 0 {
			topic = "signal drift"
		}
		fmt.Fprintf(&text, "We log the %s at site k%d. ", topic, i)
	}
	d := describerOf(t, text.String())
	if limit := leadTokens + maxSample + 2*nlp.MaxSentence; len(d.tokens) > limit {
		t.Errorf("the network would read %d tokens, and the limit is %d", len(d.tokens), limit)
	}
	if got := keptIn(d, text.String()); got["signal drift"] != 599 || got["soil moisture"] != sentences-599 {
		t.Errorf("the counts are %d and %d", got["signal drift"], got["soil moisture"])
	}
}

func TestATrainingDocumentIsLeftOutOfTheTablesThatCountedIt(t *testing.T) {
	keys := []doc.Key{{Variants: []string{"soil moisture"}}}
	var all []labels
	for _, text := range []string{"We log soil moisture.", "Soil moisture varies.", "Probes read soil moisture."} {
		all = append(all, describerOf(t, text).label(keys))
	}
	tableOf := func(documents ...labels) table {
		counter := featurize.NewCounter()
		for _, l := range documents {
			counter.AddDocument(l.counts)
		}
		return table{Frequencies: counter.Table(1, 1000)}
	}
	phrase := extend(featurize.Hash("soil"), featurize.Hash("moistur"))
	c := counts{tableOf(all...), tableOf(all[1:]...)}
	got := []uint32{c.of(asPhrase, phrase).Keys, c.without(all[0]).of(asPhrase, phrase).Keys, c.without(all[1]).of(asPhrase, phrase).Keys}
	if want := []uint32{5, 4, 3}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRepeatsAreFoundByID(t *testing.T) {
	r := newRepeats(map[string]int{"a": 2, "b": 16, "c": 9})
	if got := []int{r.of("a"), r.of("b"), r.of("c"), r.of("d")}; !slices.Equal(got, []int{2, 16, 9, 1}) {
		t.Errorf("got %v", got)
	}
}
