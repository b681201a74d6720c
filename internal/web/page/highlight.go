package page

import (
	"cmp"
	"html"
	"html/template"
	"slices"
	"strings"

	"keymill/internal/doc"
)

// mark is a stretch of a text to be shown apart.
type mark struct {
	doc.Span
	class string
	// label is shown after the mark. It is an attribute, so it is not copied with the text.
	label string
	// id is a link's target, and keys name the entries of a list that the mark belongs to.
	id   string
	keys []string
}

// headingClass marks the document's own headings, which are no finding.
const headingClass = "heading"

// highlight returns the text as HTML, with its marks nested. Of two that cross,
// the later is cut into pieces: the first bears its ID, and the last its label.
func highlight(text string, marks []mark) template.HTML {
	marks = slices.DeleteFunc(slices.Clone(marks), func(m mark) bool { return m.Start < 0 || m.Start >= m.End || m.End > len(text) })
	slices.SortStableFunc(marks, func(a, b mark) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End)) })
	w := markWriter{text: text}
	for _, m := range marks {
		w.advance(m.Start)
		w.open(m)
	}
	w.advance(len(text))
	return template.HTML(w.String()) // all that was written is escaped
}

type markWriter struct {
	strings.Builder
	text string
	at   int
	// stack holds the open marks, and pieceEnds where each one's element ends.
	stack     []mark
	pieceEnds []int
}

func (w *markWriter) open(m mark) {
	end := m.End
	if n := len(w.stack); n > 0 {
		end = min(end, w.pieceEnds[n-1])
	}
	w.stack, w.pieceEnds = append(w.stack, m), append(w.pieceEnds, end)
	if end < m.End {
		m.label = ""
	}
	w.WriteString("<" + m.element())
	for _, attribute := range [][2]string{{"class", m.class}, {"id", m.id}, {"data-label", m.label}, {"data-keys", strings.Join(m.keys, " ")}} {
		if attribute[1] != "" {
			w.WriteString(" " + attribute[0] + `="` + html.EscapeString(attribute[1]) + `"`)
		}
	}
	w.WriteString(">")
}

func (m mark) element() string {
	if m.class == headingClass {
		return "b"
	}
	return "mark"
}

// advance writes the text up to an offset, and closes the elements that end by then.
func (w *markWriter) advance(to int) {
	for len(w.stack) > 0 && w.pieceEnds[len(w.stack)-1] <= to {
		w.writeText(w.pieceEnds[len(w.stack)-1])
		var unfinished []mark
		for n := len(w.stack) - 1; n >= 0 && w.pieceEnds[n] == w.at; n-- {
			m := w.stack[n]
			w.stack, w.pieceEnds = w.stack[:n], w.pieceEnds[:n]
			w.WriteString("</" + m.element() + ">")
			if m.End > w.at {
				m.id = ""
				unfinished = append(unfinished, m)
			}
		}
		slices.SortStableFunc(unfinished, func(a, b mark) int { return cmp.Compare(b.End, a.End) })
		for _, m := range unfinished {
			w.open(m)
		}
	}
	w.writeText(to)
}

func (w *markWriter) writeText(to int) {
	w.WriteString(html.EscapeString(w.text[w.at:to]))
	w.at = to
}

// byteSpan converts a record's span of code points.
func byteSpan(offsets doc.Offsets, span [2]int) doc.Span {
	return doc.Span{Start: offsets.Byte(span[0]), End: offsets.Byte(span[1])}
}
