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

// textFilter tells the paper's own text from captions, tables, the lettering of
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
	s := textFilter{bodySize: bodySize, firstPage: blocks[0][0].page}
	s.bodyWidth = commonest(blocks, func(b block) (float64, int) { return float64(int(b.width()/10) * 10), len(b) - 1 })
	var kept []block
	for i, b := range blocks {
		if !s.inReferences && s.inBody && 2*b[0].page >= blocks[len(blocks)-1][0].page && opensReferences(blocks[i:]) {
			kept = append(kept, block{{text: "References", size: bodySize}})
			s.inReferences, s.afterHeading = true, true
		}
		endsColumn := i+1 == len(blocks) || blocks[i+1][0].page > b[0].page || blocks[i+1][0].baseline < b[0].baseline
		if b[0].opensRaised && endsColumn && !s.inReferences { // a footnote
			continue
		}
		if s.keeps(b) || i+1 < len(blocks) && s.isSubheading(b, blocks[i+1]) {
			kept = append(kept, withoutCopyright(b))
		}
	}
	return kept
}

func (s *textFilter) keeps(b block) bool {
	text, size := b.text(), b[0].size
	small := smaller(size, s.bodySize)
	switch {
	case s.isCaption(b, small):
		return false
	case structure.OpensKeywords(text) && !structure.IsHeading(text):
		return true
	case b[0].page == s.firstPage && (small || len(b) < 3) && !s.inReferences && publisherNote.MatchString(text[:min(len(text), 300)]):
		return false
	case b[0].page == s.firstPage && len(text) < 400 && structure.HasMailAddress(text): // an author's note
		return false
	case isHeading(b, s.bodySize) && (!small || structure.Classify(text) != doc.Body || headingNumber.MatchString(text) || b[0].bold && sameSize(size, s.smallText)):
		kind := structure.Classify(text)
		s.afterHeading, s.inReferences = true, kind == doc.References
		s.inBody = s.inBody || kind == doc.Introduction
		return true
	case s.inReferences && (sameSize(size, s.smallText) || s.afterHeading && (year.MatchString(text) || listLabel.MatchString(text))):
		s.afterHeading, s.smallText = false, size
		return true
	case !s.inBody && small && (b[0].page == s.firstPage || b[0].page == s.firstPage+1 && len(b) > 3 && structure.IsProse(text)):
		inSidebar := b.width() < 0.4*s.bodyWidth && !s.afterHeading
		if s.afterHeading {
			s.afterHeading, s.smallText = false, size
		}
		return !inSidebar
	case !isText(b, text) && (s.inBody || countLetters(text) == 0):
		return false
	case !small:
		s.inBody = s.inBody || len(b) > 2 && sameSize(size, s.bodySize) && structure.IsProse(text)
		s.afterHeading, s.smallText = false, 0
		return true
	case s.afterHeading && (len(b) > 1 || endsSentence(text)):
		s.afterHeading, s.smallText = false, size
	}
	return sameSize(size, s.smallText)
}

// isSubheading recognises, by the paragraph just below it, a heading whose type
// differs from the body's in neither size nor weight.
func (s *textFilter) isSubheading(b, below block) bool {
	l, next := b[0], below[0]
	return s.legend == nil && len(b) == 1 && len(below) > 1 && l.page == next.page && !startsLower(l.text) && 10*countLetters(l.text) > 7*len(l.text) &&
		l.size > 0.9*s.bodySize && sameSize(next.size, s.bodySize) && math.Abs(next.left-l.left) < 2*l.size && math.Abs(next.baseline-l.baseline) < 3*l.size
}

// isCaption also accepts the further paragraphs of a legend in small type.
func (s *textFilter) isCaption(b block, small bool) bool {
	above := s.legend
	s.legend = nil
	goesOn := above != nil && small && b[0].page == above.page && b[0].size <= above.size &&
		b[0].baseline > above.baseline && b[0].baseline-above.baseline < 2*above.size
	if goesOn || caption.MatchString(b[0].text) {
		s.legend = &b[len(b)-1]
	}
	return s.legend != nil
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
