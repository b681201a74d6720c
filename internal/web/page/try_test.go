package page

import (
	"fmt"
	"strings"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/format/brat"
)

func TestARelationHasTheIDOfItsBratLine(t *testing.T) {
	d := &doc.Document{Text: "a b c"}
	record := doc.Record{
		Text:     d.Text,
		Mentions: []doc.Mention{{ID: "T1", Type: "X", End: 1, Text: "a"}, {ID: "T2", Type: "X", Start: 2, End: 3, Text: "b"}},
		Relations: []doc.Relation{
			{Type: "Same", From: "T1", To: "T2", Symmetric: true}, {Type: "Part", From: "T1", To: "T2"}, {Type: "Kind", From: "T2", To: "T1"},
		},
	}
	ann := string(brat.Marshal(record))
	for _, link := range NewResult(d, record, "m").Relations {
		named := strings.Contains(ann, fmt.Sprintf("\n%s\t%s ", link.Key, link.Type))
		if named == link.Symmetric || link.Symmetric && strings.Contains(ann, link.Key+"\t") {
			t.Errorf("%s is %s on the page, and the file has:\n%s", link.Type, link.Key, ann)
		}
	}
}
