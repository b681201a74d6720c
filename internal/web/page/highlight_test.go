package page

import (
	"html"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"keymill/internal/doc"
)

var piece = regexp.MustCompile(`<mark class="(\d+)"( id="\d+")?( data-label="\d+")?>|</mark>|[^<>]+`)

// checkHighlight reads the HTML back: each byte must lie in just the marks that
// cover it, and each mark must have its ID and its label once.
func checkHighlight(t *testing.T, text string, ends []byte) {
	var marks []mark
	wantTags := 0
	for i := 0; i+1 < len(ends); i += 2 {
		name := strconv.Itoa(len(marks))
		m := mark{Span: doc.Span{Start: int(ends[i]), End: int(ends[i+1])}, class: name, id: name, label: name}
		if marks = append(marks, m); m.Start < m.End && m.End <= len(text) {
			wantTags++
		}
	}
	page := string(highlight(text, marks))
	var open []int
	var read, whole string
	var ids, labels int
	for _, p := range piece.FindAllStringSubmatch(page, -1) {
		switch whole += p[0]; {
		case p[1] != "":
			n, _ := strconv.Atoi(p[1])
			open, ids, labels = append(open, n), ids+min(len(p[2]), 1), labels+min(len(p[3]), 1)
		case p[0] == "</mark>":
			open = open[:len(open)-1]
		default:
			start := len(read)
			read += html.UnescapeString(p[0])
			for at := start; at < len(read); at++ {
				for n, m := range marks {
					if covers := m.Start <= at && at < m.End && m.End <= len(text); covers != slices.Contains(open, n) {
						t.Fatalf("byte %d and mark %d, %v: %s", at, n, m.Span, page)
					}
				}
			}
		}
	}
	if whole != page || read != text || len(open) > 0 || ids != wantTags || labels != wantTags {
		t.Fatalf("%q with %v became %s", text, ends, page)
	}
}

func TestMarksThatNestOrCrossKeepTheText(t *testing.T) {
	const text = `a <b>&amp; "c" </mark>`
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		ends := make([]byte, 2*random.IntN(10))
		for i := range ends {
			ends[i] = byte(random.IntN(len(text) + 2))
		}
		checkHighlight(t, text, ends)
	}
}

func FuzzHighlight(f *testing.F) {
	f.Add("thin <films> & é", []byte{0, 12, 5, 14, 5, 6})
	f.Fuzz(func(t *testing.T, text string, ends []byte) {
		checkHighlight(t, text[:min(len(text), 300)], ends[:min(len(ends), 40)])
	})
}
