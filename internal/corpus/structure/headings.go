package structure

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"keymill/internal/doc"
)

// heading opens a section. Its span ends where the section's own text begins,
// which for "Abstract—We study" is on the same line.
type heading struct {
	doc.Span
	text     string
	kind     doc.SectionKind
	numbered bool
	named    bool // known by name, not only by its look
}

const (
	maxHeading = 100 // bytes
	// maxFront is how far into a text the front matter may reach.
	maxFront = 12000
)

// outline is the state of a search for headings, top to bottom.
type outline struct {
	text     string
	start    int
	headings []heading
	previous line

	inBody      bool // past the abstract
	hasAbstract bool
	inFence     bool // in a Markdown code block
	level       int  // of Markdown's top headings
	number      int  // of the last numbered heading
	caps        bool // numbered headings are in capitals
}

// findHeadings is Algorithm 2, widened from its three words to the headings
// that papers really have.
func findHeadings(text string, start int, pastAbstract bool) []heading {
	o := outline{text: text, start: start, inBody: pastAbstract, hasAbstract: pastAbstract}
	for l := range lines(text, start) {
		if strings.HasPrefix(l.text, "```") {
			o.inFence = !o.inFence
		}
		if h, ok := o.read(l); ok {
			o.add(h)
		}
		o.previous = l
	}
	return foldAbstract(o.headings)
}

func (o *outline) add(h heading) {
	early := !o.inBody && h.Start-o.start < maxFront
	if strings.EqualFold(h.text, "summary") && early && !o.hasAbstract {
		h.kind = doc.Abstract
	}
	switch h.kind {
	case doc.Abstract:
		o.hasAbstract = true
	case doc.Introduction:
		// "2. Background" follows the introduction. A structured abstract's does not count.
		if o.inBody && !strings.Contains(strings.ToLower(h.text), "introduction") && h.Start-o.start > 2*maxAbstract || o.number > 1 {
			h.kind = doc.Body
		}
		o.inBody = true
	case doc.Body, doc.Conclusion, doc.References:
		o.inBody = true
	}
	o.headings = append(o.headings, h)
}

func (o *outline) current() doc.SectionKind {
	if len(o.headings) == 0 {
		return doc.Title
	}
	return o.headings[len(o.headings)-1].kind
}

func (o *outline) read(l line) (heading, bool) {
	if o.inFence {
		return heading{}, false
	}
	if len(l.text) <= 2*maxHeading {
		if h, ok := o.wholeLine(l); ok {
			return h, true
		}
	}
	return o.runIn(l)
}

// wholeLine recognises a heading that has its line to itself.
func (o *outline) wholeLine(l line) (heading, bool) {
	level, text := cutMarkdown(l)
	n, name := cutNumber(text)
	if level == 0 && (len(text) > maxHeading || !startsUpper(name) && (!l.afterBlank || !l.beforeBlank)) {
		return heading{}, false
	}
	h := heading{Span: l.Span, text: text, numbered: n.value > 0}
	looks := level > 0 || o.looksLikeHeading(l, n, name)
	if !looks && len(name) > 40 || n.deep {
		return h, false
	}
	h.kind, h.named = kindOf(name, looks)
	switch {
	case h.named && !looks && strings.HasSuffix(name, ".") && !l.afterBlank && !endsWithAny(o.previous.text, ".?!"):
		return h, false // the last word of a sentence
	case h.kind == doc.References && !looksLikeReferences(o.text[l.End:]):
		return h, false // a table's column or a table of contents
	case h.kind == doc.Abstract && o.inBody && l.Start-o.start > maxFront:
		return h, false
	case h.named && h.kind <= doc.Introduction && h.kind != doc.KeywordBlock && o.number > 0 && !h.numbered && !looks && !strings.HasPrefix(strings.ToLower(name), "append") && h.kind != doc.Front:
		return h, false // a paragraph's lead-in in a paper that numbers its sections
	case !h.named && (!looks || o.previous.text == "" && o.start == 0 || o.level > 0 && level > o.level):
		return h, false // no heading, the title, or a subsection
	case !h.named && level == 0 && (o.current() == doc.References || !o.inBody && !o.hasAbstract && n.value != 1):
		return h, false // a reference, or an author
	}
	if h.numbered {
		o.number, o.caps = n.value, allCaps(name)
	}
	if level > 0 && h.kind != doc.Abstract && h.kind != doc.KeywordBlock && (o.level == 0 || level < o.level) {
		o.level = level
	}
	return h, true
}

