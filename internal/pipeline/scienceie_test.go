package pipeline

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/model"
	"keymill/internal/recipe"
	"keymill/internal/recipe/scienceie"
	"keymill/internal/source"
)

// nestedCorpus is so many copies of one document, in each sentence of which a material lies inside a task.
func nestedCorpus(copies, sentences int) Training {
	var text, ann strings.Builder
	random := rand.New(rand.NewPCG(1, 1))
	for i := range sentences {
		metal := []string{"copper", "iron", "zinc", "tin", "lead"}[random.IntN(5)]
		task := []string{"melting", "casting", "rolling"}[random.IntN(3)] + " of " + metal
		end := text.Len() + len("We studied the "+task)
		fmt.Fprintf(&ann, "T%d\tTask %d %d\t%s\nT%d\tMaterial %d %d\t%s\n", 2*i+1, end-len(task), end, task, 2*i+2, end-len(metal), end, metal)
		fmt.Fprintf(&text, "We studied the %s for %d hours. ", task, i)
	}
	list := func(context.Context, source.Options) iter.Seq2[doc.Item, error] {
		return func(yield func(doc.Item, error) bool) {
			for i := range copies {
				id := fmt.Sprint("doc", i)
				if !yield(doc.Item{ID: id, Source: id + ".txt", Name: id + ".txt", Data: []byte(text.String()), Ann: []byte(ann.String()), HasAnn: true}, nil) {
					return
				}
			}
		}
	}
	r := scienceie.Recipe()
	return Training{Recipe: r, Corpus: Corpus{List: list, Repeatable: true}, Settings: recipe.Settings{Template: r.Templates[r.Name]}}
}

func TestScienceIELearnsNestedMentionsWithATrialOrWithout(t *testing.T) {
	for name, c := range map[string]struct {
		training Training
		trial    bool
	}{"one long document": {nestedCorpus(1, 520), true}, "copies of one passage": {nestedCorpus(65, 8), false}} {
		bundle, notes, err := train(t, newStore(t), c.training)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if strings.Contains(notes, "a trial found held-out mentions with F1 1.00") != c.trial {
			t.Errorf("%s: the notes are %s", name, notes)
		}
		m, err := model.Open(bundle)
		if err != nil {
			t.Fatal(err)
		}
		record, err := m.Extract(t.Context(), &doc.Document{Text: "We studied the casting of nickel for 3 hours."}, recipe.Options{})
		var got []string
		for _, found := range record.Mentions {
			got = append(got, found.Type+" "+found.Text)
		}
		if err != nil || !slices.Equal(got, []string{"Task casting of nickel", "Material nickel"}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
