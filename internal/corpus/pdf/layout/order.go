package layout

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

const (
	maxColumnDepth = 3 // columns within columns, or side by side
	gutterGuesses  = 8
)

// readingOrder sorts lines from the top down and then looks for a gutter. Lines
// that cross it, such as a title, divide the page into bands; in each band the
// left side is read before the right.
func readingOrder(lines []line, depth int) []line {
	slices.SortStableFunc(lines, func(a, b line) int {
		return cmp.Or(cmp.Compare(math.Round(a.baseline), math.Round(b.baseline)), cmp.Compare(a.left, b.left))
	})
	gutter, ok := findGutter(lines)
	if !ok || depth == 0 {
		return lines
	}
	var ordered, left, right []line
	endBand := func() {
		ordered = append(append(ordered, readingOrder(left, depth-1)...), readingOrder(right, depth-1)...)
		left, right = nil, nil
	}
	for _, l := range lines {
		switch {
		case l.right <= gutter:
			left = append(left, l)
		case l.left >= gutter:
			right = append(right, l)
		default:
			endBand()
			ordered = append(ordered, l)
		}
	}
	endBand()
	return ordered
}

// findGutter tries just left of the places where most lines begin, and picks
// the one that has the most text standing side by side.
func findGutter(lines []line) (gutter float64, ok bool) {
	starts := map[float64]int{}
	for _, l := range lines {
		starts[math.Floor(l.left)-2] += len(l.text)
	}
	guesses := slices.SortedFunc(maps.Keys(starts), func(a, b float64) int {
		return cmp.Or(cmp.Compare(starts[b], starts[a]), cmp.Compare(a, b))
	})
	guesses = guesses[:min(len(guesses), gutterGuesses)]
	slices.Sort(guesses) // of equals the leftmost, which no hanging label crosses
	best := 0
	for _, x := range guesses {
		if score := sideBySide(lines, x); score > best {
			gutter, best = x, score
		}
	}
	return gutter, best > 0
}

// sideBySide sums, over the bands, the length of the lesser side's text.
func sideBySide(lines []line, x float64) int {
	total, left, right := 0, 0, 0
	for _, l := range lines {
		switch {
		case l.right <= x:
			left += len(l.text)
		case l.left >= x:
			right += len(l.text)
		default:
			total, left, right = total+min(left, right), 0, 0
		}
	}
	return total + min(left, right)
}
