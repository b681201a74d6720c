package export

import (
	"io"
	"strings"

	"keymill/internal/format/rows"
	"keymill/internal/format/split"
	"keymill/internal/format/textfile"
	"keymill/internal/format/xmltree"
)

// endNoteSchema names the elements of a record, at any depth.
var endNoteSchema = rows.Schema{
	rows.ID: {"electronicresourcenum", "accessionnum"}, rows.Title: {"title"}, rows.Abstract: {"abstract"}, rows.Keywords: {"keyword"},
	rows.DOI: {"electronicresourcenum"}, rows.Year: {"year", "date"}, rows.Journal: {"fulltitle", "secondarytitle"}, rows.Authors: {"author"},
	rows.Accession: {"accessionnum"},
}

// IsEndNoteXML reports whether a file starts as the XML that EndNote, Zotero and Mendeley export.
func IsEndNoteXML(head string) bool {
	return split.RootElement(head) == "xml" && strings.Contains(head, "<records")
}

// EndNoteXML emits each record as a row.
func EndNoteXML(r io.Reader, o split.Options, emit func(split.Record) error) error {
	reader := rows.NewReader(endNoteSchema, o)
	return split.XML(r, o.Encoding, []string{"record"}, func(raw split.Record) error {
		record := split.Record{Err: raw.Err}
		if raw.Err == nil {
			tree, err := xmltree.Parse(raw.Data, "")
			if record.Err = err; err == nil {
				record = reader.Record(endNoteFields(tree.Root()).get)
				nameByBareDOI(&record)
			}
		}
		record.Line = raw.Number
		return emit(record)
	})
}

// endNoteFields gathers the elements that hold text, which <style> elements may divide.
func endNoteFields(record xmltree.Node) fields {
	f := fields{}
	var add func(xmltree.Node)
	add = func(parent xmltree.Node) {
		for n := range parent.Children() {
			if n.Find("title", "secondary-title", "full-title", "keyword", "author", "year", "date", "url").Exists() {
				add(n)
			} else if !n.IsText() {
				name := textfile.Heading(n.Name())
				f[name] = append(f[name], strings.TrimSpace(strings.ReplaceAll(n.Text(), "\r", "\n")))
			}
		}
	}
	add(record)
	return f
}
