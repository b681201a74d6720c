package markup

import (
	"bytes"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"keymill/internal/doc"
	"keymill/internal/format/structure"
	"keymill/internal/format/xmltree"
)

// formulaMark stands where a formula was, so that the words on either side of
// it do not run together into a phrase.
const formulaMark = "…"

// writer builds a document's text from elements, section by section.
type writer struct {
	doc          doc.Document
	referenceIDs map[string]bool // in Elsevier's XML, a link to one of these is a citation

	text []byte
	gap  string // white space to write before the next word

	kind    doc.SectionKind // of the section being written
	heading string
	start   int
	hasBody bool
}

func (w *writer) document() *doc.Document {
	w.open(doc.Body, "")
	if len(w.text) > 0 {
		w.doc.Text = string(w.text) + "\n"
	}
	return &w.doc
}

// open ends the current section and starts another.
func (w *writer) open(kind doc.SectionKind, heading string) {
	if written := bytes.TrimLeft(w.text[w.start:], "\n"); len(written) > 0 {
		span := doc.Span{Start: len(w.text) - len(written), End: len(w.text)}
		w.doc.Sections = append(w.doc.Sections, doc.Section{Span: span, Kind: w.kind, Heading: w.heading})
	}
	w.kind, w.heading, w.start = kind, heading, len(w.text)
	w.endParagraph()
}

func (w *writer) title(title, subtitle xmltree.Node) {
	w.doc.Title = w.line(title)
	if text := w.line(subtitle); text != "" {
		w.doc.Title += ": " + text
	}
	w.open(doc.Title, "")
	w.write(w.doc.Title)
}

// keywords adds the authors' keywords. Some papers have them all in one element.
func (w *writer) keywords(elements iter.Seq[xmltree.Node]) {
	var found []string
	for element := range elements {
		found = append(found, w.line(element))
	}
	if len(found) == 1 {
		found = structure.SplitKeywords(found[0])
	}
	w.doc.Keywords = append(w.doc.Keywords, found...)
}

// part writes all of n as one section.
func (w *writer) part(kind doc.SectionKind, n xmltree.Node) {
	w.open(kind, w.line(headingOf(n)))
	w.children(n)
}

// body writes a section for each one in n, and for the paragraphs between them.
func (w *writer) body(n xmltree.Node) {
	loose := false
	for child := range n.Children() {
		if isSection(child) {
			w.section(child)
			loose = false
			continue
		}
		if !loose {
			w.open(doc.Body, "")
			loose = true
		}
		w.node(child)
	}
}

func (w *writer) section(n xmltree.Node) {
	kind := structure.Classify(w.line(headingOf(n)))
	switch {
	case kind == doc.Abstract, kind == doc.References, kind == doc.Introduction && w.hasBody:
		kind = doc.Body
	case kind == doc.KeywordBlock:
		w.keywords(n.All("p", "para"))
		return
	}
	w.hasBody = true
	w.part(kind, n)
}

func (w *writer) reference(title xmltree.Node) { w.referenceTitle(w.line(title)) }

// freeReference takes the title from a reference that is not marked up.
func (w *writer) freeReference(n xmltree.Node) {
	text := w.line(n)
	title := structure.ReferenceTitle(text)
	w.referenceTitle(text[title.Start:title.End])
}

func (w *writer) referenceTitle(title string) {
	if w.kind != doc.References {
		w.open(doc.References, "")
	}
	w.write(title)
	w.endParagraph()
}

// Line returns an element's text on one line, without its footnotes and long formulas.
func Line(n xmltree.Node) string { return new(writer).line(n) }

// line returns an element's text on one line, without writing it.
func (w *writer) line(n xmltree.Node) string {
	scratch := writer{referenceIDs: w.referenceIDs}
	scratch.children(n)
	return strings.ReplaceAll(string(scratch.text), "\n\n", " ")
}

func (w *writer) children(n xmltree.Node) {
	var previous xmltree.Node
	for child := range n.Children() {
		if w.gap == " " && isScript(child) && endsIndented(previous) {
			w.gap = "" // a formatter has put the 2 of TiO₂ on a line of its own
		}
		w.node(child)
		previous = child
	}
}

func (w *writer) node(n xmltree.Node) {
	if n.IsText() {
		w.write(n.Text())
		return
	}
	switch w.roleOf(n) {
	case inline:
		w.children(n)
	case block:
		w.endParagraph()
		w.children(n)
		w.endParagraph()
	case space:
		w.space()
		w.children(n)
	case formula:
		w.formula(n)
	case displayedFormula:
		w.space()
		w.clutter(formulaMark)
		w.space()
	case citation:
		w.citation(strings.TrimSpace(n.Text()))
	}
}

// formula keeps what reads as part of a word, such as the k of k-means or CO2.
func (w *writer) formula(n xmltree.Node) {
	if math := n.Find("math"); math.Exists() {
		n = math
	}
	var symbols []byte
	for child := range n.Children() {
		if symbols = append(symbols, w.symbols(child)...); len(symbols) > 8 {
			break
		}
	}
	switch {
	case len(symbols) == 0 || len(symbols) > 8 || bytes.ContainsFunc(symbols, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }):
		w.clutter(formulaMark)
	case utf8.RuneCount(symbols) > 1 && bytes.ContainsFunc(symbols, unicode.IsLower): // a variable and its subscript would pass for a word
		w.clutter(string(symbols))
	default:
		w.write(string(symbols))
	}
}

func (w *writer) symbols(n xmltree.Node) string {
	if n.Name() == "semantics" { // its first child is the formula; the others restate it
		for child := range n.Children() {
			if !child.IsText() {
				return w.symbols(child)
			}
		}
	}
	return strings.Join(strings.Fields(n.Text()), "")
}

// citation separates a superscript number from the word before it.
func (w *writer) citation(text string) {
	if last, _ := utf8.DecodeLastRune(w.text); w.gap == "" && text != "" && (unicode.IsLetter(last) || unicode.IsDigit(last) || last == '.' || last == ')') {
		w.space()
		if !strings.ContainsAny(text, "[(") {
			text = "[" + text + "]"
		}
	}
	w.clutter(text)
}

// clutter writes text that is to give no keyphrases.
func (w *writer) clutter(s string) {
	before := len(w.text)
	w.write(s)
	written := bytes.TrimLeft(w.text[before:], " \n")
	w.doc.Clutter = append(w.doc.Clutter, doc.Span{Start: len(w.text) - len(written), End: len(w.text)})
}

// write adds text, with each run of XML white space as one space.
func (w *writer) write(s string) {
	for s != "" {
		if s[0] <= ' ' {
			w.space()
			s = s[1:]
			continue
		}
		end := 1
		for end < len(s) && (s[end] > ' ' || s[end] == ' ' && end+1 < len(s) && s[end+1] > ' ') {
			end++
		}
		if len(w.text) > 0 {
			w.text = append(w.text, w.gap...)
		}
		w.text, w.gap, s = append(w.text, s[:end]...), "", s[end:]
	}
}

func (w *writer) space() {
	if w.gap == "" {
		w.gap = " "
	}
}

func (w *writer) endParagraph() { w.gap = "\n\n" }
