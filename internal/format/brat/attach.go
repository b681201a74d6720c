package brat

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"keymill/internal/doc"
	"keymill/internal/format/textfile"
)

// maxGroup bounds the members of a "*" line, whose pairs grow as its square.
const maxGroup = 1000

// Attach gives d the file's mentions and relations. A span that differs from
// its surface text in more than white space is left out, with its relations,
// and named in d.Warnings. A "*" line yields every pair of its members.
func (f *File) Attach(d *doc.Document) {
	d.Annotated = true
	count := f.counting(d)
	index := map[string]int{}
	for _, e := range f.Entities {
		span, err := count.locate(e)
		if err != nil {
			d.Warnings = append(d.Warnings, fmt.Sprintf("%s:%d: %s is left out: %v", f.Name, e.Line, e.ID, err))
			continue
		}
		index[e.ID] = len(d.Mentions)
		d.Mentions = append(d.Mentions, doc.GoldMention{Span: span, Type: e.Type})
	}
	for _, rel := range f.Relations {
		if len(rel.Members) > maxGroup {
			d.Warnings = append(d.Warnings, fmt.Sprintf("%s:%d: the line is left out: it has more than %d members", f.Name, rel.Line, maxGroup))
			continue
		}
		for i, first := range rel.Members {
			for j, second := range rel.Members[i+1:] {
				from, okFrom := index[first]
				to, okTo := index[second]
				if okFrom && okTo && from != to {
					d.Relations = append(d.Relations, doc.GoldRelation{Type: rel.Type, From: from, To: to, Symmetric: rel.Symmetric, Implied: i+j > 0})
				}
			}
		}
	}
}

// counting returns the way of counting under which the spans fit the text. That
// is brat's, every code point of the file, unless the text has gained a byte
// order mark or CRLF line ends since it was annotated.
func (f *File) counting(d *doc.Document) counting {
	best := newCounting(d.Text, false, false)
	fewest := f.misfits(best)
	for _, skip := range []struct{ bom, cr bool }{{true, false}, {false, true}, {true, true}} {
		if fewest == 0 {
			break
		}
		c := newCounting(d.Text, skip.bom, skip.cr)
		if n := f.misfits(c); n < fewest {
			best, fewest = c, n
		}
	}
	return best
}

func (f *File) misfits(c counting) int {
	n := 0
	for _, e := range f.Entities {
		if _, err := c.locate(e); err != nil {
			n++
		}
	}
	return n
}

// counting maps an .ann file's offsets to the bytes of a text.
type counting struct {
	text  string
	bytes []int32
}

func newCounting(text string, skipBOM, skipCR bool) counting {
	c := counting{text: text, bytes: make([]int32, 0, len(text)+1)}
	for i, r := range text {
		isBOM := i == 0 && strings.HasPrefix(text, textfile.BOM)
		endsCRLF := r == '\n' && i > 0 && text[i-1] == '\r'
		if skipBOM && isBOM || skipCR && endsCRLF {
			continue
		}
		c.bytes = append(c.bytes, int32(i))
	}
	c.bytes = append(c.bytes, int32(len(text)))
	return c
}

// locate returns an entity's span without the white space at its edges.
func (c counting) locate(e Entity) (doc.Span, error) {
	if e.End >= len(c.bytes) {
		return doc.Span{}, fmt.Errorf("it ends at %d, and the text at %d", e.End, len(c.bytes)-1)
	}
	span := doc.Span{Start: int(c.bytes[e.Start]), End: int(c.bytes[e.End])}
	whole := c.text[span.Start:span.End]
	// The length is compared first so that wild offsets cost no time.
	if e.length() > 4*utf8.RuneCountInString(e.Surface)+200 || !c.matches(e) {
		return doc.Span{}, fmt.Errorf("it says %.60q, but the text at %d-%d is %.60q", e.Surface, e.Start, e.End, whole)
	}
	span.Start += len(whole) - len(strings.TrimLeftFunc(whole, isBlank))
	span.End -= len(whole) - len(strings.TrimRightFunc(whole, isBlank))
	if span.Start >= span.End {
		return doc.Span{}, fmt.Errorf("the text at %d-%d is blank", e.Start, e.End)
	}
	return span, nil
}

func (e Entity) length() int {
	n := 0
	for _, f := range e.Fragments {
		n += f[1] - f[0]
	}
	return n
}

func (c counting) matches(e Entity) bool {
	var found strings.Builder
	for _, f := range e.Fragments {
		found.WriteString(c.text[c.bytes[f[0]]:c.bytes[f[1]]])
	}
	return squeeze(found.String()) == squeeze(e.Surface)
}

// squeeze drops what editors and annotation tools change freely.
func squeeze(s string) string {
	return norm.NFC.String(strings.Join(strings.FieldsFunc(s, isBlank), ""))
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || endsLine(r) }
