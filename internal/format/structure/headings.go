package structure

import (
	"strings"

	"keymill/internal/doc"
)

// heading opens a section. Its span ends where the section's own text begins,
// which for "Abstract—We study" is on the same line.
type heading struct {
	doc.Span
	text     string
	kind     doc.SectionKind
	numbered bool
}

const (
	maxHeading = 100 // bytes
	// maxFront is how far into a text the front matter may reach.
	maxFront = 12000
	// maxHeadings bounds memory. The text after the last of them is one section.
	maxHeadings = 50_000
)

// headingFinder is the state of a search for headings, top to bottom.
type headingFinder struct {
	text     string
	start    int
	headings []heading
	previous line

	inBody      bool // past the abstract
	hasAbstract bool
	hasProse    bool // a sentence has been seen, so a "Summary" is no abstract
	inFence     bool // in a Markdown code block
	level       int  // of Markdown's top headings
	number      int  // of the last numbered heading
	caps        bool // numbered headings are in capitals
}

// findHeadings is Algorithm 2 of Bhaskar et al. That knows three headings,
// and this knows all the usual ones.
func findHeadings(text string, start int, afterAbstract bool) []heading {
	f := headingFinder{text: text, start: start, inBody: afterAbstract, hasAbstract: afterAbstract}
	for l := range lines(text, start) {
		if len(f.headings) == maxHeadings {
			f.headings = append(f.headings, heading{Span: doc.Span{Start: l.Start, End: l.Start}})
			break
		}
		if strings.HasPrefix(l.text, "```") {
			f.inFence = !f.inFence
		}
		if h, ok := f.read(l); ok {
			f.add(h)
		}
		f.hasProse = f.hasProse || f.previous.text != "" && strings.HasSuffix(l.text, ".") && IsProse(l.text)
		f.previous = l
	}
	return dropAbstractSubheadings(f.headings)
}

func (f *headingFinder) add(h heading) {
	early := !f.inBody && h.Start-f.start < maxFront
	if strings.EqualFold(h.text, "summary") && early && !f.hasAbstract && !f.hasProse {
		h.kind = doc.Abstract
	}
	switch h.kind {
	case doc.Abstract:
		f.hasAbstract = true
	case doc.Introduction:
		// "2. Background" follows the introduction. A structured abstract's does not count.
		if f.inBody && !strings.Contains(strings.ToLower(h.text), "introduction") && h.Start-f.start > 2*maxAbstract || f.number > 1 {
			h.kind = doc.Body
		}
		f.inBody = true
	case doc.Body, doc.Conclusion, doc.References:
		f.inBody = true
	}
	f.headings = append(f.headings, h)
}

func (f *headingFinder) current() doc.SectionKind {
	if len(f.headings) == 0 {
		return doc.Title
	}
	return f.headings[len(f.headings)-1].kind
}

func (f *headingFinder) read(l line) (heading, bool) {
	if f.inFence {
		return heading{}, false
	}
	if h, ok := f.runIn(l); ok || len(l.text) > 2*maxHeading {
		return h, ok
	}
	return f.wholeLine(l)
}

// candidate is a line that may be a heading.
type candidate struct {
	line
	heading          heading
	name             string // without marks or number
	number           number
	level            int  // in Markdown, or 0
	looksLikeHeading bool // it has the shape of a heading
}

// wholeLine recognises a heading that has its line to itself.
func (f *headingFinder) wholeLine(l line) (heading, bool) {
	level, text := cutMarkdown(l)
	n, name := cutNumber(text)
	if n.deep || level == 0 && (len(text) > maxHeading || !startsUpper(name) && !l.standsAlone()) {
		return heading{}, false
	}
	c := candidate{line: l, name: name, number: n, level: level, heading: heading{Span: l.Span, text: text, numbered: n.value > 0}}
	c.looksLikeHeading = level > 0 || f.looksLikeHeading(c)
	if !c.looksLikeHeading && len(name) > 40 {
		return heading{}, false
	}
	var named bool
	c.heading.kind, named = kindOf(name, c.looksLikeHeading)
	if named && !f.acceptsNamed(c) || !named && !f.acceptsUnnamed(c) {
		return heading{}, false
	}
	if n.value > 0 {
		f.number, f.caps = n.value, allCaps(name)
	}
	if kind := c.heading.kind; level > 0 && kind != doc.Abstract && kind != doc.KeywordBlock && (f.level == 0 || level < f.level) {
		f.level = level
	}
	return c.heading, true
}

