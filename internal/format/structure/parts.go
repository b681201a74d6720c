package structure

import (
	"regexp"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/textfile"
)

// noAbstract matches what Scopus and others export for a paper that has none.
var noAbstract = regexp.MustCompile(`^(?i)\W*(no abstract( is)?( available| provided)?|abstract( is)? (not available|unavailable))\W*$`)

// FromParts makes a document of a title, an abstract and a text, joined by blank lines.
func FromParts(title, abstract, text string, keywords []string) (*doc.Document, error) {
	if err := doc.CheckTextSize(len(title) + len(abstract) + len(text)); err != nil {
		return nil, err
	}
	d := &doc.Document{Title: doc.OneLine(WithoutTags(title)), Keywords: slices.Clone(keywords)}
	add := func(part string) doc.Span {
		if d.Text != "" {
			d.Text += "\n\n"
		}
		d.Text += part
		return doc.Span{Start: len(d.Text) - len(part), End: len(d.Text)}
	}
	if d.Title != "" {
		d.Sections = append(d.Sections, doc.Section{Span: add(d.Title), Kind: doc.Title})
	}
	if abstract := strings.TrimSpace(WithoutTags(abstract)); abstract != "" && (len(abstract) > maxLabel || !noAbstract.MatchString(abstract)) {
		d.Sections = append(d.Sections, doc.Section{Span: add(withColons(abstract)), Kind: doc.Abstract})
	}
	if text != "" {
		add(text)
	}
	if err := textfile.Check(d.Text); err != nil {
		return nil, err
	}
	Analyze(d)
	return d, nil
}
