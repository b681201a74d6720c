package brat

import (
	"fmt"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/standoff"
)

// Marshal returns a record's .ann file: mentions, then each occurrence of a
// keyphrase, then relations. A concept is a normalisation line below its span.
// The keyphrases need r.Text, and the .txt file must hold exactly that text.
func Marshal(r doc.Record) []byte {
	var out []byte
	ids := map[string]string{}
	links := 0
	for i, m := range r.Spans() {
		ids[m.ID] = fmt.Sprintf("T%d", i+1)
		offsets, surface := fragments(m.Start, m.Text)
		out = fmt.Appendf(out, "%s\t%s %s\t%s\n", ids[m.ID], typeName(m.Type), offsets, surface)
		if c := m.Concept; c != nil {
			links++
			out = fmt.Appendf(out, "N%d\tReference %s %s\t%s\n", links, ids[m.ID], reference(c.ID), doc.OneLine(doc.Printable(c.Name)))
		}
	}
	directed := 0
	for _, rel := range r.Relations {
		if rel.Symmetric {
			out = fmt.Appendf(out, "*\t%s %s %s\n", typeName(rel.Type), ids[rel.From], ids[rel.To])
			continue
		}
		directed++
		out = fmt.Appendf(out, "R%d\t%s Arg1:%s Arg2:%s\n", directed, typeName(rel.Type), ids[rel.From], ids[rel.To])
	}
	return out
}

// fragments writes a span as brat does: one fragment for each line that it
// touches, with their texts joined by a space. A tab also ends a fragment, since
// other readers split the line at every tab.
func fragments(start int, text string) (offsets, surface string) {
	var ranges, texts []string
	runes := []rune(text)
	for i := 0; i < len(runes); i++ {
		if standoff.IsBlank(runes[i]) {
			continue
		}
		first, last := i, i
		for ; i < len(runes) && runes[i] != '\t' && !endsLine(runes[i]); i++ {
			if !standoff.IsBlank(runes[i]) {
				last = i
			}
		}
		ranges = append(ranges, fmt.Sprintf("%d %d", start+first, start+last+1))
		texts = append(texts, string(runes[first:last+1]))
	}
	if len(ranges) == 0 {
		return fmt.Sprintf("%d %d", start, start), ""
	}
	return strings.Join(ranges, ";"), strings.Join(texts, " ")
}

// endsLine follows Python's str.splitlines, with which brat reads the file.
func endsLine(r rune) bool {
	return strings.ContainsRune("\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029", r)
}

// NoDatabase starts the reference to a concept whose ID has no prefix, since brat needs one.
const NoDatabase = "Lexicon:"

func reference(id string) string {
	if !strings.Contains(id, ":") {
		id = NoDatabase + id
	}
	return typeName(id)
}

func typeName(s string) string {
	return strings.Join(strings.Fields(s), "_")
}
