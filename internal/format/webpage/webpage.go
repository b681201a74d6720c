// Package webpage reads a paper that was saved as HTML. It loads nothing and runs no script.
//
// Readability's algorithm is not used, since it removes any element whose class
// or ID holds a word such as "related" or "extra". In a paper those are sections.
package webpage

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"keymill/internal/doc"
	"keymill/internal/format/outline"
	"keymill/internal/format/structure"
	"keymill/internal/format/textfile"
)

// Limits on one page. The parser also refuses elements nested more than 512 deep.
const (
	MaxBytes = 64 << 20
	MaxTags  = 2_000_000
)

var (
	start    = regexp.MustCompile(`(?is)^(<\?xml[^>]*>\s*|<!--.*?-->\s*)*<(!doctype\s+html|html)[\s>]`)
	declared = regexp.MustCompile(`(?i)<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w.:-]+)`)
)

// Detect reports whether a text starts as a page does.
func Detect(head string) bool { return start.MatchString(head) }

// Parse reads one page. The encoding is for one that declares none.
func Parse(data []byte, encoding string) (*doc.Document, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("the page is larger than the limit of %d MiB", MaxBytes>>20)
	}
	if m := declared.FindSubmatch(data[:min(len(data), 16<<10)]); m != nil {
		// Browsers save pages as UTF-8 and keep the declaration. One that can be
		// read as ASCII is wrong if it says UTF-16.
		if own := strings.ToLower(string(m[1])); utf8.Valid(data) {
			encoding = ""
		} else if !strings.HasPrefix(own, "utf") && textfile.CheckEncoding(own) == nil {
			encoding = own
		}
	}
	text, err := textfile.Decode(data, encoding)
	if err != nil {
		return nil, err
	}
	if strings.Count(text, "<") > MaxTags {
		return nil, fmt.Errorf("the page has more than the limit of %d tags", MaxTags)
	}
	root, err := html.Parse(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	meta := readMetadata(root)
	paper := outline.Paper{Abstract: structure.WithoutTags(meta.first("citation_abstract", "dcterms.abstract", "dc.description"))}
	for _, list := range meta.all("citation_keywords", "citation_keyword") {
		paper.Keywords = append(paper.Keywords, structure.SplitKeywords(list)...)
	}
	w := walk(root, true)
	// A page whose text is nearly all in a "sidebar" or the like has misnamed it.
	if all := walk(root, false); 10*w.proseBytes() < all.proseBytes() {
		w = all
	}
	w.fill(&paper, structure.WithoutTags(meta.first("citation_title", "dc.title", "dcterms.title")), meta.first("<title>"))
	d, err := paper.Document()
	if err != nil {
		return nil, err
	}
	d.DOI = doi.FindString(strings.Join(meta.all("citation_doi", "prism.doi", "dc.identifier"), " "))
	d.PMID = meta.first("citation_pmid")
	d.Year = doc.YearIn(meta.first("citation_publication_date", "citation_date", "citation_online_date", "dc.date"))
	return d, nil
}

var doi = regexp.MustCompile(`10\.\d{4,9}/\S+`)

// metadata holds the <meta> elements, by their names in lower case. Publishers
// write those that Google Scholar asks for, and Dublin Core's.
type metadata map[string][]string

func readMetadata(root *html.Node) metadata {
	meta := metadata{}
	for n := range root.Descendants() {
		switch {
		case n.DataAtom == atom.Meta:
			name := strings.ToLower(cmp.Or(attribute(n, "name"), attribute(n, "property")))
			if content := doc.OneLine(attribute(n, "content")); content != "" {
				meta[name] = append(meta[name], content)
			}
		case n.DataAtom == atom.Title && n.Namespace == "":
			meta["<title>"] = append(meta["<title>"], doc.OneLine(textOf(n)))
		}
	}
	return meta
}

// all returns the values of the first name that has any.
func (m metadata) all(names ...string) []string {
	for _, name := range names {
		if m[name] != nil {
			return m[name]
		}
	}
	return nil
}

func (m metadata) first(names ...string) string { return cmp.Or(m.all(names...)...) }

func attribute(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// textOf returns an element's text, without the TeX or Content MathML that restates a formula.
func textOf(n *html.Node) string {
	var text strings.Builder
	for child := range n.ChildNodes() {
		if child.Type == html.TextNode && n.Data != "script" {
			text.WriteString(child.Data)
		} else if !strings.HasPrefix(child.Data, "annotation") {
			text.WriteString(textOf(child))
		}
	}
	return text.String()
}
