package format

import (
	"bytes"
	"path"
	"regexp"
	"strings"

	"keymill/internal/format/pdf"
	"keymill/internal/format/textfile"
)

type kind int

const (
	unknown kind = iota
	plainText
	xmlMarkup
	portable
	treebank
)

func formatOf(name string) kind {
	switch strings.ToLower(path.Ext(name)) {
	case ".txt", ".text", ".md", ".markdown":
		return plainText
	case ".xml", ".nxml", ".tei":
		return xmlMarkup
	case ".pdf":
		return portable
	case ".conllu":
		return treebank
	}
	return unknown
}

func isMarkdown(name string) bool {
	ext := strings.ToLower(path.Ext(name))
	return ext == ".md" || ext == ".markdown"
}

// Known reports whether a file's name is that of a single document that Parse reads.
func Known(name string) bool { return formatOf(name) != unknown }

var xmlStart = regexp.MustCompile(`^\s*(?s:<!--.*?-->\s*)*<(\?xml |!DOCTYPE article|(article|TEI|xocs:doc|full-text-retrieval-response|pmc-articleset)[\s>])`)

// sniff corrects the format of what came as text for want of a name, as
// standard input does.
func sniff(named kind, data []byte) kind {
	switch {
	case named != plainText:
		return named
	case pdf.HasHeader(data):
		return portable
	case xmlStart.Match(bytes.TrimPrefix(data[:min(len(data), 200)], []byte(textfile.BOM))):
		return xmlMarkup
	}
	return plainText
}
