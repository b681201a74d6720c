package doc

import (
	"iter"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

// MaxPartBytes is the most text that is annotated at once. It is that of a book
// of 200 pages. Annotation takes up to 300 times the memory of its text.
const MaxPartBytes = 512 << 10

// Parts yields d itself if its text has at most MaxPartBytes, and otherwise
// shorter documents that hold it in order. With each comes the number of code
// points before it. Parts keep their gold mentions, and no gold relations.
func (d *Document) Parts() iter.Seq2[int, *Document] {
	return func(yield func(int, *Document) bool) {
		if len(d.Text) <= MaxPartBytes {
			yield(0, d)
			return
		}
		for start, before := 0, 0; start < len(d.Text); {
			part := d.slice(Span{start, d.partEnd(start)})
			if !yield(before, part) {
				return
			}
			start, before = start+len(part.Text), before+utf8.RuneCountInString(part.Text)
		}
	}
}

// partEnd ends a part at the strongest break in its second half.
func (d *Document) partEnd(start int) int {
	half, end := start+MaxPartBytes/2, start+MaxPartBytes
	if end >= len(d.Text) {
		return len(d.Text)
	}
	if d.Layers.Has(Tokens) {
		if i := d.sentenceFrom(half); i < len(d.Sentences) {
			return d.Sentences[i][0].Start
		}
		return len(d.Text)
	}
	for !utf8.RuneStart(d.Text[end]) {
		end--
	}
	for _, mark := range []string{"\n\n", "\n\r\n", ".\n", ".\r\n", ". ", "\n", " "} {
		if i := strings.LastIndex(d.Text[half:end], mark); i >= 0 {
			end = half + i + len(mark)
			break
		}
	}
	for _, m := range d.Mentions {
		if half < m.Start && m.Start < end && end < m.End {
			end = m.Start
		}
	}
	return end
}

// sentenceFrom returns the index of the first sentence that starts at or after offset.
func (d *Document) sentenceFrom(offset int) int {
	return sort.Search(len(d.Sentences), func(i int) bool { return d.Sentences[i][0].Start >= offset })
}

// slice returns the document of the text in span, with offsets that count from its start.
func (d *Document) slice(span Span) *Document {
	inside := func(s Span) Span {
		return Span{max(s.Start, span.Start) - span.Start, min(s.End, span.End) - span.Start}
	}
	part := *d
	part.Text = d.Text[span.Start:span.End]
	part.Sections, part.Clutter, part.Sentences, part.Mentions, part.Relations = nil, nil, nil, nil, nil
	for _, s := range overlapping(d.Sections, span, func(s Section) Span { return s.Span }) {
		if s.Start < span.Start {
			s.Heading = ""
		}
		s.Span = inside(s.Span)
		part.Sections = append(part.Sections, s)
	}
	for _, s := range overlapping(d.Clutter, span, func(s Span) Span { return s }) {
		part.Clutter = append(part.Clutter, inside(s))
	}
	for _, s := range d.Sentences[d.sentenceFrom(span.Start):d.sentenceFrom(span.End)] {
		s = slices.Clone(s)
		for i := range s {
			s[i].Span = inside(s[i].Span)
		}
		part.Sentences = append(part.Sentences, s)
	}
	for _, m := range d.Mentions {
		if span.Start <= m.Start && m.Start < span.End {
			m.Span = inside(m.Span)
			part.Mentions = append(part.Mentions, m)
		}
	}
	return &part
}

// overlapping returns the elements of an ordered list that overlap span.
func overlapping[T any](list []T, span Span, spanOf func(T) Span) []T {
	first := sort.Search(len(list), func(i int) bool { return spanOf(list[i]).End > span.Start })
	limit := sort.Search(len(list), func(i int) bool { return spanOf(list[i]).Start >= span.End })
	return list[first:limit]
}
