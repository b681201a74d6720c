package docx

import (
	"cmp"
	"strconv"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/xmltree"
)

// style is what a paragraph's style says of its place in a paper.
type style struct {
	level   int
	kind    doc.SectionKind
	omitted bool
}

// readStyles goes by each style's name, which Word keeps in English, and by its
// outline level. The ID is translated: "berschrift1".
func readStyles(definitions xmltree.Node) map[string]style {
	byID := map[string]xmltree.Node{}
	styles := map[string]style{"Title": {kind: doc.Title}, "Heading1": {level: 1}, "Heading2": {level: 2}, "Heading3": {level: 3}}
	for n := range definitions.All("style") {
		byID[n.Attr("w:styleId")] = n
	}
	for id, n := range byID {
		const maxInheritance = 10
		var s style
		for i := 0; i < maxInheritance && s == (style{}) && n.Exists(); i++ {
			if s = namedStyle(value(n.Child("name"))); s == (style{}) {
				s.level = outlineLevel(n.Child("pPr"))
			}
			n = byID[value(n.Child("basedOn"))]
		}
		styles[id] = s
	}
	return styles
}

// namedStyle knows Word's own styles, and the usual words in publishers' templates.
func namedStyle(name string) style {
	name = strings.ToLower(name)
	has := func(word string) bool { return strings.Contains(name, word) }
	if level, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(name, "heading"))); err == nil && has("heading") && level > 0 {
		return style{level: level}
	}
	switch {
	case has("caption"), strings.HasPrefix(name, "toc "), name == "table of figures", name == "source code":
		return style{omitted: true}
	case (has("title") || has("head")) && (has("abstract") || has("reference") || has("keyword")):
		return style{level: 1}
	case name == "subtitle", has("author"), has("affiliation"), name == "date":
		return style{kind: doc.Front}
	case name == "title", strings.HasSuffix(name, "title") && (has("paper") || has("article") || has("document") || has("mdpi")):
		return style{kind: doc.Title}
	case has("abstract"):
		return style{kind: doc.Abstract}
	case has("keyword"):
		return style{kind: doc.KeywordBlock}
	case has("bibliography"), has("references"):
		return style{kind: doc.References}
	}
	return style{}
}

// outlineLevel counts from 1. Word counts from 0, and its 9 is body text.
func outlineLevel(properties xmltree.Node) int {
	level, err := strconv.Atoi(value(properties.Child("outlineLvl")))
	if err != nil || level < 0 || level > 8 {
		return 0
	}
	return level + 1
}

func value(n xmltree.Node) string { return cmp.Or(n.Attr("w:val"), n.Attr("val")) }

// isOn reports whether a switch such as <w:vanish> is there and not turned off.
func isOn(n xmltree.Node) bool {
	v := value(n)
	return n.Exists() && v != "0" && v != "false" && v != "off"
}
