package pipeline

import (
	"fmt"
	"strings"
	"testing"

	"keymill/internal/doc"
)

func TestALongTextIsAnnotatedAsOneDocument(t *testing.T) {
	gap := strings.Repeat("\n", doc.MaxPartBytes)
	var out strings.Builder
	if err := writeAnnotated(t.Context(), &out, &doc.Document{ID: "a", Text: "Café" + gap + "Tea"}, doc.Tokens); err != nil {
		t.Fatal(err)
	}
	const blanks = "\t_\t_\t_\t_\t_\t_\t_\t"
	want := "# newdoc id = a\n# sent_id = a-1\n# text = Café\n1\tCafé" + blanks + "TokenRange=0:4\n\n" +
		"# sent_id = a-2\n# text = Tea\n1\tTea" + blanks + fmt.Sprintf("TokenRange=%d:%d\n\n", 4+len(gap), 7+len(gap))
	if out.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &out, want)
	}
}
