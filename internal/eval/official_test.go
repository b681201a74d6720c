//go:build integration

package eval

import (
	"fmt"
	"testing"

	"keymill/internal/testenv"
)

// The wanted figures are those of ScienceIE's own script on the same files.
func TestMentionsAgreeWithTheOfficialScorer(t *testing.T) {
	gold, err := ReadBrat(testenv.Data(t, "scienceie/dev"), "")
	if err != nil {
		t.Fatal(err)
	}
	pred, err := ReadBrat(testenv.Data(t, "scienceie/scorer-case"), "")
	if err != nil {
		t.Fatal(err)
	}
	got := totals(MentionRecords(gold, pred).Rows)
	for name, want := range map[string]string{
		Spans:      "0.5593 0.5520 0.5556 1154",
		TypedSpans: "0.4671 0.4610 0.4640 1154",
		Relations:  "0.5469 0.2083 0.3017 168",
		All:        "0.4713 0.4289 0.4491 1322",
	} {
		c := got[name]
		if line := fmt.Sprintf("%.4f %.4f %.4f %d", c.Precision(), c.Recall(), c.F1(), c.Gold); line != want {
			t.Errorf("%s: %s, want %s", name, line, want)
		}
	}
}
