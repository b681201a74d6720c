package bioc

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/split"
	"keymill/internal/format/standoff"
	"keymill/internal/format/xmltree"
)

// DetectJSON reports whether a JSON record is a BioC document, and gives its ID.
func DetectJSON(record split.Object) (id string, ok bool) {
	hasText := record.Text("abstract")+record.Text("text") != ""
	return record.Text("id"), record.Get("passages").Kind() == '[' && (!hasText || record.Get("passages.infons") != nil) && (record.Get("passages.offset") != nil || record.Get("infons") != nil)
}

// ParseJSON reads one element of a collection's "documents".
func ParseJSON(record []byte) (*doc.Document, *standoff.Labels, error) {
	var document part
	if err := json.Unmarshal(record, &document); err != nil {
		return nil, nil, fmt.Errorf("not a BioC document: %w", err)
	}
	return build(document)
}

// scalar is a string, or a number as it is written.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	*s = scalar(split.Text(data))
	return nil
}

// UnmarshalJSON allows for PubTator's infons, which hold numbers, lists and null besides strings.
func (m *infons) UnmarshalJSON(data []byte) error {
	*m = infons{}
	for _, member := range split.Members(data) {
		(*m)[member.Name] = split.Text(member.Value)
	}
	return nil
}

// ParseXML reads one <document> element.
func ParseXML(document xmltree.Node) (*doc.Document, *standoff.Labels, error) {
	var r xmlReader
	p := r.part(document)
	if r.err != nil {
		return nil, nil, r.err
	}
	return build(p)
}

// xmlReader keeps the first error.
type xmlReader struct{ err error }

func (r *xmlReader) part(n xmltree.Node) part {
	p := part{Infons: readInfons(n)}
	for child := range n.Children() {
		switch child.Name() {
		case "id":
			p.ID = scalar(strings.TrimSpace(child.Text()))
		case "offset":
			p.Offset = r.number(child.Text())
		case "text":
			p.Text = child.Text()
		case "passage":
			p.Passages = append(p.Passages, r.part(child))
		case "sentence":
			p.Sentences = append(p.Sentences, r.part(child))
		case "annotation":
			a := annotation{ID: scalar(child.Attr("id")), Infons: readInfons(child), Text: child.Child("text").Text()}
			for l := range child.All("location") {
				a.Locations = append(a.Locations, location{r.number(l.Attr("offset")), r.number(l.Attr("length"))})
			}
			p.Annotations = append(p.Annotations, a)
		case "relation":
			rel := relation{Infons: readInfons(child)}
			for member := range child.All("node") {
				rel.Nodes = append(rel.Nodes, node{scalar(member.Attr("refid")), member.Attr("role")})
			}
			p.Relations = append(p.Relations, rel)
		}
	}
	return p
}

func readInfons(n xmltree.Node) infons {
	found := infons{}
	for child := range n.Children() {
		if child.Name() == "infon" {
			found[child.Attr("key")] = strings.TrimSpace(child.Text())
		}
	}
	return found
}

func (r *xmlReader) number(text string) int {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("the offset or length %.40q is not a whole number", text)
	}
	return n
}
