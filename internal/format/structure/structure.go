// Package structure finds the parts of a paper: its title and sections, after
// Algorithms 1 and 2 of Bhaskar et al. (2012), the authors' keywords, and the
// clutter that the same paper cleans away. It marks spans and changes no text.
package structure

import (
	"cmp"
	"slices"
	"strings"

	"keymill/internal/doc"
)

// Analyze fills in the Title, Sections, Clutter and Keywords of plain text.
// Sections that d has already are kept, and analysis starts below them.
func Analyze(d *doc.Document) {
	start, afterAbstract := 0, false
	for _, s := range d.Sections {
		start, afterAbstract = s.End, afterAbstract || s.Kind == doc.Abstract
	}
	if start == 0 {
		start = readMetadata(d)
	}
	headings := findHeadings(d.Text, start, afterAbstract)
	opening := doc.Span{Start: start, End: len(d.Text)}
	if len(headings) > 0 {
		opening.End = headings[0].Start
	}
	if afterAbstract {
		addSection(d, opening, doc.Body, "")
	} else {
		addOpening(d, opening, headings)
	}
	for i, h := range headings {
		end := len(d.Text)
		if i+1 < len(headings) {
			end = headings[i+1].Start
		}
		addHeaded(d, h, end)
	}
	Finish(d)
}

// Finish completes a document whose Sections are known. It adds citations, notices,
// the front matter and the keyword block to the Clutter, and tidies the Keywords.
func Finish(d *doc.Document) {
	splitInlineKeywords(d)
	for _, s := range d.Sections {
		switch s.Kind {
		case doc.Front, doc.KeywordBlock:
			d.Clutter = append(d.Clutter, s.Span)
		case doc.Title, doc.References:
		default:
			d.Clutter = appendCitations(d.Clutter, d.Text[:s.End], s.Start)
			d.Clutter = appendNotices(d.Clutter, d.Text[:s.End], s.Start)
		}
	}
	d.Clutter = merge(d.Clutter)
	d.Keywords = tidyKeywords(d.Keywords)
}

// addHeaded adds the text from a heading to end. An abstract, a list of keywords
// or the like ends earlier if it would be too long, and the rest becomes Body.
func addHeaded(d *doc.Document, h heading, end int) {
	stop := end
	switch h.kind {
	case doc.Abstract, doc.Back:
		stop = shortPartEnd(d.Text[:end], h.End)
	case doc.Front:
		stop = listEnd(d.Text[:end], h.End)
	case doc.KeywordBlock:
		stop = listEnd(d.Text[:end], h.End)
		d.Keywords = append(d.Keywords, SplitKeywords(d.Text[h.End:stop])...)
	case doc.References:
		d.Clutter = append(d.Clutter, h.Span)
		d.Clutter = appendReferences(d.Clutter, d.Text[:end], h.End)
	}
	addSection(d, doc.Span{Start: h.Start, End: stop}, h.kind, h.text)
	addSection(d, doc.Span{Start: stop, End: end}, doc.Body, "")
}

// maxAbstract is the length in bytes past which text is more than an abstract.
const maxAbstract = 4000

// shortPartEnd returns where an abstract that begins at start ends: at the end
// of the text if that is near, or else with a paragraph, a line or a sentence.
func shortPartEnd(text string, start int) int {
	if len(text)-start <= maxAbstract {
		return len(text)
	}
	for l := range lines(text[:start+maxAbstract], start) {
		if l.afterBlank && l.Start-start > 300 {
			return l.Start
		}
	}
	const usual = 1000
	for _, ending := range []string{".\n", ".\r", ". "} {
		if i := strings.Index(text[start+usual:start+maxAbstract], ending); i >= 0 {
			return start + usual + i + 1
		}
	}
	return len(text)
}

func addSection(d *doc.Document, span doc.Span, kind doc.SectionKind, heading string) {
	if span = trim(d.Text, span); span.Start < span.End {
		d.Sections = append(d.Sections, doc.Section{Span: span, Kind: kind, Heading: heading})
	}
}

// merge sorts spans, joins those that touch and drops empty ones.
func merge(spans []doc.Span) []doc.Span {
	slices.SortFunc(spans, func(a, b doc.Span) int { return cmp.Compare(a.Start, b.Start) })
	merged := spans[:0]
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.Start <= merged[last].End {
			merged[last].End = max(merged[last].End, s.End)
		} else if s.Start < s.End {
			merged = append(merged, s)
		}
	}
	return merged
}
