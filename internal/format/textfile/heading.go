package textfile

import (
	"slices"
	"strings"
	"unicode"
)

// Heading returns the form in which the names of columns and fields are
// compared: in lower case, and without spaces, "_" and "-".
func Heading(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// Column returns the place in a header of the first of the names that it has, or -1.
func Column(header []string, names ...string) int {
	for _, name := range names {
		if at := slices.IndexFunc(header, func(cell string) bool { return Heading(cell) == Heading(name) }); at >= 0 {
			return at
		}
	}
	return -1
}

// FormulaStarts are the characters that make a spreadsheet run a cell as a formula.
const FormulaStarts = "=+-@"

// Unguard drops the apostrophe that keeps a spreadsheet from running a cell as a formula.
func Unguard(cell string) string {
	if len(cell) > 1 && cell[0] == '\'' && strings.IndexByte(FormulaStarts, cell[1]) >= 0 {
		return cell[1:]
	}
	return cell
}
