package nlp

import "testing"

func TestAbbreviations(t *testing.T) {
	for text, want := range map[string]string{
		"We used scanning electron microscopy (SEM).":       "scanning electron microscopy=SEM",
		"The Volume of Fluid (VOF) method is used.":         "Volume of Fluid=VOF",
		"Some single-walled nanotubes (SWNTs; see below).":  "single-walled nanotubes=SWNTs",
		"We recorded the surface electromyography (EMG).":   "electromyography=EMG",
		"The sample was heated (Fig. 2) and cooled (slow).": "",
		"It was made of steel (USA).":                       "",
		"(SEM) opens, and nothing closes (SEM":              "",
	} {
		s, got := Tokenize(text)[0], ""
		for _, a := range Abbreviations(s) {
			got += text[s[a.First].Start:s[a.Open-1].End] + "=" + text[s[a.Open+1].Start:s[a.Close-1].End]
		}
		if got != want {
			t.Errorf("%s gave %q, want %q", text, got, want)
		}
	}
}
