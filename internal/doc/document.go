// Package doc defines the values that pass between stages: an unparsed item, a
// document with its annotation layers, and the record extracted from it.
package doc

import "fmt"

// Span is a half-open range of bytes in a Document's Text. Only a Record
// counts code points.
type Span struct {
	Start, End int
}

// Document is one paper: its text, its structure, the annotation layers that
// have been filled in, and whatever gold labels came with it.
type Document struct {
	ID, Source string
	Title      string
	// These are as in Record.
	DOI, PMCID, PMID, ArXiv, Accession string
	PMIDVersion                        int
	// Year is the year of publication, or 0 if it is unknown.
	Year int
	// Fields holds the values of the input's fields that the user asked to keep.
	Fields map[string]string

	// Text is valid UTF-8, and nothing changes it once the document is parsed.
	Text string

	// Sections are in order and do not overlap. No sentence crosses their edges.
	Sections []Section
	// Clutter is text that ranked recipes pass over: citations, author lines,
	// and all of a reference but its title. In order, without overlaps.
	Clutter []Span

	Sentences []Sentence
	// Layers names the layers that every token has.
	Layers Layers

	// Annotated is set if the document came with labels, even if only an empty .ann file.
	Annotated bool
	Mentions  []GoldMention
	Relations []GoldRelation
	// Unknown is text whose labels nobody knows: besides those of Mentions, it may
	// hold any mention or none. In order, without overlaps.
	Unknown []Span
	// UnknownTypes are the types of mention that the labels do not cover.
	UnknownTypes []string
	// LeftOut names the labels that could not be used, such as a span that
	// differs from its surface text.
	LeftOut []LabelError

	// Keywords are the authors' own. They may become Keys, but no model sees them.
	Keywords []string
	// Keys are the gold keyphrases that a ranked recipe trains on.
	Keys []Key

	// Warnings describe input that was read but not used, such as the labels
	// in LeftOut. Each names its file and line.
	Warnings []string
}

// SectionKind is the role of a part of a paper.
type SectionKind uint8

// The kinds of section. Text outside every section counts as Body.
const (
	Body SectionKind = iota
	Title
	Front // authors, affiliations, classification codes
	Abstract
	KeywordBlock // the paper's own "Keywords" block
	Introduction
	Conclusion
	Back // acknowledgements, funding, declarations
	References
)

// Section is a stretch of text under one heading. Its span includes the heading.
type Section struct {
	Span
	Kind    SectionKind
	Heading string
}

// GoldMention is a labelled span. A discontinuous one runs from the start of
// its first fragment to the end of its last.
type GoldMention struct {
	Span
	Type string
	// Concept is the label's ID as its file writes it, such as "D003920" or "D001943|D010051".
	Concept string
}

// GoldRelation joins two gold mentions, given by their index in Mentions.
type GoldRelation struct {
	Type      string
	From, To  int
	Symmetric bool
	// Implied marks the later pairs of a "*" line with more than two members.
	Implied bool
}

// Key is one gold keyphrase with its accepted variants.
type Key struct {
	Variants []string
	// Stemmed is set when the variants are Porter stems already.
	Stemmed bool
}

// MaxTextBytes is the most text that a document may hold, in any format.
const MaxTextBytes = 32 << 20

// CheckTextSize refuses a text of more than MaxTextBytes.
func CheckTextSize(bytes int) error {
	if bytes > MaxTextBytes {
		return fmt.Errorf("the text is longer than the limit of %d MiB", MaxTextBytes>>20)
	}
	return nil
}
