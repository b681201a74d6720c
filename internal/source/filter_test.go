package source_test

import (
	"strings"
	"testing"

	"keymill/internal/source"
)

func TestPatternsChooseFiles(t *testing.T) {
	inFolder(t, "old/in/a.PDF", "1", "old/in/a.xml.gz", gzipOf("2"), "old/in/old/b.xml", "3", "old/in/t.tar", tarOf("c.xml", "4", "x/y/d.txt", "5"))
	for _, c := range []struct{ include, exclude, want string }{
		{"*.xml", "", "2 3 4"},
		{"*.pdf *.txt", "", "1 5"},
		{"", "old", "1 2 4 5"},
		{"", "./old/in/old/", "1 2 4 5"},
		{"*.xml", "*.tar *.gz", "3"},
		{"t.tar", "c.*", "5"},
		{"in/**/*.txt", "", "5"},
		{"x/*.txt", "", ""},
	} {
		var got []string
		filter := source.Filter{Include: strings.Fields(c.include), Exclude: strings.Fields(c.exclude)}
		for item := range source.List(t.Context(), []string{"old/in"}, source.Options{Filter: filter}) {
			got = append(got, string(item.Data))
		}
		if strings.Join(got, " ") != c.want || filter.Check() != nil {
			t.Errorf("%+v: got %q", c, got)
		}
	}
	if (source.Filter{Exclude: []string{"[a"}}).Check() == nil {
		t.Error("a malformed pattern was accepted")
	}
}

func TestAPaperInSeveralFormatsIsPointedOut(t *testing.T) {
	inFolder(t, "in/PMC1.1/PMC1.1.json", `{"pmcid":"PMC1","title":"T","xml_url":"s3://b/PMC1.1.xml"}`,
		"in/PMC1.1/PMC1.1.pdf", "1", "in/PMC1.1/PMC1.1.txt", "2", "in/PMC1.1/PMC1.1.xml", "3")
	expect(t, source.Options{}, "in", "-in/PMC1.1/PMC1.1.json", "PMC1.1/PMC1.1=1", "PMC1.1/PMC1.1.txt=2", "PMC1.1/PMC1.1.xml=3")
	if got := notices(t, source.Options{}, "in"); len(got) != 1 || !strings.Contains(got[0], source.ErrSeveralFormats.Error()) {
		t.Errorf("got %q", got)
	}
	if got := notices(t, source.Options{Filter: source.Filter{Include: []string{"*.xml"}}}, "in"); got != nil {
		t.Errorf("with a pattern: got %q", got)
	}
}
