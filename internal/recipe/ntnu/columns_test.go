package ntnu

import (
	"strings"
	"testing"

	"keymill/internal/crf"
	"keymill/internal/doc"
	"keymill/internal/nlp"
	"keymill/internal/recipe/mention"
)

// The sentence and its labels are those of the paper's Table 2.
func TestLabelsAreThePapers(t *testing.T) {
	const text = "This paper addresses the tasks of named entity recognition (NER)."
	task := func(surface string) doc.GoldMention {
		start := strings.Index(text, surface)
		return doc.GoldMention{Span: doc.Span{Start: start, End: start + len(surface)}, Type: "Task"}
	}
	d := &doc.Document{
		Text: text, Sentences: nlp.Tokenize(text),
		Mentions:  []doc.GoldMention{task("named entity recognition"), task("NER")},
		Relations: []doc.GoldRelation{{Type: "Syn", To: 1, Symmetric: true}},
	}
	c := config{Scheme: mention.Scheme{Types: []string{"Task", "Process"}, Relations: []mention.RelationType{{Name: "Syn"}, {Name: "Hyp"}}}}
	const none = "O O O O O O O O O O O O O"
	for i, want := range []string{"O O O O O O Task Task Task O Task O O", none, "O O O O O O Syn Syn Syn O Syn O O", none} {
		if got := strings.Join(c.labels(d)[0][i], " "); got != want {
			t.Errorf("%s: got %s, want %s", c.models()[i], got, want)
		}
	}
}

// The appendix has, for each of four columns, five cells and their four adjacent pairs.
func TestTemplateIsTheAppendixs(t *testing.T) {
	if _, err := crf.ParseTemplate(name, []byte(template)); err != nil {
		t.Fatal(err)
	}
	for _, column := range "0123" {
		previous := ""
		for _, row := range []string{"-2", "-1", "0", "1", "2"} {
			cell := "%x[" + row + "," + string(column) + "]"
			if !strings.Contains(template, ":"+cell+"\n") || previous != "" && !strings.Contains(template, ":"+previous+"/"+cell+"\n") {
				t.Errorf("a rule for %s is missing", cell)
			}
			previous = cell
		}
	}
	if got := strings.Count(template, ":%x"); got != 36 || !strings.HasSuffix(template, "\nB\n") {
		t.Errorf("%d unigram rules, want 36 and then B", got)
	}
}
