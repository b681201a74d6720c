package layout

import (
	"math"
	"regexp"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/structure"
)

var (
	// "Figure 3." or "Table 2 Results", but not "Figure 3 shows".
	caption       = regexp.MustCompile(`^(?i:fig\.?|figure|table|scheme|algorithm) ?(S?\d+|[IVX]+)( ?[.:|—–]( |$)| \p{Lu}| [a-z] \p{Lu}|$)`)
	publisherNote = regexp.MustCompile(`(?i)^(\W*(©|copyright|received|accepted|published|citation:|editor:|academic editor|correspond|e-?mail|communicated by|permission to make|doi\b|https?:)|.{0,200}(creative commons|open.access article|corresponding author|all rights reserved))`)
	year          = regexp.MustCompile(`\b(19|20)\d\d\b`)
	// copyrightTail is the notice that some publishers set at the end of the abstract.
	copyrightTail = regexp.MustCompile(`^(©|Ó|Crown Copyright|Copyright) ?.? ?\d{4}`)
)

// textFilter separates the paper's own text from captions, tables, the lettering of
// figures, formulas, footnotes and the publisher's notices. Most of those are
// in smaller type than the body, but so are abstracts and references: small
// type counts as text when a heading leads into it.
type textFilter struct {
	bodySize  float64
	bodyWidth float64
	firstPage int

	inBody       bool    // the first paragraph in the body's type has been seen
	afterHeading bool    // the last block kept was a heading
	smallText    float64 // the size of the small type that is text at present
	inReferences bool
	legend       *line // the last line of a caption that may go on
}

func keepText(blocks []block, bodySize float64) []block {
	if len(blocks) == 0 {
		return nil
	}
	f := textFilter{bodySize: bodySize, firstPage: blocks[0][0].page}
	f.bodyWidth = commonest(blocks, func(b block) (float64, int) { return float64(int(b.width()/10) * 10), len(b) - 1 })
	var kept []block
	for i, b := range blocks {
		if !f.inReferences && f.inBody && 2*b[0].page >= blocks[len(blocks)-1][0].page && opensReferences(blocks[i:]) {
			kept = append(kept, block{{text: "References", size: bodySize}})
			f.inReferences, f.afterHeading = true, true
		}
		endsColumn := i+1 == len(blocks) || blocks[i+1][0].page > b[0].page || blocks[i+1][0].baseline < b[0].baseline
		if b[0].opensRaised && endsColumn && !f.inReferences { // a footnote
			continue
		}
		if f.keeps(b) || i+1 < len(blocks) && f.isSubheading(b, blocks[i+1]) {
			kept = append(kept, withoutCopyright(b))
		}
	}
	return kept
}

func (f *textFilter) keeps(b block) bool {
	text, size := b.text(), b[0].size
	small := smaller(size, f.bodySize)
	switch {
	case f.isCaption(b, small):
		return false
	case structure.OpensKeywords(text) && !structure.IsHeading(text):
		return true
	case b[0].page == f.firstPage && (small || len(b) < 3) && !f.inReferences && publisherNote.MatchString(text[:min(len(text), 300)]):
		return false
	case b[0].page == f.firstPage && len(text) < 400 && structure.HasMailAddress(text): // an author's note
		return false
	case isHeading(b, f.bodySize) && (!small || structure.Classify(text) != doc.Body || headingNumber.MatchString(text) || b[0].bold && sameSize(size, f.smallText)):
		kind := structure.Classify(text)
		f.afterHeading, f.inReferences = true, kind == doc.References
		f.inBody = f.inBody || kind == doc.Introduction
		return true
	case f.inReferences && (sameSize(size, f.smallText) || f.afterHeading && (year.MatchString(text) || listLabel.MatchString(text))):
		f.afterHeading, f.smallText = false, size
		return true
	case !f.inBody && small && (b[0].page == f.firstPage || b[0].page == f.firstPage+1 && len(b) > 3 && structure.IsProse(text)):
		inSidebar := b.width() < 0.4*f.bodyWidth && !f.afterHeading
		if f.afterHeading {
			f.afterHeading, f.smallText = false, size
		}
		return !inSidebar
	case !isText(b, text) && (f.inBody || countLetters(text) == 0):
		return false
	case !small:
		f.inBody = f.inBody || len(b) > 2 && sameSize(size, f.bodySize) && structure.IsProse(text)
		f.afterHeading, f.smallText = false, 0
		return true
	case f.afterHeading && (len(b) > 1 || endsSentence(text)):
		f.afterHeading, f.smallText = false, size
	}
	return sameSize(size, f.smallText)
}

// isSubheading recognises, by the paragraph just below it, a heading whose type
// differs from the body's in neither size nor weight.
func (f *textFilter) isSubheading(b, below block) bool {
	l, next := b[0], below[0]
	return f.legend == nil && len(b) == 1 && len(below) > 1 && l.page == next.page && !startsLower(l.text) && 10*countLetters(l.text) > 7*len(l.text) &&
		l.size > 0.9*f.bodySize && sameSize(next.size, f.bodySize) && math.Abs(next.left-l.left) < 2*l.size && math.Abs(next.baseline-l.baseline) < 3*l.size
}

// isCaption also accepts the further paragraphs of a legend in small type.
func (f *textFilter) isCaption(b block, small bool) bool {
	above := f.legend
	f.legend = nil
	goesOn := above != nil && small && b[0].page == above.page && b[0].size <= above.size &&
		b[0].baseline > above.baseline && b[0].baseline-above.baseline < 2*above.size
	if goesOn || caption.MatchString(b[0].text) {
		f.legend = &b[len(b)-1]
	}
	return f.legend != nil
}

// isText refuses formulas, rows of numbers, and stray labels.
func isText(b block, text string) bool {
	words, inWords := 0, 0
	for word := range strings.FieldsSeq(text) {
		if letters := countLetters(word); letters > 1 {
			words, inWords = words+1, inWords+letters
		}
	}
	if 5*inWords < 2*len([]rune(text)) {
		return false
	}
	return words >= 4 || endsSentence(text) || inWords > 25 || len(b) == 1 && strings.HasSuffix(text, ":")
}

// opensReferences recognises a numbered list of references that has no heading.
func opensReferences(blocks []block) bool {
	first := blocks[0][0].text
	if len(blocks) < 4 || !strings.HasPrefix(first, "[1]") && !strings.HasPrefix(first, "1. ") {
		return false
	}
	labelled, dated := 0, 0
	for _, b := range blocks[:min(len(blocks), 8)] {
		if listLabel.MatchString(b[0].text) {
			labelled++
		}
		if year.MatchString(b.text()) {
			dated++
		}
	}
	return labelled >= 4 && dated >= 3
}

func withoutCopyright(b block) block {
	for i := max(1, len(b)-3); i < len(b); i++ {
		if copyrightTail.MatchString(b[i].text) {
			return b[:i]
		}
	}
	return b
}
