package doc

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestPartsHoldTheWholeDocument(t *testing.T) {
	for _, unit := range []string{"€", "é word ", "One. Two\n"} {
		text := strings.Repeat(unit, 5*MaxPartBytes/2/len(unit))
		all := Span{0, len(text)}
		atCut := GoldMention{Span: Span{(MaxPartBytes/len(unit) - 3) * len(unit), (MaxPartBytes/len(unit) + 3) * len(unit)}}
		d := &Document{Text: text, Sections: []Section{{Span: all}}, Clutter: []Span{all}, Mentions: []GoldMention{atCut}}
		joined, mentions := "", ""
		for before, part := range d.Parts() {
			whole := Span{0, len(part.Text)}
			if len(part.Text) > MaxPartBytes || !utf8.ValidString(part.Text) || before != utf8.RuneCountInString(joined) ||
				part.Sections[0].Span != whole || part.Clutter[0] != whole {
				t.Fatalf("%q: the part after %d code points is wrong", unit, before)
			}
			joined += part.Text
			for _, m := range part.Mentions {
				mentions += part.Text[m.Start:m.End]
			}
		}
		if joined != text || mentions != strings.Repeat(unit, 6) {
			t.Errorf("%q: the parts have %d of %d bytes, and the mention %q", unit, len(joined), len(text), mentions)
		}
	}
}

func TestPartsKeepGivenSentences(t *testing.T) {
	const sentences, length = 30, MaxPartBytes / 10
	d := &Document{Text: strings.Repeat("x"+strings.Repeat(" ", length-1), sentences), Layers: Tokens}
	for i := range sentences {
		d.Sentences = append(d.Sentences, Sentence{{Span: Span{i * length, i*length + 1}, Word: "x"}})
	}
	got := ""
	for _, part := range d.Parts() {
		for _, s := range part.Sentences {
			got += part.Text[s[0].Start:s[0].End]
		}
	}
	if got != strings.Repeat("x", sentences) {
		t.Errorf("got %q", got)
	}
}
