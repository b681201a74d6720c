package markup

import (
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/xmltree"
)

func readJATS(w *writer, article xmltree.Node) {
	meta := article.Child("front").Child("article-meta")
	for id := range meta.All("article-id") {
		switch value := strings.TrimSpace(id.Text()); id.Attr("pub-id-type") {
		case "doi":
			if w.doc.DOI == "" { // later ones are those of versions
				w.doc.DOI = value
			}
		case "pmc", "pmcid":
			w.doc.PMCID = "PMC" + strings.TrimPrefix(value, "PMC")
		}
	}
	for group := range meta.All("kwd-group") {
		if isAuthorKeywords(group.Attr("kwd-group-type"), group.Attr("vocab"), group.Child("title").Text()) && !isTranslation(group, article) {
			w.keywords(group.All("kwd"))
		}
	}
	titles := meta.Child("title-group")
	w.title(titles.Child("article-title"), titles.Child("subtitle"))
	w.part(doc.Abstract, mainAbstract(meta))
	w.body(article.Child("body"))
	for part := range article.Child("back").All("ack", "app", "sec") {
		if part.Name() == "ack" {
			w.part(doc.Back, part)
		} else {
			w.section(part)
		}
	}
	for reference := range article.All("ref", "sub-article", "response") {
		if reference.Name() != "ref" {
			continue
		}
		title := reference.Find("article-title", "chapter-title", "part-title")
		if !title.Exists() && reference.Find("publisher-name").Exists() {
			title = reference.Find("source") // a book
		}
		if title.Exists() || reference.Find("source").Exists() {
			w.reference(title)
		} else {
			w.freeReference(reference.Find("mixed-citation", "citation"))
		}
	}
}

// mainAbstract prefers the plain abstract to teasers and lay summaries.
func mainAbstract(meta xmltree.Node) xmltree.Node {
	for abstract := range meta.All("abstract") {
		if abstract.Attr("abstract-type") == "" {
			return abstract
		}
	}
	return meta.Find("abstract")
}
