package nlp

import "testing"

func TestSentencesInCapitalsAreRespelled(t *testing.T) {
	for text, want := range map[string]string{
		"A KALMAN FILTER FOR MRNA IN T CELLS\n\nCells have mRNA, and Kalman a filter.": "a Kalman filter for mRNA in T cells | Cells have mRNA , and Kalman a filter .",
		"WE USE PLASMA OXIDATION (PEO) IN H2O. THE PEO LAYER IS HARD.":                 "we use plasma oxidation ( PEO ) in H2O . | the PEO layer is hard .",
		"RELATED WORK\n\nDNA AND RNA\n\nThe AND gate is in NASA's OPTICS.":             "related work | DNA AND RNA | The AND gate is in NASA 's OPTICS .",
		"GRAPHENE SENSORS MEASURE pH. E. COLI WON'T GROW IN R&D LABORATORIES.":         "graphene sensors measure pH . | E. coli wo n't grow in R&D laboratories .",
	} {
		sentences := Tokenize(text)
		respellCapitals(sentences)
		if got := show(sentences); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
