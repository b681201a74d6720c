package format

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/format/archive"
)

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
	for _, c := range []struct{ name, data, want string }{
		{"as saved.txt", "\uFEFFIons\r\n", "\uFEFFIons\r\n"},
		{"UTF-16.txt", "\xff\xfeI\x00o\x00n\x00", "Ion"},
		{"empty.txt", "", ""},
		{"marks.md", "(]) ∑ = $", "(]) ∑ = $"},
		{"chinese.txt", "潮汐\n涡轮机的磨损。", "潮汐\n涡轮机的磨损。"},
		{"a.nxml", jats, "Ions\n"},
		{"stdin.txt", jats, "Ions\n"},
		{"a.conllu", "1\tIons\t_\t_\t_\t_\t_\t_\t_\t_\n", "Ions\n"},
	} {
		d, err := parse(t, doc.Item{ID: "a", Source: "in/a", Name: c.name, Data: []byte(c.data)}, Options{})
		if err != nil || d.Text != c.want || d.ID != "a" || d.Source != "in/a" {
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
		"not valid UTF-8":   {Name: "a.txt", Data: []byte("caf\xe9")},
		"limit of 32 MiB":   {Name: "a.txt", Data: make([]byte, doc.MaxTextBytes+1)},
		"Rich Text Format":  {Name: "a.txt", Data: []byte(`{\rtf1\ansi Graphene}`)},
		"not a kind":        {Name: "a.odt"},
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

func TestARowLosesItsPublishersMarkup(t *testing.T) {
	for abstract, want := range map[string]string{
		`<jats:sec><jats:title>Aim</jats:title><jats:p id="a">TiO<sub>2</sub> &amp; <jats:italic>ice</jats:italic></jats:p></jats:sec>`: "\n\nAim\n\nTiO2 & ice",
		"On <mml:math>\n <mml:mi>k</mml:mi>\n</mml:math>-means":                                                                         "\n\nOn k-means",
		"If a<b and c>d, List<T> <i>grows</i> in R&D&copy":                                                                              "\n\nIf a<b and c>d, List<T> grows in R&D&copy",
		"[No abstract available]": "",
	} {
		d, err := parse(t, doc.Item{Row: &doc.Row{Title: "On <i>E. coli</i>", Abstract: abstract, DOI: "10.1/x", PMCID: "PMC1"}}, Options{})
		if err != nil || d.Text != "On E. coli"+want || d.DOI != "10.1/x" || d.PMCID != "PMC1" {
			t.Errorf("%s: got %+v, %v", abstract, d, err)
		}
	}
}

func TestMarkdownsCodeAndSyntaxAreClutter(t *testing.T) {
	const text = "# Wear\n\nThe blades wear in [cold water](a/b.html) as we show [see @kim09]. ![a plot](img/1.png)\n\n```go\nx := 1\n```\n\nThey rust.\n"
	d, err := parse(t, doc.Item{Name: "a.MD", Data: []byte(text)}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range d.Clutter {
		got = append(got, d.Text[s.Start:s.End])
	}
	if want := []string{"](a/b.html)", "[see @kim09]", "![a plot](img/1.png)", "```go\nx := 1\n```"}; d.Text != text || !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAFirstParagraphWithAnAddressIsNoAuthorLine(t *testing.T) {
	for line, front := range map[string]bool{
		"The shells of Fe3O4@SiO2 particles are thin and wear in cold water.":   false,
		"We grow films of zinc oxide, and the code is at https://example.org.":  false,
		"The films are grown as in [the manual](https://example.org) and rust.": false,
		"Please send all letters to the first author at kim@example.org":        true,
	} {
		d, err := parse(t, doc.Item{Name: "a.txt", Data: []byte("Thin films\n\n" + line + "\n\nThey rust in the cold water of the sea.\n")}, Options{})
		if err != nil || slices.ContainsFunc(d.Sections, func(s doc.Section) bool { return s.Kind == doc.Front }) != front {
			t.Errorf("%s: got %+v, %v", line, d, err)
		}
	}
}

func TestAnUploadHoldsOneDocument(t *testing.T) {
	const record = "TY  - JOUR\nTI  - Ice\nPY  - 2020\nER  -\n"
	if d, err := parse(t, doc.Item{ID: "a", Name: "a.txt", Data: []byte(record)}, Options{}); err != nil || d.ID != "a" || d.Text != "Ice" || d.Year != 2020 {
		t.Errorf("one record: got %+v, %v", d, err)
	}
	if _, err := parse(t, doc.Item{Name: "a.txt", Data: []byte(record + record)}, Options{}); !errors.Is(err, ErrSeveral) {
		t.Errorf("two records: got %v", err)
	}
	for _, name := range []string{"a.pdf", "a.xml", "a.ris", "a.xlsx"} {
		if _, err := parse(t, doc.Item{Name: name}, Options{}); !errors.Is(err, ErrEmpty) {
			t.Errorf("an empty %s: got %v", name, err)
		}
	}
}

func TestOnlyTheFieldsThatWereAskedForAreKept(t *testing.T) {
	const jats = `<article><front><journal-title>Gut</journal-title><article-meta><article-id pub-id-type="pmid">7</article-id></article-meta></front></article>`
	d, err := parse(t, doc.Item{Name: "a.xml", Data: []byte(jats), Fields: map[string]string{"Journal": "", "volume": ""}}, Options{})
	if err != nil || !maps.Equal(d.Fields, map[string]string{"Journal": "Gut"}) {
		t.Errorf("got %+v, %v", d, err)
	}
}

func TestTheManualListsTheTables(t *testing.T) {
	var want strings.Builder
	code := func(extensions []string) string {
		return strings.ReplaceAll("`"+strings.Join(extensions, "` `")+"`", "``", "")
	}
	for _, f := range Table {
		fmt.Fprintf(&want, `%s [^|]+ \|\n`, regexp.QuoteMeta("| "+f.Name+" | "+code(f.Extensions)+" |"))
	}
	tables := []string{want.String()}
	for _, k := range archive.Kinds {
		tables = append(tables, regexp.QuoteMeta(fmt.Sprintf("| %s | %s |\n", k.Name, code(k.Extensions))))
	}
	manual, err := os.ReadFile("../../docs/reference/inputs.md")
	for _, table := range tables {
		if err != nil || !regexp.MustCompile(table).Match(manual) {
			t.Errorf("docs/reference/inputs.md should have rows that match (%v):\n%s", err, table)
		}
	}
}
