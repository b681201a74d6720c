package markup

import (
	"math"
	"regexp"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/xmltree"
)

func readJATS(w *writer, article xmltree.Node) {
	meta := article.Child("front").Child("article-meta")
	w.describe(article.Child("front").Find("journal-title"), names(meta.Child("contrib-group").All("contrib"), "given-names", "surname"), firstYear(meta))
	for id := range meta.All("article-id") {
		switch value := strings.TrimSpace(id.Text()); id.Attr("pub-id-type") {
		case "doi":
			if w.doc.DOI == "" { // later ones are those of versions
				w.doc.DOI = value
			}
		case "pmid":
			w.doc.Fields["pmid"] = value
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
	w.part(doc.Abstract, mainAbstract(meta, article))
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

// firstYear returns the year in which a paper first appeared, in print or online.
func firstYear(meta xmltree.Node) (first string) {
	for date := range meta.All("pub-date") {
		if year := strings.TrimSpace(date.Child("year").Text()); year != "" && (first == "" || year < first) {
			first = year
		}
	}
	return first
}

// mainAbstract prefers the paper's language to another, and then the plain
// abstract to lay summaries, and those to pictures and teasers.
func mainAbstract(meta, article xmltree.Node) (best xmltree.Node) {
	least := math.MaxInt
	for abstract := range meta.All("abstract", "trans-abstract") {
		kind := strings.ToLower(abstract.Attr("abstract-type") + " " + Line(headingOf(abstract)))
		faults := 0
		for _, isFault := range []bool{ // the gravest first
			strings.TrimSpace(abstract.Text()) == "",
			sideAbstract.MatchString(kind),
			isTranslation(abstract, article),
			abstract.Name() == "trans-abstract",
			layAbstract.MatchString(kind),
			abstract.Attr("abstract-type") != "",
		} {
			if faults *= 2; isFault {
				faults++
			}
		}
		if faults < least {
			best, least = abstract, faults
		}
	}
	return best
}

var (
	sideAbstract = regexp.MustCompile(`graphic|highlight|teaser|\btoc\b|video|precis|key.?points`)
	layAbstract  = regexp.MustCompile(`summary|digest|synopsis|short|\blay\b|plain`)
)
