package nlp

import "testing"

func TestSentencesInCapitalsAreRespelled(t *testing.T) {
	for text, want := range map[string]string{
		"A KALMAN FILTER FOR MRNA IN T CELLS\n\nCells have mRNA, and Kalman a filter.": "a Kalman filter for mRNA in T cells | Cells have mRNA , and Kalman a filter .",
		"WE USE PLASMA OXIDATION (PEO) IN H2O. THE PEO LAYER IS HARD.":                 "we use plasma oxidation ( PEO ) in H2O . | the PEO layer is hard .",
		"RELATED WORK\n\nDNA AND RNA\n\nThe AND gate is in NASA's OPTICS.":             "RELATED WORK | DNA AND RNA | The AND gate is in NASA 's OPTICS .",
	} {
		sentences := Tokenize(text)
		undoCapitals(sentences)
		if got := show(sentences); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
