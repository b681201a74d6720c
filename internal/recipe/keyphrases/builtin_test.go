package keyphrases_test

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/format"
	"keymill/internal/model"
	"keymill/internal/model/builtin"
	"keymill/internal/recipe"
)

type extractFunc func(name, text string, top int) doc.Record

func builtinModel(t *testing.T) extractFunc {
	t.Helper()
	data, _ := builtin.Model("keyphrases")
	m, err := model.Open(data)
	if err != nil {
		t.Fatal(err)
	}
	return extractorOf(t, m)
}

func extractorOf(t *testing.T, m *model.Model) extractFunc {
	parser := format.NewParser()
	t.Cleanup(func() { parser.Close() })
	return func(name, text string, top int) doc.Record {
		t.Helper()
		id, _, _ := strings.Cut(name, ".")
		d, err := parser.Parse(t.Context(), doc.Item{ID: id, Name: name, Data: []byte(text)}, format.Options{})
		if err != nil {
			t.Fatal(err)
		}
		record, err := m.Extract(t.Context(), d, recipe.Options{Top: top})
		if err != nil {
			t.Fatal(err)
		}
		return record
	}
}

func texts(r doc.Record) []string {
	var all []string
	for _, k := range r.Keyphrases {
		all = append(all, k.Text)
	}
	return all
}

const paper = `Distributed Kalman Filtering in Sensor Networks

Abstract
We present a distributed Kalman filter for wireless sensor networks. Multi-agent systems share estimates, and a
multiagent system with diffusion of Schrödinger bridges needs fewer messages than other multi-agent systems.
%s
1. Introduction
Smith et al. (2004) describe the Kalman filter, as shown in Fig. 2 and Table 1. Let x i = f(y j) + sin(z).
Sensor networks use a support vector machine (SVM) to detect faults. The SVM is trained on the sensor network.
`

const terms = `An Efficient Heuristic Approach

Abstract
An efficient and heuristic study shows that Wnt signaling needs Crx and NF-κB. We measure the Ca2+ permeability in
C57BL/6 mice. We use ab initio calculations and the least squares method for strongly correlated electrons, and find an
interesting interplay in phase III. The k-ε model serves for determining carrier mobility in micro and nano channels.
Both molecular-dynamics codes and molecular-dynamics tools rest on molecular dynamics.
`

