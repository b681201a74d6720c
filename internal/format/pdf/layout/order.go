package layout

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

const (
	maxDivisions  = 12 // how often a part of a page is divided again
	gutterGuesses = 8
	// bandGap is the blank, in ems, across all columns after which they start anew.
	bandGap = 4.5
)

// band is a run of lines, from the top down, of which none crosses a gutter.
type band struct {
	gutter     float64
	start, end int
	// weight is the length of the text on the side that has less.
	weight int
}

// readingOrder finds the band with the most text standing side by side, and
// reads what is above it, its left side, its right side and what is below it,
// each in the same way. So a page may change its columns on the way down.
func readingOrder(lines []line, divisions int) []line {
	slices.SortStableFunc(lines, func(a, b line) int {
		return cmp.Or(cmp.Compare(math.Round(a.baseline), math.Round(b.baseline)), cmp.Compare(a.left, b.left))
	})
	var best band
	for _, x := range gutters(lines) {
		if b := largestBand(lines, x); b.weight > best.weight {
			best = b
		}
	}
	if best.weight == 0 || divisions == 0 {
		return lines
	}
	best = best.trimmed(lines)
	var left, right []line
	for _, l := range lines[best.start:best.end] {
		if l.right <= best.gutter {
			left = append(left, l)
		} else {
			right = append(right, l)
		}
	}
	var ordered []line
	for _, part := range [][]line{lines[:best.start], left, right, lines[best.end:]} {
		ordered = append(ordered, readingOrder(part, divisions-1)...)
	}
	return ordered
}

// trimmed gives back the short lines at a band's ends that belong to wider text:
// the tail of the paragraph above, and the heading or first lines of the one below.
func (b band) trimmed(lines []line) band {
	below := func(i int) float64 { return (lines[i].baseline - lines[i-1].baseline) / lines[i].size }
	for b.start > 0 && b.start < b.end && lines[b.start].right <= b.gutter && below(b.start) < 1.5 {
		b.start++
	}
	if last := b.end - 1; last > b.start && b.end < len(lines) && lines[last].right <= b.gutter && below(last) > 1.6 && below(b.end) < below(last) {
		b.end = last
	}
	for b.end > b.start && b.end < len(lines) && lines[b.end-1].right <= b.gutter && below(b.end) < 1.5 {
		b.end--
	}
	return b
}

// gutters guesses just left of the places where most text begins.
func gutters(lines []line) []float64 {
	starts := map[float64]int{}
	for _, l := range lines {
		starts[math.Floor(l.left)-2] += len(l.text)
	}
	guesses := slices.SortedFunc(maps.Keys(starts), func(a, b float64) int {
		return cmp.Or(cmp.Compare(starts[b], starts[a]), cmp.Compare(a, b))
	})
	return guesses[:min(len(guesses), gutterGuesses)]
}

// largestBand counts a band only if two of its lines are side by side, which a
// centred line and a short one below it do not.
func largestBand(lines []line, gutter float64) band {
	var best band
	start, left, right, sideBySide := 0, 0, 0, false
	for i, l := range lines {
		if i > 0 && l.baseline-lines[i-1].baseline > bandGap*max(l.size, lines[i-1].size) {
			start, left, right, sideBySide = i, 0, 0, false
		}
		switch {
		case l.right <= gutter:
			left += len(l.text)
		case l.left >= gutter:
			right += len(l.text)
		default:
			start, left, right, sideBySide = i+1, 0, 0, false
		}
		if i > start && (l.right <= gutter) != (lines[i-1].right <= gutter) && l.baseline-lines[i-1].baseline < l.size {
			sideBySide = true
		}
		if weight := min(left, right); sideBySide && weight >= best.weight {
			best = band{gutter: gutter, start: start, end: i + 1, weight: weight}
		}
	}
	return best
}
