// Package docx reads papers in Word's format (ECMA-376, WordprocessingML).
//
// It reads the main text with its tracked changes accepted. Footnotes,
// comments, captions, drawings and the short cells of tables stay out.
package docx

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/outline"
	"keymill/internal/format/structure"
	"keymill/internal/format/xmltree"
)

// Parse reads one file.
func Parse(data []byte) (*doc.Document, error) {
	if bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) {
		return nil, errors.New("the file has a password, or is in Word's older .doc format: save it as .docx with no password")
	}
	files, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("not a DOCX file, or one that is cut short: %w", err)
	}
	main := mainPart(files)
	document, err := readPart(files, main)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", main, err)
	}
	body := document.Child("body")
	if !body.Exists() {
		return nil, errors.New("the file is not a Word document: it has no body")
	}
	definitions, _ := readPart(files, path.Join(path.Dir(main), "styles.xml")) // a document needs none
	r := reader{styles: readStyles(definitions)}
	r.blocks(body, false)
	r.Add(outline.Block{Text: r.text.String()}) // a last paragraph that runs on
	r.findTitle()
	return r.Document()
}

// mainPart follows the package's relationships, since not every program names it document.xml.
func mainPart(files *zip.Reader) string {
	relationships, _ := readPart(files, "_rels/.rels")
	for r := range relationships.All("Relationship") {
		if strings.HasSuffix(r.Attr("Type"), "/officeDocument") {
			return strings.TrimPrefix(r.Attr("Target"), "/")
		}
	}
	return "word/document.xml"
}

func readPart(files *zip.Reader, name string) (xmltree.Node, error) {
	file, err := files.Open(name)
	if err != nil {
		return xmltree.Node{}, errors.New("the file lacks this part, so it is not a Word document")
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.Size() > xmltree.MaxBytes || info.Size() < 0 {
		return xmltree.Node{}, fmt.Errorf("the part is larger than the limit of %d MiB", xmltree.MaxBytes>>20)
	}
	data, err := io.ReadAll(file) // it fails if the part is longer than it says
	if err != nil {
		return xmltree.Node{}, err
	}
	tree, err := xmltree.Parse(data, "")
	if err != nil {
		return xmltree.Node{}, err
	}
	return tree.Root(), nil
}

type reader struct {
	outline.Paper
	styles map[string]style
	text   strings.Builder
}

// blocks reads the paragraphs in n, at any depth of tables and content controls.
func (r *reader) blocks(n xmltree.Node, inTable bool) {
	for child := range n.Children() {
		switch child.Name() {
		case "p":
			r.paragraph(child, inTable)
		case "del", "moveFrom", "Fallback":
		default:
			r.blocks(child, inTable || child.Name() == "tbl")
		}
	}
}

func (r *reader) paragraph(p xmltree.Node, inTable bool) {
	properties := p.Child("pPr")
	s := r.styles[value(properties.Child("pStyle"))]
	if r.runs(p); runsOn(properties) {
		return
	}
	b := outline.Block{Text: r.text.String(), Level: cmp.Or(outlineLevel(properties), s.level), Kind: s.kind}
	r.text.Reset()
	switch {
	case s.omitted, inTable && b.Level == 0 && b.Kind == doc.Body && !outline.IsProse(b.Text):
	case s.kind == doc.Title && r.Title == "":
		r.Title = doc.OneLine(b.Text)
	case s.kind == doc.Title:
		r.Add(outline.Block{Text: b.Text, Level: 1})
	default:
		r.Add(b)
	}
}

// runsOn reports whether a paragraph is only the start of the next one: it is a
// drop cap, or the mark that ends it was deleted or moved away.
func runsOn(properties xmltree.Node) bool {
	mark, dropCap := properties.Child("rPr"), properties.Child("framePr").Attr("w:dropCap")
	return dropCap != "" && dropCap != "none" || mark.Child("del").Exists() || mark.Child("moveFrom").Exists()
}

func (r *reader) runs(n xmltree.Node) {
	for child := range n.Children() {
		switch child.Name() {
		case "t", "sym":
			r.text.WriteString(characters(n, child))
		case "tab", "br", "cr", "ptab":
			r.text.WriteByte(' ')
		case "noBreakHyphen":
			r.text.WriteByte('-')
		case "oMathPara":
			r.text.WriteString(" " + outline.Formula("") + " ")
		case "oMath":
			r.text.WriteString(outline.Formula(textOf(child)))
		case "r":
			properties := child.Child("rPr")
			if value(properties.Child("vertAlign")) == "superscript" {
				r.text.WriteString(outline.Superscript(r.text.String(), textOf(child)))
			} else if !isOn(properties.Child("vanish")) {
				r.runs(child)
			}
		case "pPr", "rPr", "del", "moveFrom", "drawing", "pict", "object", "Fallback", "rt":
		default:
			r.runs(child)
		}
	}
}

func textOf(n xmltree.Node) string {
	var text strings.Builder
	for part := range n.All("t", "sym") {
		text.WriteString(characters(n, part))
	}
	return text.String()
}

// characters returns those of a run's text or symbol.
func characters(run, part xmltree.Node) string {
	if part.Name() == "sym" {
		return symbol(part)
	}
	return inFont(run.Child("rPr").Child("rFonts").Attr("w:ascii"), part.Text())
}

// findTitle takes the first block below any running heads for the title, if none has
// the style. A file with no styles at all is left to be read as plain text is.
func (r *reader) findTitle() {
	first := slices.IndexFunc(r.Blocks, func(b outline.Block) bool { return !structure.IsBanner(b.Text) })
	if r.Title == "" && r.IsMarked() && first >= 0 && outline.MayBeTitle(r.Blocks[first]) {
		r.Title, r.Blocks = r.Blocks[first].Text, r.Blocks[first+1:]
	}
}
