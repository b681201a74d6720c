package output

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"text/tabwriter"

	"keymill/internal/doc"
)

// writeTable shows a record to a person. Users' text comes last on each line,
// so that its width cannot upset the columns.
func writeTable(b *bytes.Buffer, r *doc.Record) {
	heading := oneLine(r.ID)
	if r.Title != "" {
		heading += ": " + oneLine(r.Title)
	}
	if r.Year != 0 {
		heading += fmt.Sprintf(" (%d)", r.Year)
	}
	fmt.Fprintln(b, heading)
	for _, name := range slices.Sorted(maps.Keys(r.Fields)) {
		fmt.Fprintf(b, "  %s: %s\n", oneLine(name), oneLine(r.Fields[name]))
	}
	w := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	for i, k := range r.Keyphrases {
		fmt.Fprintf(w, "%4d\t%.2f\t%s\n", i+1, k.Score, withConcept(k.Text, k.Concept))
	}
	for _, m := range r.Mentions {
		fmt.Fprintf(w, "  %s\t%.2f\t%d-%d\t%s\n", oneLine(m.Type), m.Score, m.Start, m.End, withConcept(m.Text, m.Concept))
	}
	for i, pair := range relationTexts(r) {
		fmt.Fprintf(w, "  %s\t%.2f\t\t%s\n", oneLine(r.Relations[i].Type), r.Relations[i].Score, pair)
	}
	if len(r.Keyphrases)+len(r.Mentions) == 0 {
		fmt.Fprintln(w, "  (no keyphrases)")
	}
	_ = w.Flush() // to memory
	b.WriteByte('\n')
}

// conceptMark separates a phrase, its concept's ID and the concept's name, none of which has two spaces in a row.
const conceptMark = "  "

func withConcept(phrase string, c *doc.Concept) string {
	if c == nil {
		return oneLine(phrase)
	}
	return oneLine(phrase) + conceptMark + oneLine(c.ID) + conceptMark + oneLine(c.Name)
}

// oneLine makes text printable, with single spaces.
func oneLine(s string) string { return doc.OneLine(doc.Printable(s)) }

// relationTexts returns each relation's two phrases, with an arrow between them.
func relationTexts(r *doc.Record) []string {
	texts := map[string]string{}
	for _, m := range r.Mentions {
		texts[m.ID] = m.Text
	}
	pairs := make([]string, len(r.Relations))
	for i, rel := range r.Relations {
		arrow := " -> "
		if rel.Symmetric {
			arrow = " <-> "
		}
		pairs[i] = oneLine(texts[rel.From] + arrow + texts[rel.To])
	}
	return pairs
}
