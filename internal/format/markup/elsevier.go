package markup

import (
	"cmp"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/xmltree"
)

func readElsevier(w *writer, root, article xmltree.Node) {
	head := cmp.Or(article.Child("head"), article.Child("simple-head"))
	tail := cmp.Or(article.Child("tail"), article.Child("simple-tail"))
	w.doc.DOI = strings.TrimSpace(article.Child("item-info").Child("doi").Text())
	w.describe(root.Find("publicationName", "srctitle"), names(head.All("author"), "given-name", "surname"),
		root.Find("coverDate", "cover-date-start", "year-nav").Text(), article.Child("item-info").Child("copyright").Attr("year"))
	w.referenceIDs = map[string]bool{}
	for reference := range tail.All("bib-reference") {
		w.referenceIDs[reference.Attr("id")] = true
	}
	for group := range head.All("keywords") {
		if isAuthorKeywords(group.Attr("class"), group.Child("section-title").Text()) && !isTranslation(group, article) {
			w.keywords(group.All("text"))
		}
	}
	w.title(head.Child("title"), head.Child("subtitle"))
	for abstract := range head.All("abstract") {
		if class := abstract.Attr("class"); (class == "" || class == "author") && !isTranslation(abstract, article) {
			w.part(doc.Abstract, abstract)
			break
		}
	}
	for part := range article.Child("body").Children() {
		switch part.Name() {
		case "sections", "appendices":
			w.body(part)
		case "acknowledgment":
			w.part(doc.Back, part)
		}
	}
	for reference := range tail.All("reference", "textref") {
		if reference.Name() == "textref" {
			w.freeReference(reference)
		} else {
			w.reference(reference.Child("contribution").Find("maintitle"))
		}
	}
}

// readElsevierRecord reads what Elsevier's API returns when it has no marked-up
// text: the title, abstract and keywords, and perhaps the text of a scan.
func readElsevierRecord(w *writer, response xmltree.Node) {
	core := response.Child("coredata")
	w.doc.DOI = strings.TrimSpace(core.Child("doi").Text())
	w.describe(core.Child("publicationName"), nil, core.Child("coverDate").Text())
	w.keywords(core.All("subject"))
	w.title(core.Child("title"), xmltree.Node{})
	w.part(doc.Abstract, core.Child("description"))
	w.part(doc.Body, response.Find("rawtext"))
}
