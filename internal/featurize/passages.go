package featurize

import (
	"strings"

	"keymill/internal/doc"
)

// Passage is an unbroken run of a sentence's tokens.
type Passage struct {
	Tokens doc.Sentence
	// Sentence is the whole sentence, to which a token's Head refers.
	Sentence doc.Sentence
	Kind     doc.SectionKind
	// Section is the section's position in the document.
	Section int
	Heading bool
}

// Passages returns the text that ranked recipes read. It leaves out clutter,
// and the paper's own keyword block, which would give the answer away.
func Passages(d *doc.Document) []Passage {
	passages := make([]Passage, 0, len(d.Sentences))
	section, clutter := 0, d.Clutter
	for _, s := range d.Sentences {
		for section < len(d.Sections) && d.Sections[section].End <= s[0].Start {
			section++
		}
		p, headingEnd := Passage{Sentence: s, Section: section}, 0
		if section < len(d.Sections) && d.Sections[section].Start <= s[0].Start {
			p.Kind, headingEnd = d.Sections[section].Kind, endOfHeading(d.Text, d.Sections[section])
		}
		if p.Kind == doc.KeywordBlock {
			continue
		}
		start := 0
		emit := func(end int) {
			if start < end {
				p.Tokens, p.Heading = s[start:end], s[start].Start < headingEnd
				passages = append(passages, p)
			}
		}
		for i := range s {
			for len(clutter) > 0 && clutter[0].End <= s[i].Start {
				clutter = clutter[1:]
			}
			if len(clutter) > 0 && clutter[0].Start < s[i].End {
				emit(i)
				start = i + 1
			} else if s[i].Start < headingEnd && (i+1 == len(s) || s[i+1].Start >= headingEnd) {
				emit(i + 1)
				start = i + 1
			}
		}
		emit(len(s))
	}
	return passages
}

// endOfHeading returns 0 if the section does not open with its heading.
func endOfHeading(text string, s doc.Section) int {
	const numbering = 16 // bytes, as in "## 10.2.1. "
	at := strings.Index(text[s.Start:min(s.End, s.Start+numbering+len(s.Heading))], s.Heading)
	if at < 0 || s.Heading == "" {
		return 0
	}
	return s.Start + at + len(s.Heading)
}
