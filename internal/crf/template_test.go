package crf

import (
	"slices"
	"strings"
	"testing"
)

func TestRulesExpandAsInCRFPP(t *testing.T) {
	template := mustParse(t, "B9:%x[0,1]\n# a comment\nU1:%x[-2,0]/%x[2,1]\nU%x[-0,0]%x[08,0]] # kept\nU\n")
	columns := [][]string{{"the", "cat"}, {"DT", "NN"}}
	var got []string
	for token := range 2 {
		for _, rule := range template.Rules {
			got = append(got, attributeAt(rule, columns, token))
		}
	}
	want := []string{"U1:_B-2/_B+1", "Uthe_B+7] # kept", "U", "B9:DT", "U1:_B-1/_B+2", "Ucat_B+8] # kept", "U", "B9:NN"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTemplatesAsPeopleSaveThem(t *testing.T) {
	const clean = "U0:%x[0,0]\nB\n"
	for _, source := range []string{
		"U0:%x[0,0]\r\nB\r\n", "U0:%x[0,0]\rB\r", "\ufeffU0:%x[0,0]\nB", "\ufeff# c\n  U0:%x[0,0] \t\n \n\n\tB \n", "B\nU0:%x[0,0]\n",
	} {
		if got := mustParse(t, source).String(); got != clean {
			t.Errorf("%q reads as %q", source, got)
		}
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func TestBadTemplatesNameTheLine(t *testing.T) {
	for line, cause := range map[string]string{
		"u0:%x[0,0]": "capital U", "U0:%X[0,0]": "%x[row,column]", "U0:%x[0, 0]": "%x[row,column]",
		"U0:%x[0,0": "%x[row,column]", "U0:%x[0]": "%x[row,column]", "U0:%x[+1,0]": "%x[row,column]",
		"U0:%x[0,-1]": "%x[row,column]", "U0:%x[,0]": "%x[row,column]", "U0:100%": "%x[row,column]",
		"U0:%x[-9,0]": "too far", "U0:%x[9,0]": "too far",
	} {
		_, err := ParseTemplate("my.template", []byte("B\r\n\r\n"+line))
		wantError(t, err, "my.template:3: ", cause)
	}
	_, err := ParseTemplate("my.template", []byte("# nothing\n"))
	wantError(t, err, "my.template: ", "no line")
	_, err = ParseTemplate("my.template", []byte("\xff\xfeB\x00"))
	wantError(t, err, "my.template: ", "UTF-16")
}

func TestCheckFindsAColumnThatIsNotThere(t *testing.T) {
	template := mustParse(t, "U0:%x[0,0]\nU1:%x[0,2]")
	wantError(t, template.Check(2), "t:2: ", "column 2")
	if err := template.Check(3); err != nil || template.Columns() != 3 {
		t.Errorf("got %v, and %d columns", err, template.Columns())
	}
}

func FuzzParseTemplate(f *testing.F) {
	f.Add(mixedTemplate)
	f.Add("\ufeff #\r\nB%x[-8,1]] \rU%")
	f.Fuzz(func(t *testing.T, source string) {
		template, err := ParseTemplate("t", []byte(source))
		if err != nil {
			return
		}
		if again := mustParse(t, template.String()); again.String() != template.String() {
			t.Fatalf("%q reads back as %q", template, again)
		}
		for _, rule := range template.Rules {
			if len(rule.Text) != len(rule.Cells)+1 || len(rule.Cells) != strings.Count(rule.Source, "%") {
				t.Fatalf("%q has the parts %q and %v", rule.Source, rule.Text, rule.Cells)
			}
		}
	})
}