// looksLikeHeading judges a line by its shape and its place in the numbering.
func (o *outline) looksLikeHeading(l line, n number, name string) bool {
	if !startsUpper(name) || endsWithAny(name, ",;") || strings.ContainsAny(name, "=@|\t") || strings.Count(name, " ") > 11 {
		return false
	}
	apart := l.afterBlank && l.beforeBlank
	if n.value > 0 {
		follows := n.value > o.number && n.value <= o.number+3
		if o.number == 0 { // not an author's affiliation, nor a list in the text
			follows = n.value <= 2 && (apart || allCaps(name) || o.hasAbstract) && (o.hasAbstract || o.inBody || !isAffiliation(name))
		}
		return follows && hasWord(name) && !strings.HasSuffix(name, ".") && (allCaps(name) || !o.caps && (apart || endsWithAny(o.previous.text, ".?!)]") || l.afterBlank))
	}
	if strings.HasPrefix(name, "Appendix") || strings.HasPrefix(name, "APPENDIX") {
		return l.afterBlank || allCaps(name)
	}
	if o.number > 0 || endsWithAny(name, ".:") || !hasWord(name) {
		return false
	}
	return apart || allCaps(name) && (l.afterBlank || endsWithAny(o.previous.text, ".")) && !strings.ContainsAny(name, "0123456789(")
}

// hasWord reports whether s has four letters in a row.
func hasWord(s string) bool {
	run := 0
	for _, r := range s {
		if run++; !unicode.IsLetter(r) {
			run = 0
		} else if run == 4 {
			return true
		}
	}
	return false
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

// runIn recognises a heading that leads into its text: "Abstract—We study",
// "**Keywords:** a, b", or near the top "Keywords Grey seal · Mammal".
func (o *outline) runIn(l line) (heading, bool) {
	text := strings.TrimLeft(l.text, "#*_ ")
	if text == "" || !strings.Contains("AaKkIPMJCGS", text[:1]) {
		return heading{}, false
	}
	early := l.Start-o.start < maxFront
	for i, r := range text[:min(len(text), 40)] {
		if !strings.ContainsRune(":.—–- *\u2003\t", r) {
			continue
		}
		kind, _ := exactKind(strings.ToLower(text[:i]))
		rest := strings.TrimLeft(text[i:], ":.—–- *_\u2003\t")
		mark := strings.Trim(text[i:len(text)-len(rest)], " \u2003\t")
		labelled := strings.ContainsAny(mark, ":—–*") || mark == "-" && r == ' ' || mark == "-" && startsUpper(rest)
		if startsLower(text) && (!labelled || !l.afterBlank && !endsWithAny(o.previous.text, ".")) {
			continue
		}
		var ok bool
		switch kind {
		case doc.Abstract:
			ok = early && !o.hasAbstract && (labelled || startsUpper(rest) && (mark == "." || isProse(rest)))
		case doc.KeywordBlock:
			isList := strings.ContainsAny(rest, "·•;") || strings.Count(rest, ",") > 1
			plural := endsWithAny(text[:i], "sS") // "Keyword Queries" may be a title
			ok = labelled || early && plural && (mark == "." || !isProse(rest) && (isList || startsUpper(rest) && o.current() == doc.Abstract))
		case doc.Front:
			ok = early && labelled
		}
		if _, size := utf8.DecodeRuneInString(rest); ok && size > 0 && !strings.HasPrefix(strings.ToLower(rest), "and phrases") {
			return heading{Span: doc.Span{Start: l.Start, End: l.End - len(rest)}, text: text[:i], kind: kind, named: true}, true
		}
	}
	return heading{}, false
}

// foldAbstract drops the headings inside a structured abstract, which run from
// "Background" just below "Abstract" to "Conclusions".
func foldAbstract(headings []heading) []heading {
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
