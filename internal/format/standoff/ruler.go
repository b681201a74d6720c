package standoff

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"keymill/internal/doc"
	"keymill/internal/format/textfile"
)

// Ruler maps the offsets of labels to the bytes of a text.
type Ruler struct {
	text string
	// bytes holds the position in text of each offset, up to the text's end.
	bytes []int32
}

// counting is a way to count a text. Tools differ, and a file may have gained
// or lost a byte order mark or carriage returns since it was labelled.
type counting struct {
	width func(rune) int
	// otherBOM and otherNewline count as if the text had gained or lost those.
	otherBOM, otherNewline bool
}

// Fit returns the ruler under which the most entities fit the text. Where
// several are as good, it is the one that counts every code point, as brat does.
func Fit(text string, entities []Entity) Ruler {
	// Without surface text there is little evidence. Only the likely ways are
	// tried then, and one must fit every span.
	checked := slices.ContainsFunc(entities, func(e Entity) bool { return e.Surface != "" })
	best := newRuler(text, counting{width: codePoints})
	fewest := best.misfits(entities)
	if fewest == 0 {
		return best
	}
	for _, c := range otherCountings(text, checked) {
		r := newRuler(text, c)
		if n := r.misfits(entities); n == 0 {
			return r
		} else if n < fewest && checked {
			best, fewest = r, n
		}
	}
	return best
}

func codePoints(rune) int { return 1 }

// otherCountings lists the ways that would count a text differently, the likeliest first. With unlikely, it lists all.
func otherCountings(text string, unlikely bool) []counting {
	all := []counting{{width: codePoints}}
	if utf8.RuneCountInString(text) < len(text) {
		if all = append(all, counting{width: utf16.RuneLen}); unlikely {
			all = append(all, counting{width: utf8.RuneLen})
		}
	}
	if strings.Contains(text, "\r\n") || unlikely && strings.Contains(text, "\n") {
		for _, c := range all {
			all = append(all, counting{c.width, false, true})
		}
	}
	if strings.HasPrefix(text, textfile.BOM) || unlikely {
		for _, c := range all {
			all = append(all, counting{c.width, true, c.otherNewline})
		}
	}
	return all[1:]
}

// Misfits counts the entities that do not fit a text.
func (l Labels) Misfits(text string) int {
	if len(l.Entities) == 0 {
		return 0
	}
	return Fit(text, l.Entities).misfits(l.Entities)
}

func newRuler(text string, c counting) Ruler {
	r := Ruler{text: text, bytes: make([]int32, 0, len(text)+1)}
	hasBOM := strings.HasPrefix(text, textfile.BOM)
	if c.otherBOM && !hasBOM {
		r.bytes = append(r.bytes, 0)
	}
	for i, char := range text {
		n := c.width(char)
		switch {
		case i == 0 && hasBOM && c.otherBOM:
			n = 0
		case char == '\n' && c.otherNewline && strings.HasSuffix(text[:i], "\r"):
			n = 0
		case char == '\n' && c.otherNewline:
			n = 2
		}
		for range n {
			r.bytes = append(r.bytes, int32(i))
		}
	}
	r.bytes = append(r.bytes, int32(len(text)))
	return r
}

// misfits counts the entities that cannot be located, and those with no surface
// text whose edges are not those of words.
func (r Ruler) misfits(entities []Entity) int {
	n := 0
	for _, e := range entities {
		if span, err := r.span(e); err != nil || e.Surface == "" && !r.isWholeWords(span) {
			n++
		}
	}
	return n
}

func (r Ruler) isWholeWords(span doc.Span) bool {
	insideWord := func(at int) bool {
		before, _ := utf8.DecodeLastRuneInString(r.text[:at])
		after, _ := utf8.DecodeRuneInString(r.text[at:])
		return unicode.In(before, unicode.Letter, unicode.Digit) && unicode.In(after, unicode.Letter, unicode.Digit)
	}
	return span.Start < span.End && r.trim(span) == span && !insideWord(span.Start) && !insideWord(span.End)
}

// Locate returns an entity's bytes, without the white space at its edges. It
// fails if they differ from the surface text in more than white space.
func (r Ruler) Locate(e Entity) (doc.Span, error) {
	span, err := r.span(e)
	if err != nil {
		return span, err
	}
	if span = r.trim(span); span.Start >= span.End {
		start, end := e.Bounds()
		return span, fmt.Errorf("the text at %d-%d is blank", start, end)
	}
	return span, nil
}

func (r Ruler) span(e Entity) (doc.Span, error) {
	base, _ := slices.BinarySearch(r.bytes, int32(e.Base))
	bytes, length := r.bytes[min(base, len(r.bytes)-1):], 0
	if len(e.Fragments) == 0 {
		return doc.Span{}, errors.New("it has no offsets")
	}
	for _, f := range e.Fragments {
		if f[0] < 0 || f[1] < f[0] {
			return doc.Span{}, fmt.Errorf("it runs from %d to %d", f[0], f[1])
		} else if f[1] >= len(bytes) {
			return doc.Span{}, fmt.Errorf("it ends at %d, and the text at %d", f[1], len(bytes)-1)
		}
		length += f[1] - f[0]
	}
	start, end := e.Bounds()
	span := doc.Span{Start: int(bytes[start]), End: int(bytes[end])}
	// The length is compared first so that wild offsets cost no time.
	if e.Surface != "" && (length > 4*len(e.Surface)+200 || !r.spells(e, bytes, span)) {
		return doc.Span{}, fmt.Errorf("it says %.60q, but the text at %d-%d is %.60q", e.Surface, start, end, r.text[span.Start:span.End])
	}
	return span, nil
}

// spells reports whether the surface text is that of the fragments, or of the
// whole span, gaps included, as some BioC corpora give it.
func (r Ruler) spells(e Entity, bytes []int32, whole doc.Span) bool {
	text := r.text[whole.Start:whole.End]
	if text == e.Surface {
		return true
	}
	var found strings.Builder
	for _, f := range e.Fragments {
		found.WriteString(r.text[bytes[f[0]]:bytes[f[1]]])
	}
	return squeeze(found.String()) == squeeze(e.Surface)
}

func (r Ruler) trim(span doc.Span) doc.Span {
	text := strings.TrimLeftFunc(r.text[span.Start:span.End], IsBlank)
	span.Start = span.End - len(text)
	span.End = span.Start + len(strings.TrimRightFunc(text, IsBlank))
	return span
}

// squeeze drops what editors and annotation tools change freely.
func squeeze(s string) string {
	return norm.NFC.String(strings.Join(strings.FieldsFunc(s, IsBlank), ""))
}

// IsBlank reports whether r is white space, a control character or a byte order mark.
func IsBlank(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\uFEFF' }
