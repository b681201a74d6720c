package markup

import (
	"strings"

	"keymill/internal/format/xmltree"
)

// role is what an element means for the text. The three vocabularies use few
// names in different senses, so one table serves them all.
type role uint8

const (
	inline  role = iota
	block        // stands apart from the text around it
	omitted      // left out with all that it holds
	space
	formula          // within a sentence
	displayedFormula // on a line of its own
	citation
)

func (w *writer) roleOf(n xmltree.Node) role {
	switch n.Name() {
	case "p", "para", "simple-para", "title", "section-title", "head", "sec", "section", "div", "abstract-sec",
		"list", "list-item", "item", "def-item", "disp-quote", "displayed-quote", "enunciation", "statement", "boxed-text":
		return block
	case "label", "fig", "fig-group", "figure", "inline-figure", "table", "table-wrap", "table-wrap-group", "array",
		"graphic", "inline-graphic", "media", "supplementary-material", "e-component", "textbox", "chem-struct-wrap",
		"fn", "fn-group", "footnote", "note", "alt-text", "object-id", "ref-list", "listBibl", "kwd-group", "keywords",
		"index-term", "index-term-range-end", "institution-id", "long-desc", "permissions",
		"sec-meta", "glossary", "nomenclature", "code", "preformat", "annotation", "annotation-xml", "tex-math":
		return omitted
	case "hsp", "vsp", "break", "br", "lb", "s", "def", "def-description":
		return space
	case "math", "inline-formula":
		return formula
	case "disp-formula", "disp-formula-group", "formula":
		return displayedFormula
	case "xref":
		return crossReference(n.Attr("ref-type"))
	case "ref":
		return crossReference(n.Attr("type"))
	case "cross-ref", "cross-refs":
		if first, _, _ := strings.Cut(n.Attr("refid"), " "); w.referenceIDs[first] {
			return citation
		} else if n.Child("sup").Exists() { // a footnote's mark
			return omitted
		}
	}
	return inline
}

func crossReference(target string) role {
	switch target {
	case "bibr":
		return citation
	case "fn", "foot", "table-fn", "author-notes", "aff", "corresp":
		return omitted
	}
	return inline
}

func isSection(n xmltree.Node) bool {
	name := n.Name()
	return name == "sec" || name == "section" || name == "div"
}

func isScript(n xmltree.Node) bool {
	name := n.Name()
	return name == "sub" || name == "sup" || name == "inf"
}

func endsIndented(n xmltree.Node) bool {
	if !n.IsText() {
		return false
	}
	text := n.Text()
	unindented := strings.TrimRight(text, " \t")
	return len(unindented) < len(text) && strings.HasSuffix(unindented, "\n")
}

func headingOf(section xmltree.Node) xmltree.Node {
	for child := range section.Children() {
		if name := child.Name(); name == "title" || name == "section-title" || name == "head" {
			return child
		}
	}
	return xmltree.Node{}
}
