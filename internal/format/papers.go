package format

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/docx"
	"keymill/internal/format/latex"
	"keymill/internal/format/markup"
	"keymill/internal/format/split"
	"keymill/internal/format/webpage"
)

func readPDF(in Input) (*doc.Document, error) {
	return in.parser.engine.Parse(in.Data, in.parser.memory)
}

func readMarkup(in Input) (*doc.Document, error) { return markup.Parse(in.Data, in.Encoding) }

func readHTML(in Input) (*doc.Document, error) { return webpage.Parse(in.Data, in.Encoding) }

func readDOCX(in Input) (*doc.Document, error) { return docx.Parse(in.Data) }

func readLaTeX(in Input) (*doc.Document, error) {
	d, missing, err := latex.Parse(in.Data, in.Encoding)
	if len(missing) > 0 && err == nil {
		d.Warnings = append(d.Warnings, fmt.Sprintf("%s: the text of its inputs is left out (%.200s): give the paper's folder as one tar or zip file",
			cmp.Or(in.Source, in.ID), strings.Join(missing, ", ")))
	}
	return d, err
}

func hasRoot(names ...string) func(string, split.Options) bool {
	return byHead(func(head string) bool { return slices.Contains(names, split.RootElement(head)) })
}

func isPaperXML(head string, o split.Options) bool {
	return strings.HasPrefix(head, "<?xml") || hasRoot("article", "TEI", "doc", "full-text-retrieval-response")(head, o)
}

// splitArticles holds back the first article, since a set of one is named as its file is.
func splitArticles(r io.Reader, o split.Options, emit func(split.Record) error) error {
	var first *split.Record
	err := split.XML(r, o.Encoding, []string{"article"}, func(next split.Record) error {
		if next.Number == 1 {
			next.Data, first = slices.Clone(next.Data), &next
			return nil
		}
		if held := first; held != nil {
			first = nil
			if err := emit(*held); err != nil {
				return err
			}
		}
		return emit(next)
	})
	if first == nil {
		return err
	}
	if err == nil {
		first.Number = 0
	}
	return cmp.Or(emit(*first), err)
}
