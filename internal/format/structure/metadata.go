package structure

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"keymill/internal/doc"
)

// readMetadata reads the YAML block that may open a Markdown file, and returns
// where it ends, or 0. Its title and abstract become sections; the rest is Front.
func readMetadata(d *doc.Document) int {
	top := d.Text[:min(len(d.Text), maxFront)]
	if !strings.HasPrefix(strings.TrimPrefix(top, "\uFEFF"), "---") {
		return 0
	}
	start := strings.Index(top, "---") + len("---")
	length := strings.Index(top[start:], "\n---")
	if length < 0 {
		return 0
	}
	var fields struct {
		Title    string
		Keywords any
	}
	if yaml.Unmarshal([]byte(top[start:start+length]), &fields) != nil || fields.Title == "" && fields.Keywords == nil {
		return 0
	}
	d.Title = oneLine(fields.Title)
	switch keywords := fields.Keywords.(type) {
	case string:
		d.Keywords = append(d.Keywords, SplitKeywords(keywords)...)
	case []any:
		for _, k := range keywords {
			if keyword, ok := k.(string); ok {
				d.Keywords = append(d.Keywords, keyword)
			}
		}
	}
	end := start + length + len("\n---")
	addMetadataSections(d, start, end)
	return end
}

func addMetadataSections(d *doc.Document, start, end int) {
	from, kind := 0, doc.Front
	for l := range lines(d.Text[:end], start) {
		name, _, isField := strings.Cut(l.text, ":")
		if !isField || d.Text[l.Start-1] != '\n' || strings.HasPrefix(name, "-") {
			continue
		}
		addSection(d, doc.Span{Start: from, End: l.Start}, kind, "")
		from, kind = l.Start, doc.Front
		switch name {
		case "title":
			kind = doc.Title
		case "abstract":
			kind = doc.Abstract
		case "keywords":
			kind = doc.KeywordBlock
		}
		d.Clutter = append(d.Clutter, doc.Span{Start: l.Start, End: l.Start + len(name) + 1})
	}
	addSection(d, doc.Span{Start: from, End: end}, kind, "")
}
