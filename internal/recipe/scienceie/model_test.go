package scienceie

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/model/builtin"
	"keymill/internal/recipe"
	"keymill/internal/recipe/mention"
)

func builtinParts(t *testing.T) recipe.Parts {
	t.Helper()
	data, _ := builtin.Model(name)
	bundle, err := recipe.DecodeBundle(data)
	if err != nil {
		t.Fatal(err)
	}
	return bundle.Parts
}

func builtinModel(t *testing.T) *model {
	t.Helper()
	m, err := openModel(builtinParts(t), nil)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

const paragraph = `Thin films of titanium dioxide (TiO2) were grown by chemical vapour deposition (CVD). ` +
	`Noble metals such as gold and platinum were added, and the films were studied by scanning electron microscopy (SEM). `

// The search stops early, and must still find what trying every span does.
func TestCandidatesAreAllTheProbableSpans(t *testing.T) {
	spans, err := recipe.OpenCRF(builtinParts(t), spansFit, ownColumns)
	if err != nil {
		t.Fatal(err)
	}
	w := newProposer(spans)
	p := passagesOf(t, annotated(t, paragraph))[0]
	got, want := map[mention.Range]float64{}, map[mention.Range]float64{}
	for _, c := range w.propose(p, nil) {
		got[c.Range] = c.probability
	}
	for _, s := range p.sentences {
		w.Set(s.columns)
		for first := range s.tokens {
			for limit := first + 1; limit <= len(s.tokens); limit++ {
				r := mention.Range{Sentence: s.index, First: first, Limit: limit}
				var path []int
				for _, label := range labelColumn(&s, []mention.Mention{{Range: r}}, nil)[first:limit] {
					path = append(path, w.ids[slices.Index(spanLabels, label)])
				}
				if probability := w.SpanProbability(first, path); probability >= minProbability && s.wellFormed(r) {
					want[r] = probability
				}
			}
		}
	}
	if len(want) < 10 || !maps.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-4 }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func findings(r doc.Record) []string {
	var all []string
	texts := map[string]string{}
	for _, m := range r.Mentions {
		all, texts[m.ID] = append(all, m.Type+" "+m.Text), m.Text
	}
	for _, rel := range r.Relations {
		all = append(all, texts[rel.From]+" "+rel.Type+" "+texts[rel.To])
	}
	return all
}

func TestBuiltinModelReadsAParagraph(t *testing.T) {
	got := findings(builtinModel(t).Extract(annotated(t, paragraph), recipe.Options{}))
	for _, want := range []string{
		"Material titanium dioxide", "Process chemical vapour deposition",
		"scanning electron microscopy Synonym-of SEM", "platinum Hyponym-of Noble metals",
	} {
		if !slices.Contains(got, want) {
			t.Errorf("%q is not among %q", want, got)
		}
	}
}

func TestAbbreviationKeepsItsLongFormsType(t *testing.T) {
	const use = "The QD was dissolved in water. "
	for definition, want := range map[string]string{"We used quenched deposition (QD). ": "Process", "We used a quartz disc (QD). ": "Material"} {
		text := use + strings.Repeat("It is not yet clear why this is so. ", 60) + definition
		got := findings(builtinModel(t).Extract(annotated(t, text), recipe.Options{}))
		if len(got) == 0 || got[0] != want+" QD" {
			t.Errorf("with %q, got %q", definition, got)
		}
	}
}

func TestGoldIsNotReadUnlessGiven(t *testing.T) {
	m, d := builtinModel(t), annotated(t, paragraph)
	want := m.Extract(d, recipe.Options{})
	d.Mentions = []doc.GoldMention{{Span: doc.Span{End: 4}, Type: "Task"}}
	if got := m.Extract(d, recipe.Options{}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDamagedPartsAreRefused(t *testing.T) {
	whole := builtinParts(t)
	for part, data := range whole {
		for _, damaged := range [][]byte{nil, data[:len(data)/2]} {
			parts := maps.Clone(whole)
			parts[part] = damaged
			if _, err := open(parts, nil); err == nil {
				t.Errorf("%s opened with %d of its %d bytes", part, len(damaged), len(data))
			}
		}
	}
}

func TestEachUseOfAMentionsAbbreviationIsAMention(t *testing.T) {
	d := annotated(t, "We gave 5-fluorouracil (5-FU). Then 5-FU, more 5-FU and 5-FU toxicity rose. We saw pain (P = 1), and P = 1.")
	span := func(sentence, first, limit, class int) typedSpan {
		classes := []float32{0, 0}
		classes[class] = 1
		return newTypedSpan(mention.Range{Sentence: sentence, First: first, Limit: limit}, 0.9, classes)
	}
	// In the second sentence, one use is found in part, one has the wrong type, and one lies in a longer mention.
	found := [][]typedSpan{{span(0, 2, 5, 0)}, {span(1, 3, 4, 0), span(1, 6, 9, 1), span(1, 10, 14, 1)}, {span(2, 2, 3, 1)}}
	forms, got := shortForms{}, ""
	for i, s := range passagesOf(t, d)[0].sentences {
		forms.define(&s, found[i], nil)
		for _, m := range forms.addUses(d, &s, found[i]) {
			got += fmt.Sprintf("%s:%d ", d.Text[m.Span(d).Start:m.Span(d).End], m.class)
		}
	}
	if want := "5-fluorouracil:0 5-FU:0 5-FU:0 5-FU:0 5-FU toxicity:1 pain:1 "; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	clear(forms)
	if forms.define(&passagesOf(t, d)[0].sentences[0], found[0], []string{"5 - fu"}); len(forms) > 0 {
		t.Errorf("a corrected abbreviation is followed: %v", forms)
	}
}

func TestAbbreviationsAreNotFollowedWhereTypesAreRoles(t *testing.T) {
	d := annotated(t, "We used a quartz disc (QD).")
	p := passagesOf(t, d)[0]
	for oneType, want := range map[bool]string{true: "Thing", false: "Role"} {
		m := &model{config: config{Scheme: mention.Scheme{Types: []string{"Thing", "Role"}, OneTypePerPhrase: oneType}, FollowsAbbreviations: true}}
		x := &extraction{model: m, workspace: &workspace{}, d: d, shortForms: shortForms{}, found: [][]typedSpan{{
			newTypedSpan(mention.Range{First: 3, Limit: 5}, 1, []float32{1, 0}), newTypedSpan(mention.Range{First: 6, Limit: 7}, 1, []float32{0, 1}),
		}}}
		if x.report([]*passage{p}); len(x.mentions) != 2 || x.mentions[1].Type != want {
			t.Errorf("with OneTypePerPhrase %v, got %v, want QD as a %s", oneType, x.mentions, want)
		}
	}
}
