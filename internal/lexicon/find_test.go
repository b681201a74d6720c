package lexicon

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"keymill/internal/nlp"
)

func TestFind(t *testing.T) {
	l, err := parse("l.tsv", "id\tname\tsynonyms\n1\tParkinson Disease\tPD\n2\tLeukemia, Myeloid, Acute\t\n3\ttumor\t\n4\torgan\t\n"+
		"5\tWAS\t\n6\tarsenic\tAs\n7\tSjögren syndrome\t\n8\tbrain tumors\t\n9\tfluorouracil\t\n10\tbeta blocker\t\n")
	if err != nil {
		t.Fatal(err)
	}
	f := NewFinder([]Lexicon{l})
	for text, want := range map[string]string{
		"Parkinson's disease and PD":                           "Parkinson's disease=1 PD=1",
		"Peritoneal dialysis (PD) helps. PD is cheap.":         "",
		"AML came first. Acute myeloid leukaemia (AML); AMLs.": "AML=2 Acute myeloid leukaemia=2 AML=2 AMLs=2",
		"Tumours, a brain-tumour and the organization":         "Tumours=3 brain-tumour=8",
		"As it was, WAS and As were found.":                    "WAS=5 As=6",
		"Sjogren's syndrome and β-blockers":                    "Sjogren's syndrome=7 β-blockers=10",
		"Fluorouracil (5-FU) in 5 days: 5-FU":                  "Fluorouracil=9 5-FU=9 5-FU=9",
	} {
		sentences := nlp.Tokenize(text)
		var got []string
		for _, m := range f.Find(sentences) {
			s := sentences[m.Sentence]
			got = append(got, text[s[m.Start].Start:s[m.End-1].End]+"="+f.Concept(m.Entry).ID)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
	if e, ok := f.Lookup("Brain tumour"); !ok || f.Concept(e).ID != "8" {
		t.Errorf("Lookup gave %v, %v", e, ok)
	}
	if _, ok := f.Lookup("lung tumor"); ok {
		t.Error("Lookup took a part of the phrase")
	}
}

func TestSameID(t *testing.T) {
	if !SameID("MESH:D003920", "D003920") || !SameID("mesh:D1", "MESH:D1") || !SameID("http://id.nlm.nih.gov/mesh/D1", "D1") || SameID("HP:0001", "GO:0001") {
		t.Error("IDs are compared wrongly")
	}
}

// The oracle tries every phrase at every place. There are enough words for the matcher's cache to be used.
func TestMatcherAgainstBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := func(n int) (list []string) {
		for range n {
			list = append(list, "w"+strconv.Itoa(random.IntN(1+random.IntN(1+random.IntN(3*manyWords)))))
		}
		return list
	}
	m, text := NewMatcher(strings.ToLower), words(3000)
	var phrases [][]string
	for i := range 4000 {
		phrase := words(1 + random.IntN(2))
		if start := random.IntN(len(text) - 3); i%4 == 0 {
			phrase = text[start : start+1+random.IntN(3)]
		}
		phrases = append(phrases, phrase)
		m.Add(i, strings.Join(phrase, " "))
	}
	var want []Match
	for start := range text {
		for end := start + 1; end <= min(start+3, len(text)); end++ {
			for i, phrase := range phrases {
				if slices.Equal(phrase, text[start:end]) {
					want = append(want, Match{i, start, end})
				}
			}
		}
	}
	got := slices.Collect(m.All(nlp.TokenizePhrase(nil, strings.ToUpper(strings.Join(text, " ")))))
	if m.recent == nil || len(want) < 1000 || !slices.Equal(got, want) {
		t.Errorf("got %d matches and want %d, of %d words", len(got), len(want), len(m.words))
	}
}

func TestOnlyAConceptsInvertedNameIsAlsoAPhraseInTextOrder(t *testing.T) {
	l := Lexicon{Concepts: []Concept{{ID: "1", Name: "Leukemia, Myeloid"}, {Name: "rock, paper"}}}
	if got, want := l.Phrases(), []string{"Leukemia, Myeloid", "Myeloid Leukemia", "rock, paper"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
