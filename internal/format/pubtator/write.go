package pubtator

import (
	"fmt"
	"strings"
	"unicode"

	"keymill/internal/doc"
)

// Write returns a record's lines, and a blank one. The first line of its Text is
// the title and the rest the abstract, in which each line break and tab becomes
// a space, so that offsets stay the record's. A keyphrase gives a line of the
// type "Keyphrase" for each of its places. A finding with no concept has the ID "-".
func Write(r *doc.Record) []byte {
	id := strings.Map(func(c rune) rune {
		if c == '|' || unicode.IsSpace(c) || unicode.IsControl(c) {
			return '_'
		}
		return c
	}, r.ID)
	title, abstract, _ := strings.Cut(r.Text, "\n")
	out := fmt.Appendf(nil, "%s|t|%s\n%s|a|%s\n", id, oneLine(title), id, oneLine(strings.TrimRight(abstract, "\r\n")))
	for _, m := range r.Spans() {
		concept := "-"
		if m.Concept != nil {
			concept = oneLine(m.Concept.ID)
		}
		out = fmt.Appendf(out, "%s\t%d\t%d\t%s\t%s\t%s\n", id, m.Start, m.End, oneLine(m.Text), oneLine(m.Type), concept)
	}
	return append(out, '\n')
}

// oneLine turns each line break and control character into a space, so that offsets stay the same.
func oneLine(s string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) || c == '\u2028' || c == '\u2029' {
			return ' '
		}
		return c
	}, s)
}
