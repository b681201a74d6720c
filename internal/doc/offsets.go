package doc

import (
	"sort"
	"unicode/utf8"
)

// Offsets converts between byte and code point offsets in one text, each in
// logarithmic time.
type Offsets struct {
	// The offset just past each code point of more than one byte, in both units.
	bytes, points []int
}

// NewOffsets indexes text.
func NewOffsets(text string) Offsets {
	var o Offsets
	for i, n := 0, 0; i < len(text); n++ {
		if text[i] < utf8.RuneSelf {
			i++
			continue
		}
		_, size := utf8.DecodeRuneInString(text[i:])
		i += size
		o.bytes = append(o.bytes, i)
		o.points = append(o.points, n+1)
	}
	return o
}

// Point returns the number of code points before a byte offset.
func (o Offsets) Point(byteOffset int) int { return convert(byteOffset, o.bytes, o.points) }

// Byte returns the number of bytes before a code point offset.
func (o Offsets) Byte(pointOffset int) int { return convert(pointOffset, o.points, o.bytes) }

func convert(offset int, from, to []int) int {
	i := sort.SearchInts(from, offset+1) - 1
	if i < 0 {
		return offset
	}
	return to[i] + offset - from[i]
}
