package structure

import (
	"regexp"
	"strings"

	"keymill/internal/doc"
)

// markdownSyntax matches within a line: an image, a link's target, a link's
// definition, Pandoc's citation, and an HTML tag or comment.
var markdownSyntax = regexp.MustCompile(`!\[[^\[\]]*\]\([^()]*\)|\]\([^()]*\)|^\[[^\[\]^]+\]:\s.*|\[[^\[\]@]*@[^\[\]]+\]|<!--[^<>]*-->|</?[a-z]+(\s+[\w-]+="[^"<>]*")*\s*/?>`)

// MarkMarkdown adds to the Clutter what is not the prose of a Markdown file:
// its fenced code, and its syntax that holds words.
func MarkMarkdown(d *doc.Document) {
	fence, opened := "", 0
	for l := range lines(d.Text, 0) {
		mark := l.text[:len(l.text)-len(strings.TrimLeft(l.text, "`~"))]
		switch {
		case fence != "":
			if mark == l.text && strings.HasPrefix(mark, fence) {
				d.Clutter, fence = append(d.Clutter, doc.Span{Start: opened, End: l.End}), ""
			}
		case len(mark) >= 3 && !strings.Contains(l.text[len(mark):], mark):
			fence, opened = mark, l.Start
		case strings.ContainsAny(l.text, "[<"):
			for _, m := range markdownSyntax.FindAllStringIndex(l.text, -1) {
				d.Clutter = append(d.Clutter, doc.Span{Start: l.Start + m[0], End: l.Start + m[1]})
			}
		}
	}
	d.Clutter = merge(d.Clutter)
}
