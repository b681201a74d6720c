package format

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/split"
	"keymill/internal/format/textfile"
)

// HeadBytes is how much of a file's start is looked at to find its format.
const HeadBytes = 16 << 10

func find(matches func(*Format) bool) *Format {
	for _, formats := range [][]*Format{refused, Table} {
		if i := slices.IndexFunc(formats, matches); i >= 0 {
			return formats[i]
		}
	}
	return nil
}

func byName(name string) *Format {
	return find(func(f *Format) bool { return f.Name == name })
}

// Of returns the format that a file's extension stands for, or nil.
func Of(name string) *Format {
	ext := strings.ToLower(path.Ext(name))
	return find(func(f *Format) bool { return slices.Contains(f.Extensions, ext) })
}

// Known reports whether a file's extension is that of a format.
func Known(name string) bool { return Of(name) != nil }

// Extensions lists those of every format, in the table's order.
func Extensions() []string {
	var all []string
	for _, f := range Table {
		for _, ext := range f.Extensions {
			if Of(ext) == f {
				all = append(all, ext)
			}
		}
	}
	return all
}

// HasExtension is false for a name with none, and for one such as 2101.00001v2.
func HasExtension(name string) bool { return strings.Trim(path.Ext(name), ".v0123456789") != "" }

// media are the extensions of the figures and films that come with papers.
var media = []string{".jpg", ".jpeg", ".png", ".gif", ".tif", ".tiff", ".eps", ".svg", ".mp4", ".avi", ".mov"}

// NameDecides reports whether a file's first bytes would add nothing to what its name says.
func NameDecides(name string) bool {
	f := Of(name)
	return f != nil && f.ByExtension || slices.Contains(media, strings.ToLower(path.Ext(name)))
}

// Detect returns a file's format by its name and first bytes, or nil. Chosen
// means that the user asked for this very file, which is then worth a guess.
func Detect(name string, start []byte, chosen bool, o split.Options) *Format {
	named := Of(name)
	if named != nil && named.ByExtension {
		return named
	}
	head := textfile.Head(start[:min(len(start), HeadBytes)], o.Encoding)
	detected := find(func(f *Format) bool {
		return f.Detect != nil && (named != nil || chosen || f.AnyExtension) && f.Detect(head, o)
	})
	switch {
	case detected != nil:
		return detected
	case chosen && !HasExtension(name):
		return plainText
	}
	return named
}

// detectDialect returns the format that a JSON record has of its own, if any.
func detectDialect(object split.Object) (name, id string, ok bool) {
	for _, dialect := range Table {
		if dialect.DetectJSON == nil {
			continue
		}
		if id, ok := dialect.DetectJSON(object); ok {
			return dialect.Name, id, true
		}
	}
	return "", "", false
}

// Item returns a record of this format as an item with no ID or source.
func (f *Format) Item(r split.Record) doc.Item {
	if r.Row != nil { // a text that its parser would refuse need not travel there
		r.Err = cmp.Or(r.Err, doc.CheckTextSize(len(r.Row.Title)+len(r.Row.Abstract)+len(r.Row.Text)))
	}
	if r.Err != nil {
		return doc.Item{Problem: r.Err.Error(), Setting: doc.SettingOf(r.Err)}
	}
	item := doc.Item{Row: r.Row, Year: r.Year, Fields: r.Fields, PMIDVersion: r.PMIDVersion}
	if r.Row == nil || r.Format != "" {
		item.Format, item.Data = cmp.Or(r.Format, f.Name), slices.Clone(r.Data)
	}
	return item
}

// formatOf returns the row that parses an item.
func formatOf(item doc.Item) *Format {
	if item.HasAnn {
		return bratText
	}
	return byName(item.Format)
}

// Labelled reports whether a listed item may hold gold mentions.
func Labelled(item doc.Item) bool {
	f := formatOf(item)
	return f != nil && f.Labelled
}

// isOffice recognises the zip file of an Office program by the folder of its
// parts. Its first entry must be Office's too, or it may only hold such a file.
func isOffice(folder string) func(string, split.Options) bool {
	return byHead(func(head string) bool {
		const firstEntry = 80
		isFirst := func(name string) bool { return strings.Contains(head[:min(len(head), firstEntry)], name) }
		has := func(part string) bool { return strings.Contains(head, folder+part) }
		return strings.HasPrefix(head, "PK\x03\x04") &&
			slices.ContainsFunc([]string{"[Content_Types].xml", "_rels/", "docProps/", folder}, isFirst) &&
			slices.ContainsFunc([]string{"_rels/", "theme/", "styles.xml", "document.xml", "workbook.xml", "worksheets/"}, has)
	})
}