func TestBuiltinModel(t *testing.T) {
	extract := builtinModel(t)
	plain := strings.Replace(paper, "%s", "", 1)
	all := texts(extract("a.txt", plain, 1000))

	t.Run("finds the topics", func(t *testing.T) {
		for _, want := range []string{"Kalman filter", "sensor networks", "multi-agent systems"} {
			if !slices.Contains(all[:8], want) {
				t.Errorf("%q is not among %q", want, all[:8])
			}
		}
	})
	t.Run("merges variants and has no non-words", func(t *testing.T) {
		for _, phrase := range all {
			hasNonWord := slices.ContainsFunc(strings.Fields(phrase), func(word string) bool {
				return slices.Contains([]string{"et", "al", "al.", "Fig", "Fig.", "Table", "x", "sin", "="}, word)
			})
			if hasNonWord || phrase == "multiagent system" || phrase == "sensor network" {
				t.Errorf("%q is listed", phrase)
			}
		}
	})
	t.Run("keeps terms whole", func(t *testing.T) {
		got := texts(extract("a.txt", terms, 1000))
		for _, want := range []string{
			"Wnt signaling", "Crx", "NF-κB", "Ca2+ permeability", "C57BL/6 mice", "ab initio calculations",
			"least squares method", "strongly correlated electrons", "k-ε model", "molecular dynamics", "heuristic approach",
		} {
			if !slices.Contains(got, want) {
				t.Errorf("%q is not among %q", want, got)
			}
		}
		for _, wrong := range []string{
			"Ca2", "C57BL", "initio calculations", "squares method", "interesting interplay", "determining carrier mobility", "III", "micro",
		} {
			if slices.Contains(got, wrong) {
				t.Errorf("%q is listed", wrong)
			}
		}
	})
	t.Run("says a thing once", func(t *testing.T) {
		text := strings.Repeat("We map quantitative trait loci in barley. The quantitative trait locus controls seed dormancy. "+
			"The dormancy of seeds depends on abscisic acid, soil moisture and temperature. ", 3)
		got := texts(extract("a.txt", text, 9))
		for _, pair := range [][2]string{{"quantitative trait loci", "quantitative trait locus"}, {"seed dormancy", "dormancy of seeds"}} {
			if slices.Contains(got, pair[0]) == slices.Contains(got, pair[1]) {
				t.Errorf("want one of %q in %q", pair, got)
			}
		}
	})
	t.Run("finds keys that hold and or to", func(t *testing.T) {
		got := texts(extract("a.txt", "Drones for search and rescue\n\nAbstract\nSearch and rescue teams use drones. We measure the signal to noise ratio "+
			"of their radios, since a low signal to noise ratio slows search and rescue.", 6))
		if !slices.Contains(got, "search and rescue") || !slices.Contains(got, "signal to noise ratio") {
			t.Errorf("got %q", got)
		}
	})
	t.Run("has no fragment, verb, filler or cited person", func(t *testing.T) {
		for text, never := range map[string]string{
			"This paper is a note on coronary artery disease. Statins prevent coronary artery disease, as Smith et al. found.": `^artery|artery$|^coronary$|paper|note|Smith|prevent`,
			"Graphene sensors measure soil moisture. The graphene sensors use a polymer coating, and the polymer coating " +
				"limits signal drift in wet clay. They perform well.": `measure|limits|use|perform`,
			"Strains of E. coli and S. aureus resist the drug. S. aureus grows faster than E. coli, but E. coli survives longer.": `resist|grows|survives`,
		} {
			if got := texts(extract("a.txt", text, 15)); len(got) < 2 || slices.ContainsFunc(got, regexp.MustCompile(never).MatchString) {
				t.Errorf("got %q", got)
			}
		}
	})
	t.Run("finds no verb in one sentence", func(t *testing.T) {
		got := texts(extract("a.txt", "We print graphene sensors that measure soil moisture, and use them to schedule drip irrigation.", 15))
		for _, want := range []string{"graphene sensors", "soil moisture", "drip irrigation"} {
			if !slices.Contains(got, want) {
				t.Errorf("%q is not among %q", want, got)
			}
		}
		if slices.ContainsFunc(got, regexp.MustCompile(`print|measure|use|schedule`).MatchString) {
			t.Errorf("got %q", got)
		}
	})
	t.Run("keeps long terms whole", func(t *testing.T) {
		for term, text := range map[string]string{
			"rapid eye movement sleep behavior disorder": "Rapid eye movement sleep behavior disorder predicts dementia.",
			"men who have sex with men":                  "HIV prevalence among men who have sex with men in Kenya",
			"people who inject drugs":                    "Syringe services for people who inject drugs (PWID) lower the rate of hepatitis C.",
			"cold water coral reef habitat model": strings.Repeat("The sea floor is mapped by sonar, and the currents are logged by buoys. ", 6) +
				"We fit a cold water coral reef habitat model. The cold water coral reef habitat model is then tested.",
		} {
			got := texts(extract("a.txt", text, 15))
			isPart := func(phrase string) bool { return phrase != term && strings.Contains(term, phrase) }
			if !slices.Contains(got, term) || slices.ContainsFunc(got, isPart) {
				t.Errorf("want %q and none of its parts in %q", term, got)
			}
		}
	})
	t.Run("does not repeat the phrases of one sentence in part", func(t *testing.T) {
		if got := texts(extract("a.txt", "Smoking causes lung cancer.", 15)); !slices.Equal(got, []string{"lung cancer", "smoking"}) {
			t.Errorf("got %q", got)
		}
	})
	t.Run("lists at most three kinds of one thing", func(t *testing.T) {
		text := strings.Repeat("We treat back pain. Chronic back pain, acute back pain, discogenic back pain and low back pain need physiotherapy. ", 2)
		if got := texts(extract("a.txt", text, 15)); strings.Count(strings.Join(got, ";"), "back pain") != 3 {
			t.Errorf("got %q", got)
		}
	})
	t.Run("ignores the keyword block", func(t *testing.T) {
		with := extract("a.txt", strings.Replace(paper, "%s", "\nKeywords: faults; messages; zebra stripes\n", 1), 1000)
		if !slices.Equal(texts(with), all) {
			t.Errorf("got %q, want %q", texts(with), all)
		}
	})
	t.Run("reads a title or a text in capitals", func(t *testing.T) {
		title, rest, _ := strings.Cut(plain, "\n")
		for _, text := range []string{strings.ToUpper(title+" by the Sea") + "\n" + rest, strings.ToUpper(plain)} {
			got := strings.ToLower(strings.Join(texts(extract("a.txt", text, 1000)), " ; "))
			isConnective := func(word string) bool { return slices.Contains([]string{"we", "the", "in", "by", "for"}, word) }
			if slices.ContainsFunc(strings.Fields(got), isConnective) || !strings.Contains(got, "sensor networks") {
				t.Errorf("got %s", got)
			}
		}
	})
	t.Run("ignores typography", func(t *testing.T) {
		fancy := strings.NewReplacer("fi", "ﬁ", "ff", "ﬀ", "sensor n", "sen\u00adsor\u00a0n", "ö", "o\u0308", "a distributed", "a distri-\nbuted").Replace(plain)
		record := extract("a.txt", fancy, 1000)
		if !slices.Equal(texts(record), all) {
			t.Fatalf("got %q, want %q", texts(record), all)
		}
		var spelled []string
		for _, span := range record.Keyphrases[slices.Index(all, "Kalman filter")].Spans {
			spelled = append(spelled, string([]rune(fancy)[span[0]:span[1]]))
		}
		if want := []string{"Kalman Filtering", "Kalman ﬁlter", "Kalman ﬁlter"}; !slices.Equal(spelled, want) {
			t.Errorf("the spans hold %q", spelled)
		}
	})
	t.Run("gives an empty list where there is no prose", func(t *testing.T) {
		for _, text := range []string{
			"", "graphene", "... !? --", "E = mc^2; f(x) = sin(x) + log(y) \\alpha \\beta", "12 34 5.6",
			"深度学习是机器学习的一个分支", "Мы изучаем структуру молекулы DNA и белка RNA в живых клетках.",
		} {
			if got := extract("a.txt", text, 15).Keyphrases; !reflect.DeepEqual(got, []doc.Keyphrase{}) {
				t.Errorf("%q gave %v", text, got)
			}
		}
	})
}
