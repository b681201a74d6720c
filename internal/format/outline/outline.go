// Package outline makes a document of a paper that comes as a flat run of
// headings and paragraphs, as LaTeX, HTML and DOCX do.
//
// As with publishers' XML, the text is the title, the abstract, the body and
// the titles of the references. The authors' keywords stay out of it.
package outline

import (
	"regexp"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/structure"
)

// Block is a heading or a paragraph.
type Block struct {
	Text string
	// Level is 1 for the highest heading, and 0 for a paragraph.
	Level int
	// Kind is the part of the paper that the markup puts a paragraph in. If it
	// is Body, the headings decide.
	Kind doc.SectionKind
}

// Paper is all that a reader has found.
type Paper struct {
	Title string
	// Abstract and Keywords come from metadata, and serve if the blocks have none.
	Abstract string
	Keywords []string
	Blocks   []Block
}

// Add appends a block on one line, unless it is blank.
func (p *Paper) Add(b Block) {
	if b.Text = doc.OneLine(b.Text); b.Text != "" {
		p.Blocks = append(p.Blocks, b)
	}
}

// IsProse reports whether s is a paragraph, and not a table's cell or a line of names.
func IsProse(s string) bool {
	const long = 600 // whatever the script
	return strings.Count(s, " ") >= 12 && structure.IsProse(s) || len(s) > long && !strings.Contains(s, ", ")
}

var citationNumbers = regexp.MustCompile(`^\[?\d{1,3}(\s*[,–-]\s*\d{1,3})*[,\]]?$`)
var wordEnd = regexp.MustCompile(`(\p{Ll}{4}|[.,;:)])$`)

// Superscript returns a raised text as it is to follow what is before it. A
// citation's number is set apart from its word, and the 2 of m² is not.
func Superscript(before, raised string) string {
	if citationNumbers.MatchString(raised) && wordEnd.MatchString(before[max(0, len(before)-16):]) {
		return " [" + strings.Trim(raised, "[],") + "]"
	}
	return raised
}

// Formula returns the text to write for a formula. Symbols that read as part of a word,
// such as the k of k-means, are kept. Any others become "…", which keeps the words
// on either side from running together into a phrase.
func Formula(symbols string) string {
	symbols = strings.Join(strings.Fields(symbols), "")
	if wordLike.MatchString(symbols) {
		return symbols
	}
	return "…"
}

var wordLike = regexp.MustCompile(`^(\pL|[\p{Lu}\pN]{1,8})$`)

// MayBeTitle is false for a block that is long, or a heading such as "Abstract".
func MayBeTitle(b Block) bool {
	return b.Kind == doc.Body && len(b.Text) <= 400 && !structure.IsHeading(b.Text)
}

// IsMarked reports whether the markup has shown any heading or part.
func (p *Paper) IsMarked() bool {
	return slices.ContainsFunc(p.Blocks, func(b Block) bool { return b.Level > 0 || b.Kind != doc.Body })
}

// Document lays the paper out.
func (p *Paper) Document() (*doc.Document, error) {
	if !p.IsMarked() {
		return p.unmarked()
	}
	blocks := classify(p.Blocks)
	w := writer{doc: &doc.Document{Title: doc.OneLine(p.Title)}}
	w.write(Block{Text: w.doc.Title, Kind: doc.Title})
	if !slices.ContainsFunc(blocks, func(b Block) bool { return b.Kind == doc.Abstract && b.Level == 0 }) {
		w.write(Block{Text: doc.OneLine(p.Abstract), Kind: doc.Abstract})
	}
	for _, b := range blocks {
		switch {
		case b.Kind == doc.KeywordBlock && b.Level == 0:
			w.doc.Keywords = append(w.doc.Keywords, structure.SplitKeywords(keywordsLabel.ReplaceAllString(b.Text, ""))...)
		case b.Kind == doc.References && b.Level == 0:
			title := structure.ReferenceTitle(b.Text)
			w.write(Block{Text: b.Text[title.Start:title.End], Kind: doc.References})
		case b.Kind == doc.References && b.Level == titleKnown:
			w.write(Block{Text: b.Text, Kind: doc.References})
		case b.Kind != doc.KeywordBlock && b.Kind != doc.References:
			w.write(b)
		}
	}
	if w.doc.Text = w.text.String(); w.doc.Keywords == nil {
		w.doc.Keywords = p.Keywords
	}
	structure.Finish(w.doc)
	return w.doc, nil
}

// titleKnown is the Level of a reference whose Text is its title alone.
const titleKnown = -1

// ReferenceTitle returns the block for a reference whose title is marked.
func ReferenceTitle(title string) Block {
	return Block{Text: title, Level: titleKnown, Kind: doc.References}
}

