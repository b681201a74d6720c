package corpus

import (
	"os"
	"slices"
	"strings"
	"testing"

	"keymill/internal/doc"
)

func TestMain(m *testing.M) {
	ServeIfChild()
	os.Exit(m.Run())
}

func parse(t *testing.T, item doc.Item, o Options) (*doc.Document, error) {
	t.Helper()
	p := NewParser()
	defer p.Close()
	return p.Parse(t.Context(), item, o)
}

func TestKnownIgnoresLetterCase(t *testing.T) {
	for name, want := range map[string]bool{"paper.PDF": true, "a.tei.xml": true, "a.NXML": true, "a.md": true, "a.conllu": true, "a.ann": false, "txt": false} {
		if Known(name) != want {
			t.Errorf("Known(%q) is %v", name, !want)
		}
	}
}

func TestEachFormatGivesItsText(t *testing.T) {
	const jats = "<article><front/><body><p>Ions</p></body></article>"
	for _, c := range []struct {
		name, data, want string
		derived          bool
	}{
		{"as saved.txt", "\uFEFFIons\r\n", "\uFEFFIons\r\n", false},
		{"UTF-16.txt", "\xff\xfeI\x00o\x00n\x00", "Ion", false},
		{"empty.txt", "", "", false},
		{"marks.md", "(]) ∑ = $", "(]) ∑ = $", false},
		{"chinese.txt", "潮汐\n涡轮机的磨损。", "潮汐\n涡轮机的磨损。", false},
		{"a.nxml", jats, "Ions\n", true},
		{"stdin.txt", jats, "Ions\n", true},
		{"a.conllu", "1\tIons\t_\t_\t_\t_\t_\t_\t_\t_\n", "Ions\n", true},
	} {
		d, err := parse(t, doc.Item{ID: "a", Source: "in/a", Name: c.name, Data: []byte(c.data)}, Options{})
		if err != nil || d.Text != c.want || d.Derived != c.derived || d.ID != "a" || d.Source != "in/a" {
			t.Errorf("%s: got %+v, %v", c.name, d, err)
		}
	}
}

func TestGoldIsReadOnlyWhenAsked(t *testing.T) {
	item := doc.Item{Source: "in/a.txt", Name: "a.txt", Data: []byte("Ions"), HasAnn: true, Ann: []byte("broken")}
	if d, err := parse(t, item, Options{}); err != nil || d.Annotated {
		t.Errorf("without Gold: got %+v, %v", d, err)
	}
	if _, err := parse(t, item, Options{Gold: true}); err == nil || !strings.HasPrefix(err.Error(), "in/a.ann:1: ") {
		t.Errorf("with Gold: got %v", err)
	}
	item.Ann = nil
	if d, err := parse(t, item, Options{Gold: true}); err != nil || !d.Annotated {
		t.Errorf("an empty .ann: got %+v, %v", d, err)
	}
}

func TestARowsFieldsBecomeSections(t *testing.T) {
	row := &doc.Row{Title: "Wear of\nblades", Abstract: "They wear.", Text: "Introduction\nIt is so.", Keywords: []string{"sea ice", "65N30"}}
	d, err := parse(t, doc.Item{Row: row}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	want := []doc.Section{
		{Span: doc.Span{Start: 0, End: 14}, Kind: doc.Title},
		{Span: doc.Span{Start: 16, End: 26}, Kind: doc.Abstract},
		{Span: doc.Span{Start: 28, End: 50}, Kind: doc.Introduction, Heading: "Introduction"},
	}
	if d.Text != "Wear of blades\n\nThey wear.\n\nIntroduction\nIt is so." || !slices.Equal(d.Sections, want) || !slices.Equal(d.Keywords, []string{"sea ice"}) {
		t.Errorf("got %+v", d)
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	for want, item := range map[string]doc.Item{
		"permission denied": {Problem: "permission denied"},
		"--encoding":        {Name: "a.txt", Data: []byte("caf\xe9")},
		"limit of 32 MiB":   {Name: "a.txt", Data: make([]byte, MaxTextBytes+1)},
		"not a kind":        {Name: "a.docx"},
	} {
		if _, err := parse(t, item, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTwoMillionCharacters(t *testing.T) {
	const sentence = "The blades wear in cold water [1].\n"
	n := 2_000_000 / len(sentence)
	d, err := parse(t, doc.Item{Name: "a.txt", Data: []byte(strings.Repeat(sentence, n))}, Options{})
	if err != nil || len(d.Clutter) != n {
		t.Errorf("%d citations of %d, %v", len(d.Clutter), n, err)
	}
}
