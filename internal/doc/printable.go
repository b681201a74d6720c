package doc

import (
	"strings"
	"unicode"
)

// Printable makes users' text safe for one line of a terminal: white space
// becomes a space, and controls, including those that reorder text, become U+FFFD.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// OneLine turns each run of white space into one space, and drops it at the ends.
func OneLine(s string) string { return strings.Join(strings.Fields(s), " ") }
