package ranking

import (
	"testing"

	"keymill/internal/doc"
	"keymill/internal/format/structure"
	"keymill/internal/nlp"
)

func TestPeople(t *testing.T) {
	d := &doc.Document{Text: "Tides\n\nWe follow Okafor et al. in using the Stone filter on Arabidopsis.\n\nReferences\n" +
		"[1] B. Stone and Ada R. Reed, Cold tides in Arabidopsis. J. Virology, 2004.\n[2] Lindqvist AB, Moreau C. Warm tides rising. Seas, 2005.\n"}
	structure.Analyze(d)
	d.Sentences = nlp.Tokenize(d.Text)
	people := NewPeople(d)
	for phrase, want := range map[string]bool{
		"Okafor": true, "Stone": true, "Ada Reed": true, "Stone and Reed": true, "Lindqvist": true,
		"Stone filter": false, "Stone Filter": false, "Arabidopsis": false, "Virology": false, "Tides": false,
	} {
		if got := people.Has(nlp.Tokenize(phrase)[0]); got != want {
			t.Errorf("%s: got %v", phrase, got)
		}
	}
}
