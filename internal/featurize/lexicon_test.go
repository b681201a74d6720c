package featurize

import (
	"slices"
	"strings"
	"testing"

	"keymill/internal/nlp"
)

func TestLexiconColumn(t *testing.T) {
	m := NewLexicon([]string{"real time", "real-time system", "system design", "Kalman filters", "-"})
	sentence := nlp.Tokenize("Real time systems design needs a real-time Kalman ﬁlter - or not")[0]
	if got, want := strings.Join(m.Column(sentence), ""), "BIIOOOBIIBIOOO"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLexiconFiles(t *testing.T) {
	for name, text := range map[string]string{
		"a.txt": "# alloys\r\nzinc  oxide \r\n\r\n1,3-butadiene\t12\rzinc oxide",
		"b.csv": "id;Term\n1;zinc oxide\n2;1,3-butadiene\n",
		"c.CSV": "zinc oxide\n\"1,3-butadiene\"\n",
	} {
		if got, err := parseLexicon(name, text); err != nil || !slices.Equal(got, []string{"1,3-butadiene", "zinc oxide"}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	if _, err := parseLexicon("empty.txt", "\n# nothing\n"); err == nil {
		t.Error("an empty lexicon was accepted")
	}
	if _, err := parseLexicon("genes.csv", "id,gene\n1,Crx\n2,Pax6\n3,Wnt1\n"); err == nil || !strings.Contains(err.Error(), "mostly numbers") {
		t.Errorf("row numbers were taken for phrases: %v", err)
	}
}

func TestOnlyUnreadLexiconsGetARule(t *testing.T) {
	got, err := WithLexiconRules("U0:%x[-1,4]", 4, 2)
	if want := "U0:%x[-1,4]\nUlexicon5:%x[0,5]\n"; err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzLexicon(f *testing.F) {
	f.Add("term,n\na-b,1\n", true)
	f.Fuzz(func(t *testing.T, text string, csv bool) {
		phrases, _ := parseLexicon(map[bool]string{true: "l.csv", false: "l"}[csv], strings.ToValidUTF8(text, ""))
		if slices.Contains(phrases, "") {
			t.Error("a blank phrase")
		}
		NewLexicon(phrases)
	})
}

func TestLexiconsThatWouldMatchNothing(t *testing.T) {
	for _, text := range []string{"- zinc oxide\n* iron\n", "1. zinc oxide\n2) iron\n", "\"zinc oxide\",\n“iron”\n"} {
		if got, err := parseLexicon("l.txt", text); err != nil || !slices.Equal(got, []string{"iron", "zinc oxide"}) {
			t.Errorf("%q gave %q, %v", text, got, err)
		}
	}
	for _, text := range []string{"zinc oxide, iron\n", "zinc oxide; iron", "[\n \"iron\",\n \"zinc\"\n]", "CHEBI:18248\tiron\nD015032\tzinc\n"} {
		if got, err := parseLexicon("l.txt", text); err == nil {
			t.Errorf("%q gave %q", text, got)
		}
	}
}
