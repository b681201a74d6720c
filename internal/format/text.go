package format

import (
	"bytes"
	"errors"
	"slices"
	"sort"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/conllu"
	"keymill/internal/format/markup"
	"keymill/internal/format/structure"
	"keymill/internal/format/textfile"
)

// readText keeps every code point of the file, so that offsets are brat's. That
// includes carriage returns, and the byte order mark of a UTF-8 file.
func readText(item doc.Item, encoding string) (*doc.Document, error) {
	data := item.Data
	if err := checkSize(len(data)); err != nil {
		return nil, err
	}
	if bytes.HasPrefix(data, []byte(`{\rtf`)) {
		return nil, errors.New("the file is in Rich Text Format: save it as plain text")
	}
	text, err := textfile.Decode(data, encoding)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(data, []byte(textfile.BOM)) {
		text = textfile.BOM + text
	}
	d := &doc.Document{Text: text}
	structure.Analyze(d)
	if isMarkdown(item.Name) {
		structure.MarkMarkdown(d)
	}
	return d, nil
}

// noAbstract is what Scopus exports for a paper that has none.
const noAbstract = "[No abstract available]"

// readRow joins a row's title, abstract and text with blank lines.
func readRow(row *doc.Row) (*doc.Document, error) {
	if err := checkSize(len(row.Title) + len(row.Abstract) + len(row.Text)); err != nil {
		return nil, err
	}
	d := &doc.Document{Title: strings.Join(strings.Fields(markup.WithoutTags(row.Title)), " "), Keywords: slices.Clone(row.Keywords), Derived: true}
	d.DOI, d.PMCID = row.DOI, row.PMCID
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
	if abstract := strings.TrimSpace(markup.WithoutTags(row.Abstract)); abstract != "" && abstract != noAbstract {
		d.Sections = append(d.Sections, doc.Section{Span: add(abstract), Kind: doc.Abstract})
	}
	if row.Text != "" {
		add(row.Text)
	}
	if err := textfile.Check(d.Text); err != nil {
		return nil, err
	}
	structure.Analyze(d)
	return d, nil
}

// readCoNLLU keeps the file's sentences as they are, and fits the sections to them.
func readCoNLLU(item doc.Item, encoding string) (*doc.Document, error) {
	text, err := textfile.Decode(item.Data, encoding)
	if err != nil {
		return nil, err
	}
	file, err := conllu.Parse(item.Source, text)
	if err != nil {
		return nil, err
	}
	d := file.Document()
	structure.Analyze(d)
	for i := range d.Sections {
		s := &d.Sections[i]
		s.Start, s.End = sentenceEdge(d.Sentences, s.Start), sentenceEdge(d.Sentences, s.End)
	}
	d.Sections = slices.DeleteFunc(d.Sections, func(s doc.Section) bool { return s.Start == s.End })
	return d, nil
}

// sentenceEdge moves an offset that lies inside a sentence to its end.
func sentenceEdge(sentences []doc.Sentence, offset int) int {
	i := sort.Search(len(sentences), func(i int) bool { return sentences[i][0].Start >= offset })
	if i == 0 {
		return offset
	}
	return max(offset, sentences[i-1][len(sentences[i-1])-1].End)
}
