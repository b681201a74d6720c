package export

import (
	"bytes"
	"cmp"
	"io"
	"regexp"
	"slices"
	"strings"

	"keymill/internal/format/markup"
	"keymill/internal/format/rows"
	"keymill/internal/format/split"
	"keymill/internal/format/xmltree"
)

var (
	pubMedSets    = []string{"PubmedArticleSet", "MedlineCitationSet", "PubmedBookArticleSet", "BookDocumentSet"}
	pubMedRecords = []string{"PubmedArticle", "MedlineCitation", "PubmedBookArticle", "BookDocument", "DeleteCitation", "DeleteDocument"}
)

// pubMedSchema names what citation.get finds.
var pubMedSchema = rows.Schema{
	rows.ID: {"pmid"}, rows.Title: {"title"}, rows.Abstract: {"abstract"}, rows.Keywords: {"keywords"},
	rows.DOI: {"doi"}, rows.PMCID: {"pmcid"}, rows.PMID: {"pmid"}, rows.Year: {"pubdate", "articledate"},
}

// IsPubMed reports whether a file starts as PubMed's XML does.
func IsPubMed(head string) bool {
	root := split.RootElement(head)
	return slices.Contains(pubMedSets, root) || slices.Contains(pubMedRecords, root)
}

// PubMed emits each citation of a baseline, update or efetch file as a row,
// and each PMID that the file withdraws.
func PubMed(r io.Reader, o split.Options, emit func(split.Record) error) error {
	reader := rows.NewReader(pubMedSchema, o)
	latest := 0 // a withdrawal has no date, but is no older than the records above it
	return split.XML(r, o.Encoding, pubMedRecords, func(raw split.Record) error {
		pmid, version, rest := nextPMID(raw.Data)
		if strings.HasPrefix(split.RootElement(string(raw.Data[:len(raw.Data)-len(rest)])), "Delete") {
			for ; len(pmid) > 0; pmid, version, rest = nextPMID(rest) {
				if err := emit(split.Record{ID: string(pmid), PMIDVersion: version, Line: raw.Number, Versioned: true, Deleted: true, Revised: latest}); err != nil {
					return err
				}
			}
			return nil
		}
		record := split.Record{ID: string(pmid), Err: raw.Err}
		if raw.Err == nil && (!o.IDsOnly || o.Fields.ID != "") {
			tree, err := xmltree.Parse(raw.Data, "")
			if record.Err = err; err == nil {
				record = reader.Record(newCitation(tree.Root()).get)
			}
		}
		revised, _ := content(rest, "DateRevised")
		record.Line, record.Versioned, record.Revised = raw.Number, len(pmid) > 0 && record.ID == string(pmid), digits(revised)
		record.PMIDVersion = version
		latest = max(latest, record.Revised)
		return emit(record)
	})
}

// nextPMID returns the first PMID in data, its version unless that is 1, and all that follows it.
func nextPMID(data []byte) (pmid []byte, version int, rest []byte) {
	_, tag, _ := bytes.Cut(data, []byte("<PMID"))
	attributes, _, _ := bytes.Cut(tag, []byte(">"))
	if version = digits(attributes); version == 1 {
		version = 0
	}
	pmid, rest = content(data, "PMID")
	return pmid, version, rest
}

// content returns what the first element of a name holds, and all that follows it, without parsing.
func content(data []byte, name string) (inside, rest []byte) {
	_, rest, _ = bytes.Cut(data, []byte("<"+name))
	_, rest, _ = bytes.Cut(rest, []byte(">"))
	inside, rest, _ = bytes.Cut(rest, []byte("</"+name))
	return bytes.TrimSpace(inside), rest
}

// digits reads the first eight digits of a date as a number, yyyymmdd.
func digits(date []byte) (n int) {
	for _, c := range date {
		if '0' <= c && c <= '9' && n < 1e7 {
			n = 10*n + int(c-'0')
		}
	}
	return n
}

// citation has the elements of a record that hold its fields.
type citation struct {
	root, citation, article, ids xmltree.Node
}

func newCitation(root xmltree.Node) citation {
	c := citation{root: root, citation: cmp.Or(root.Child("MedlineCitation"), root.Child("BookDocument"), root)}
	c.article = cmp.Or(c.citation.Child("Article"), c.citation)
	c.ids = cmp.Or(root.Child("PubmedData"), root.Child("PubmedBookData")).Child("ArticleIdList")
	return c
}

// get returns the parts of a citation, and for any other name the elements that have it.
func (c citation) get(name string) []string {
	switch name {
	case "pmid":
		return textsOf(c.citation.Child("PMID"))
	case "title":
		title := markup.Line(cmp.Or(c.article.Child("ArticleTitle"), c.article.Child("Book").Child("BookTitle")))
		if title == "" || strings.HasPrefix(title, "[Not Available]") {
			title = markup.Line(c.article.Child("VernacularTitle"))
		}
		return []string{title}
	case "abstract":
		return textsOf(slices.Collect(c.abstract().All("AbstractText"))...)
	case "keywords":
		var keywords []xmltree.Node
		for list := range c.citation.Children() {
			if list.Name() == "KeywordList" && list.Attr("Owner") == "NOTNLM" { // other owners are indexers, and the default is NLM
				keywords = slices.AppendSeq(keywords, list.All("Keyword"))
			}
		}
		return textsOf(keywords...)
	case "doi":
		return textsOf(cmp.Or(childWith(c.ids, "IdType", "doi"), childWith(c.citation.Child("ArticleIdList"), "IdType", "doi"), childWith(c.article, "EIdType", "doi")))
	case "pmcid":
		return []string{pmcid.FindString(cmp.Or(childWith(c.ids, "IdType", "pmc"), childWith(c.citation, "Source", "NLM")).Text())}
	case "pubdate":
		date := c.article.Find("PubDate")
		return textsOf(cmp.Or(date.Child("Year"), date.Child("MedlineDate")))
	case "articledate":
		return textsOf(c.article.Child("ArticleDate").Child("Year"))
	case "journal":
		return textsOf(c.article.Child("Journal").Child("Title"))
	case "authors":
		var names []string
		for author := range c.article.Child("AuthorList").All("Author") {
			names = append(names, strings.TrimSpace(strings.Join(textsOf(author.Child("ForeName"), author.Child("LastName"), author.Child("CollectiveName")), " ")))
		}
		return names
	case "mesh":
		name = "descriptorname"
	}
	return textsOf(slices.Collect(c.root.AllFunc(func(element string) bool { return strings.EqualFold(element, name) }))...)
}

var pmcid = regexp.MustCompile(`PMC\d+`)

// abstract returns the authors' abstract, or else another's, in English if there is one.
func (c citation) abstract() xmltree.Node {
	if own := c.article.Child("Abstract"); slices.ContainsFunc(slices.Collect(own.All("AbstractText")), hasText) {
		return own
	}
	for other := range c.citation.All("OtherAbstract") {
		if cmp.Or(other.Attr("Language"), "eng") == "eng" {
			return other
		}
	}
	return c.citation.Child("OtherAbstract")
}

func hasText(n xmltree.Node) bool { return strings.TrimSpace(n.Text()) != "" }

func childWith(parent xmltree.Node, attribute, value string) xmltree.Node {
	for child := range parent.Children() {
		if child.Attr(attribute) == value {
			return child
		}
	}
	return xmltree.Node{}
}

// textsOf returns the text of each element, on one line.
func textsOf(elements ...xmltree.Node) (texts []string) {
	for _, element := range elements {
		texts = append(texts, markup.Line(element))
	}
	return texts
}