// unmarked reads a paper whose markup shows no parts as if it were plain text.
func (p *Paper) unmarked() (*doc.Document, error) {
	paragraphs := make([]string, len(p.Blocks))
	for i, b := range p.Blocks {
		paragraphs[i] = b.Text
	}
	text, abstract := strings.Join(paragraphs, "\n\n"), doc.OneLine(p.Abstract)
	if strings.Contains(text, abstract) {
		abstract = ""
	}
	return structure.FromParts(p.Title, abstract, text, p.Keywords)
}

var (
	keywordsLabel = regexp.MustCompile(`(?i)^(additional )?(key ?words?|index terms)( and phrases)?\s*[:.—–-]*\s*`)
	keywordsLine  = regexp.MustCompile(`(?i)^(additional )?(key ?words?|index terms)( and phrases)?\s*[:.—–]`)
	abstractLabel = regexp.MustCompile(`(?i)^abstract\s*[:.—–]\s*`)
)

// classify gives every block its kind. A heading's Level becomes 1 if it opens
// a section, and 2 if it lies within one.
func classify(blocks []Block) []Block {
	blocks = slices.Clone(blocks)
	hasAbstract := slices.ContainsFunc(blocks, func(b Block) bool {
		return b.Kind == doc.Abstract || abstractLabel.MatchString(b.Text) || isHeading(b) && structure.Classify(b.Text) == doc.Abstract
	})
	// level is that of the heading which opened the section, or 0 if none did.
	kind, level, pastOpening := doc.Front, 0, false
	for i := range blocks {
		b := &blocks[i]
		switch heading := structure.Classify(b.Text[:min(len(b.Text), 200)]); {
		case b.Kind != doc.Body:
			if b.Level > 0 {
				b.Level = 2
			}
			if b.Kind == doc.Abstract && keywordsLine.MatchString(b.Text) {
				b.Kind = doc.KeywordBlock
			} else if b.Kind == doc.Abstract {
				b.Text = abstractLabel.ReplaceAllString(b.Text, "")
			}
			if b.Kind != doc.Front && (level == 0 || kind == doc.Abstract) {
				kind, level = doc.Body, 0
			}
			continue
		case keywordsLine.MatchString(b.Text) && keywordsLabel.ReplaceAllString(b.Text, "") != "" && !pastOpening:
			if b.Kind, b.Level = doc.KeywordBlock, 0; kind == doc.Abstract {
				kind, level = doc.Body, 0
			}
			continue
		case isHeading(*b) && (level == 0 || b.Level > 0 && b.Level <= level || heading == doc.KeywordBlock || heading == doc.References):
			if kind, level, b.Level = heading, b.Level, 1; pastOpening && (kind == doc.Abstract || kind == doc.Introduction) {
				kind = doc.Body
			}
			if kind == doc.KeywordBlock || kind == doc.Front {
				level = 0
			}
			pastOpening = pastOpening || kind == doc.Introduction
		case b.Level > 0:
			b.Level = 2
		case kind == doc.Front && abstractLabel.MatchString(b.Text):
			kind, b.Text = doc.Abstract, abstractLabel.ReplaceAllString(b.Text, "")
		case kind == doc.Front && !hasAbstract && IsProse(b.Text):
			kind = doc.Body
		case kind == doc.KeywordBlock && blocks[i-1].Level == 0 && (len(b.Text) > 60 || len(blocks[i-1].Text) > 60):
			kind = doc.Body // keywords are one paragraph, or a list of short ones
		}
		b.Kind = kind
	}
	return blocks
}

// isHeading also takes a paragraph such as "References" that has no heading's style.
func isHeading(b Block) bool { return b.Level > 0 || b.Level == 0 && structure.IsHeading(b.Text) }

type writer struct {
	doc  *doc.Document
	text strings.Builder
}

func (w *writer) write(b Block) {
	if b.Text == "" {
		return
	}
	if w.text.Len() > 0 {
		w.text.WriteByte('\n')
	}
	span := doc.Span{Start: w.text.Len(), End: w.text.Len() + len(b.Text)}
	w.text.WriteString(b.Text + "\n")
	sections := w.doc.Sections
	switch last := len(sections) - 1; {
	case b.Level == 1:
		w.doc.Sections = append(sections, doc.Section{Span: span, Kind: b.Kind, Heading: b.Text})
	case last < 0 || sections[last].Kind != b.Kind:
		w.doc.Sections = append(sections, doc.Section{Span: span, Kind: b.Kind})
	default:
		sections[last].End = span.End
	}
}
