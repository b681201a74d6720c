package structure

import (
	"strings"

	"keymill/internal/doc"
)

// Classify returns the kind of section that a heading such as "5. Concluding
// remarks" opens. One that it does not know opens Body.
func Classify(heading string) doc.SectionKind {
	_, name := cutNumber(heading)
	kind, _ := kindOf(name, true)
	return kind
}

// IsHeading reports whether a line is one of the usual headings, and no more.
func IsHeading(s string) bool {
	if len(s) > maxHeading {
		return false
	}
	_, name := cutNumber(s)
	_, ok := kindOf(name, false)
	return ok && (!startsLower(name) || strings.HasPrefix(name, "a b") || strings.HasPrefix(name, "a r") || name == "abstract")
}

// OpensKeywords reports whether a line starts with "Keywords" or the like.
func OpensKeywords(s string) bool {
	s = strings.TrimPrefix(strings.ToLower(s[:min(len(s), 25)]), "additional ")
	return strings.HasPrefix(s, "keywords") || strings.HasPrefix(s, "key words") || strings.HasPrefix(s, "index terms")
}

// kindOf knows the usual headings by name. If the line is surely a heading, its
// first or last word is enough: "Conclusions for designers".
func kindOf(name string, isHeading bool) (doc.SectionKind, bool) {
	name = strings.ToLower(strings.TrimRight(oneLine(name), ".: "))
	if len(name) > 8 && name[1] == ' ' && name[3] == ' ' { // "a b s t r a c t"
		name = strings.ReplaceAll(name, " ", "")
	}
	name = strings.ReplaceAll(strings.ReplaceAll(name, "’", "'"), "&", "and")
	if kind, ok := exactKind(name); ok {
		return kind, true
	}
	switch {
	case !isHeading:
		return doc.Body, false
	case strings.HasPrefix(name, "introduction"), strings.HasSuffix(name, "and introduction"):
		return doc.Introduction, true
	case strings.HasPrefix(name, "conclu"), strings.HasPrefix(name, "summary and"),
		strings.HasSuffix(name, "conclusion"), strings.HasSuffix(name, "conclusions"):
		return doc.Conclusion, true
	case strings.HasPrefix(name, "acknowledg"):
		return doc.Back, true
	}
	return doc.Body, strings.HasPrefix(name, "appendix") || strings.HasPrefix(name, "annex ")
}

func exactKind(name string) (doc.SectionKind, bool) {
	switch name {
	case "abstract":
		return doc.Abstract, true
	case "keywords", "keyword", "key words", "key-words", "keyphrases", "key phrases", "index terms", "author keywords",
		"keywords and phrases", "key words and phrases", "additional key words and phrases", "additional keywords and phrases":
		return doc.KeywordBlock, true
	case "categories and subject descriptors", "general terms", "ccs concepts", "acm reference format", "acm classification keywords",
		"pacs", "pacs numbers", "msc", "msc 2010", "2010 msc", "jel", "jel classification", "jel codes", "ams subject classifications",
		"mathematics subject classification", "article info", "articleinfo", "article history":
		return doc.Front, true
	case "introduction", "background", "motivation", "introduction and motivation", "introduction and background":
		return doc.Introduction, true
	case "conclusion", "conclusions", "concluding remarks", "final remarks", "summary", "conclusion and future work",
		"conclusions and future work", "summary and conclusions", "discussion and conclusions", "discussion and conclusion",
		"conclusion and perspectives", "conclusions and outlook", "conclusions/significance":
		return doc.Conclusion, true
	case "acknowledgment", "acknowledgments", "acknowledgement", "acknowledgements", "funding", "funding information",
		"competing interests", "conflict of interest", "conflicts of interest", "conflict of interest statement",
		"declaration of competing interest", "declarations", "disclosure", "disclosures", "author contributions",
		"authors' contributions", "author details", "author information", "data availability", "data availability statement",
		"availability of data and materials", "supporting information", "supplementary material", "supplementary data",
		"additional files", "additional file", "abbreviations", "list of abbreviations", "pre-publication history":
		return doc.Back, true
	case "references", "bibliography", "literature cited", "works cited", "references cited", "references and notes",
		"reference list", "cited literature":
		return doc.References, true
	case "methods", "method", "methodology", "materials and methods", "material and methods", "experimental procedures",
		"experimental", "experiments", "results", "results and discussion", "discussion", "evaluation", "related work",
		"future work", "appendix", "appendices":
		return doc.Body, true
	}
	return doc.Body, false
}

// number is a heading's place: 3 for "3.", "III." and "3.2", which is also deep.
type number struct {
	value int
	deep  bool
}

// cutNumber splits "3.2 Results" into its number, if it has one, and its name.
func cutNumber(s string) (number, string) {
	var n number
	i := 0
	for ; i < len(s) && i < 2 && isDigit(s[i]); i++ {
		n.value = 10*n.value + int(s[i]-'0')
	}
	for i > 0 && i+1 < len(s) && s[i] == '.' && isDigit(s[i+1]) {
		n.deep = n.deep || s[i+1] != '0'
		for i++; i < len(s) && isDigit(s[i]); {
			i++
		}
	}
	if i == 0 {
		n.value, i = romanPrefix(s)
	}
	name := strings.TrimLeft(s[i:], ".)| \t\u00a0\u2002\u2003")
	if n.value == 0 || len(name) == len(s)-i {
		return number{}, s
	}
	return n, name
}

// romanPrefix reads "IV" from "IV. Results", and returns its value and length.
func romanPrefix(s string) (value, length int) {
	for i, numeral := range [...]string{"I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"} {
		if rest, ok := strings.CutPrefix(s, numeral); ok && (strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, " ") && allCaps(rest)) {
			return i + 1, len(numeral)
		}
	}
	return 0, 0
}
