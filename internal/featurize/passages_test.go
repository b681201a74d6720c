package featurize

import (
	"fmt"
	"slices"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/nlp"
)

func TestPassagesLeaveOutClutterAndKeywords(t *testing.T) {
	d := &doc.Document{
		Text:    "Keywords: owls\n\nMethods: we use nets [3] at night",
		Clutter: []doc.Span{{Start: 37, End: 40}},
	}
	d.Sections = []doc.Section{
		{Span: doc.Span{End: 16}, Kind: doc.KeywordBlock},
		{Span: doc.Span{Start: 16, End: len(d.Text)}, Heading: "Methods"},
	}
	d.Sentences = nlp.Tokenize(d.Text)
	var got []string
	for _, p := range Passages(d) {
		got = append(got, fmt.Sprint(d.Text[p.Tokens[0].Start:p.Tokens[len(p.Tokens)-1].End], " ", p.Heading))
	}
	if want := []string{"Methods true", ": we use nets false", "at night false"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
