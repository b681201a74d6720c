package crf

import (
	"strings"
	"testing"
)

func TestPatternsGiveWapitisObservations(t *testing.T) {
	columns := [][]string{{"Zinc-2", "café", "A.B"}}
	for pattern, want := range map[string]string{
		`U:%X[0,0]`:                    "u:zinc-2 u:café u:a.b",
		`u%x[-1,0]/%x[+2,0]`:           "u_x-1/A.B uZinc-2/_x+1 ucafé/_x+2",
		`u%x[-5,0]%x[6,0]%x[100,0]`:    "u_x-#_x+4_x+# u_x-4_x+#_x+# u_x-3_x+#_x+#",
		`u%x[@1,0]%x[@-1,0]%x[@0,0]`:   "uZinc-2A.B_x-1 uZinc-2A.B_x-1 uZinc-2A.B_x-1",
		`u%m[0,0,".?.?$"]`:             "u-2 ué u.B", // bytes, not letters
		`u%M[0,0,"^\u\l*"]`:            "uz u ua",    // * takes as little as it can
		`u%m[0,0,"\l*\p"]`:             "uinc- u u.",
		`u%t[0,0,"\."]%T[-1,0,"\D\d"]`: "ufalsetrue ufalsetrue utruefalse",
		`u%t[0,0,"[A-Z]+"] # none`:     "ufalse ufalse ufalse",
	} {
		template, err := ParsePatterns("p", []byte(pattern))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for token := range columns[0] {
			got = append(got, attributeAt(template.Rules[0], columns, token)[1:])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gives %q, want %q", pattern, got, want)
		}
	}
}

func TestBadPatternsAreRefusedWithTheirLine(t *testing.T) {
	for _, pattern := range []string{`x%x[0,0]`, `u%y[0,0]`, `u%x[0]`, `u%t[0,0]`, `u%x[0,0,"a"]`, `u%m[0,0,"a**"]`, `u%m[0,0,"a\"]`, `u%m[0,0,"#"]`} {
		if _, err := ParsePatterns("p", []byte("b\n"+pattern)); err == nil || !strings.HasPrefix(err.Error(), "p:2: ") {
			t.Errorf("%s gives %v", pattern, err)
		}
	}
}

func FuzzParsePatterns(f *testing.F) {
	f.Add("*\nU:%X[@-1,0]/%m[9,1,\"^\\u*.?$\"] # a\nb%T[0,0,\"\\\"\"]")
	f.Fuzz(func(t *testing.T, text string) {
		template, err := ParsePatterns("p", []byte(text))
		if err != nil {
			return
		}
		if again, err := ParsePatterns("p", []byte(template.String())); err != nil || again.String() != template.String() {
			t.Fatalf("%q does not read back: %v", template, err)
		}
		for _, view := range template.Views {
			view.At([]string{text}, 0)
		}
	})
}