// acceptsNamed rules out the other reasons for a heading's name to fill a line.
func (f *headingFinder) acceptsNamed(c candidate) bool {
	if strings.HasSuffix(c.name, ".") && !c.afterBlank && !endsWithAny(f.previous.text, ".?!") {
		return false // the last word of a sentence
	}
	switch c.heading.kind {
	case doc.References: // not a table's column, nor a table of contents
		return looksLikeReferences(f.text[c.End:])
	case doc.Abstract:
		return !f.inBody || c.Start-f.start < maxFront && !f.hasAbstract
	case doc.Body, doc.Introduction: // not a lead-in, where the sections have numbers
		return f.number == 0 || c.heading.numbered || c.looksLikeHeading || isAppendix(c.name)
	}
	return true
}

// acceptsUnnamed rules out the title, authors, subsections and references.
func (f *headingFinder) acceptsUnnamed(c candidate) bool {
	switch {
	case !c.looksLikeHeading, f.previous.text == "" && f.start == 0 && !c.heading.numbered:
		return false
	case c.level > 0:
		return f.level == 0 || c.level <= f.level
	}
	return f.current() != doc.References && (f.inBody || f.hasAbstract || c.number.value == 1)
}

// looksLikeHeading judges a line by its shape and its place in the numbering.
func (f *headingFinder) looksLikeHeading(c candidate) bool {
	name := c.name
	if !startsUpper(name) || endsWithAny(name, ",;.") || strings.ContainsAny(name, "=@|\t") || strings.Count(name, " ") > 11 || !hasWord(name, 3) {
		return false
	}
	opensParagraph := c.afterBlank || endsWithAny(f.previous.text, ".?!)]")
	switch {
	case c.number.value > 0:
		return f.hasNextNumber(c) && (allCaps(name) || !f.caps && opensParagraph)
	case isAppendix(name):
		return c.afterBlank || allCaps(name)
	case f.number > 0, strings.HasSuffix(name, ":"):
		return false
	}
	return c.standsAlone() || allCaps(name) && opensParagraph && hasWord(name, 4) && !strings.ContainsAny(name, "0123456789(")
}

// hasNextNumber reports whether a number is the next section's, and not a list item's or an affiliation's. It
// allows for a heading or two that were missed.
func (f *headingFinder) hasNextNumber(c candidate) bool {
	if f.number > 0 {
		return c.number.value > f.number && c.number.value <= f.number+3
	}
	return c.number.value <= 2 && (c.standsAlone() || allCaps(c.name) || f.hasAbstract) && !isAffiliation(c.name)
}

func isAppendix(name string) bool {
	return strings.HasPrefix(name, "Appendi") || strings.HasPrefix(name, "APPENDI") || strings.HasPrefix(name, "ANNEX ")
}

// cutMarkdown returns a line's level as a Markdown heading, or 0, and its text
// without the marks.
func cutMarkdown(l line) (level int, text string) {
	text = strings.TrimLeft(l.text, "#")
	switch level = len(l.text) - len(text); {
	case level > 6 || level > 0 && !strings.HasPrefix(text, " "):
		return 0, l.text
	case level == 0 && l.afterBlank && l.underline == '=':
		level = 1
	case level == 0 && l.afterBlank && l.underline == '-':
		level = 2
	}
	return level, strings.Trim(text, " #*_")
}

// dropAbstractSubheadings drops the headings inside a structured abstract, which run from
// "Background" just below "Abstract" to "Conclusions".
func dropAbstractSubheadings(headings []heading) []heading {
	for i, h := range headings {
		if h.kind != doc.Abstract {
			continue
		}
		if i+1 == len(headings) || headings[i+1].Start-h.End > 10 {
			break
		}
		for j := i + 1; j < len(headings) && headings[j].Start-h.End < maxAbstract && !headings[j].numbered; j++ {
			if headings[j].kind == doc.Conclusion {
				return append(headings[:i+1], headings[j+1:]...)
			}
		}
		break
	}
	return headings
}
