// Package markup reads papers in JATS, Elsevier's XML and GROBID's TEI.
//
// A document's text is the title, the abstract, the body's paragraphs and the
// titles of the references. Authors, keywords, tables, figures, footnotes and
// displayed formulas stay out of it.
package markup

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/structure"
	"keymill/internal/format/xmltree"
)

// Parse reads one paper. The encoding is for a file that declares none.
func Parse(data []byte, encoding string) (*doc.Document, error) {
	tree, err := xmltree.Parse(data, encoding, "table", "array") // most of a large file, and none of its text
	if err != nil {
		return nil, err
	}
	root := tree.Root()
	paper, err := findPaper(root)
	if err != nil {
		return nil, err
	}
	w := &writer{}
	switch {
	case paper.Child("teiHeader").Exists():
		readTEI(w, paper)
	case paper.Child("front").Exists(), paper.Name() == "article" && paper.Child("body").Find("p").Exists():
		readJATS(w, paper)
	case paper.Child("head").Exists(), paper.Child("simple-head").Exists():
		readElsevier(w, root, paper)
	case root.Child("coredata").Exists():
		readElsevierRecord(w, root)
	default:
		return nil, fmt.Errorf("XML with the root <%.40s> is not JATS, Elsevier XML, TEI, PubMed XML or BioC", root.Name())
	}
	if err := doc.CheckTextSize(len(w.text)); err != nil {
		return nil, err
	}
	d := w.document()
	structure.Finish(d)
	return d, nil
}

// findPaper looks inside the wrappers that publishers' services put around a paper.
func findPaper(root xmltree.Node) (xmltree.Node, error) {
	papers := []string{"article", "converted-article", "simple-article", "TEI"}
	if slices.Contains(papers, root.Name()) {
		return root, nil
	}
	var paper xmltree.Node
	for found := range root.All(papers...) {
		if paper.Exists() {
			return paper, errors.New("the XML holds more than one article: save each in a file of its own")
		}
		paper = found
	}
	return paper, nil
}

// isAuthorKeywords judges a group of keywords by its type and its heading.
func isAuthorKeywords(labels ...string) bool {
	words := strings.FieldsFunc(strings.ToLower(strings.Join(labels, " ")), func(r rune) bool { return r < 'a' || r > 'z' })
	return !slices.ContainsFunc(words, func(word string) bool {
		switch word {
		case "pacs", "msc", "jel", "ams", "ocis", "ccs", "acm", "abr", "abbr", "mesh", "inspec", "stma", "psycinfo", "code", "codes",
			"organism", "nomenclature", "idt", "src", "cas":
			return true
		}
		return strings.HasPrefix(word, "abbrev") || strings.HasPrefix(word, "classif") || strings.HasPrefix(word, "acronym")
	})
}

// isTranslation reports whether an abstract or a group of keywords is in
// another language than the paper.
func isTranslation(part, paper xmltree.Node) bool {
	language := func(n xmltree.Node) string {
		tag := n.Attr("xml:lang")
		return strings.ToLower(tag[:min(2, len(tag))])
	}
	return language(part) != "" && language(part) != cmp.Or(language(paper), "en")
}

// describe notes a paper's year, from the first date that has one, and the fields that a user may keep.
func (w *writer) describe(journal xmltree.Node, authors []string, dates ...string) {
	for _, date := range dates {
		w.doc.Year = cmp.Or(w.doc.Year, doc.YearIn(date))
	}
	w.doc.Fields = map[string]string{"journal": w.line(journal), "authors": strings.Join(authors, "; ")}
}

// names returns each person's name, from the elements that hold its parts.
func names(people iter.Seq[xmltree.Node], parts ...string) (all []string) {
	for person := range people {
		var words []string
		for _, part := range parts {
			words = append(words, strings.Fields(person.Find(part).Text())...)
		}
		if words != nil {
			all = append(all, strings.Join(words, " "))
		}
	}
	return all
}
