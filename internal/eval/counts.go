// Package eval scores extracted records against gold labels by the official
// metrics of the two shared tasks: exact typed spans and relations (ScienceIE),
// and stemmed ranked lists (SemEval-2010).
package eval

// Counts are what precision and recall are computed from. They add up over
// documents, which makes every score a micro-average.
type Counts struct {
	Correct   int `json:"correct"`
	Predicted int `json:"predicted"`
	Gold      int `json:"gold"`
}

// Add returns the sum of c and other.
func (c Counts) Add(other Counts) Counts {
	return Counts{c.Correct + other.Correct, c.Predicted + other.Predicted, c.Gold + other.Gold}
}

// Precision is 0 when nothing was predicted.
func (c Counts) Precision() float64 { return ratio(c.Correct, c.Predicted) }

// Recall is 0 when there was nothing to find.
func (c Counts) Recall() float64 { return ratio(c.Correct, c.Gold) }

// F1 is the harmonic mean of precision and recall.
func (c Counts) F1() float64 { return ratio(2*c.Correct, c.Predicted+c.Gold) }

func ratio(a, b int) float64 {
	if b == 0 {
		return 0
	}
	return float64(a) / float64(b)
}
