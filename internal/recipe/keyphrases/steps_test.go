package keyphrases

import (
	"testing"

	"keymill/internal/crf"
	"keymill/internal/recipe/ranking"
)

func TestTheTreesInputIsBoundedAtAnySize(t *testing.T) {
	for documents := int64(1); documents <= 1e8; documents *= 10 {
		totals := ranking.Totals{Rows: 600 * documents, Positive: 6 * documents}
		s := planSampling(totals)
		rows := s.Documents * (float64(totals.Positive) + s.Others*float64(totals.Rows-totals.Positive))
		if rows > maxTreeRows*1.001 || rows < min(float64(totals.Rows)/3, maxTreeRows*0.999) {
			t.Errorf("%d documents give %.0f rows", documents, rows)
		}
	}
}

func TestTheTemplateEndsAtTheLastColumn(t *testing.T) {
	parsed, err := crf.ParseTemplate(name, []byte(template))
	if err != nil || parsed.Columns() != len(columnNames()) {
		t.Errorf("the template does not fit %d columns (error %v)", len(columnNames()), err)
	}
}
