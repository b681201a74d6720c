package crf

import (
	"regexp"
	"strconv"
	"strings"
)

// View is a column as a macro reads it. CRF++'s macros read the cells as they are.
// Wapiti's may change each cell, and may read any row.
type View struct {
	// Number is the View's place in Template.Views.
	Number, Column int

	wapiti bool
	// shift is added to every row. If absolute, it is the one row that the View has:
	// 1 for the first, and -1 for the last.
	shift    int
	absolute bool
	// A cell becomes the first match of expression, or with test whether it has one.
	expression  *regexp.Regexp
	test, lower bool
}

// At returns the View's cell in a row, which may lie up to MaxRow outside the sequence.
func (v *View) At(column []string, row int) string {
	if !v.wapiti {
		if distance := outside(row, len(column)); distance != 0 {
			return boundary(distance)
		}
		return column[row]
	}
	switch {
	case !v.absolute:
		row += v.shift
	case v.shift < 0:
		row = len(column) + v.shift
	default:
		row = v.shift - 1
	}
	if distance := outside(row, len(column)); distance != 0 {
		return v.change(wapitiBoundary(distance))
	}
	return v.change(CleanCell(column[row]))
}

// outside returns how far a row is outside a sequence: -1 just before it, 1 just after it, and 0 within.
func outside(row, length int) int { return min(row, 0) + max(row-length+1, 0) }

// boundary returns what CRF++ reads at a distance outside a sequence, such as "_B-1".
func boundary(distance int) string {
	const names = "_B-8_B-7_B-6_B-5_B-4_B-3_B-2_B-1_B+0_B+1_B+2_B+3_B+4_B+5_B+6_B+7_B+8"
	return names[4*(distance+MaxRow):][:4]
}

func wapitiBoundary(distance int) string {
	const names = "_x-#_x-4_x-3_x-2_x-1_x+0_x+1_x+2_x+3_x+4_x+#"
	return names[4*(max(-5, min(distance, 5))+5):][:4]
}

// change applies the macro to a cell. It works on bytes, as Wapiti does: "." matches one, and only ASCII has letter case.
func (v *View) change(cell string) string {
	if v.test {
		return strconv.FormatBool(v.expression.MatchString(bytesAsRunes(cell)))
	}
	if v.expression == nil && !v.lower {
		return cell
	}
	cell = bytesAsRunes(cell)
	if v.expression != nil {
		cell = v.expression.FindString(cell)
	}
	changed := make([]byte, 0, len(cell))
	for _, c := range cell {
		if v.lower && c >= 'A' && c <= 'Z' {
			c += 'a' - 'A'
		}
		changed = append(changed, byte(c))
	}
	return string(changed)
}

// bytesAsRunes returns text with a rune for each byte.
func bytesAsRunes(text string) string {
	if !strings.ContainsFunc(text, func(c rune) bool { return c >= 0x80 }) {
		return text
	}
	runes := make([]rune, len(text))
	for i := range runes {
		runes[i] = rune(text[i])
	}
	return string(runes)
}
