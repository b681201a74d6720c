// Package layout turns the words on a PDF's pages into a document: lines, their
// reading order, paragraphs, and which of those are the paper's own text.
//
// Distances are in points, and most are compared in ems of the text at hand.
package layout

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"keymill/internal/doc"
	"keymill/internal/format/structure"
)

// Paper is the words of each page, in the order in which the PDF draws them.
type Paper struct {
	// Title is the one in the PDF's metadata, which is often wrong.
	Title string
	Pages [][]Word
}

// Word is a word, or the part of one that lies on one baseline.
type Word struct {
	Text string
	// Left and Right run along the text, and Baseline grows down the page.
	Left, Right, Baseline float64
	Size                  float64
	Bold                  bool
	// Glued is set if there is no space between it and the word before.
	Glued bool
	// Turns is how many quarter turns the text is from upright, or Askew.
	Turns int
}

// Askew is the Turns of text at any other angle.
const Askew = 4

var (
	errScanned = errors.New("the PDF has no text, as happens when it is scanned: run OCR on it first")
	errGarbled = errors.New("the PDF's fonts do not say which characters they draw: run OCR on it first")
)

// Document lays a paper out as text, with a blank line between paragraphs. It
// reuses the paper's lists of words.
func Document(paper Paper) (*doc.Document, error) {
	if len(paper.Pages) == 0 {
		return nil, errScanned
	}
	joinDropCaps(paper.Pages)
	turns := commonestTurns(paper.Pages)
	arXivID, arXivYear := findArXivStamp(paper.Pages[0], turns)
	pages := make([][]line, len(paper.Pages))
	for i, words := range paper.Pages {
		pages[i] = findLines(words, turns, i)
	}
	d := &doc.Document{DOI: findDOI(pages), ArXiv: arXivID, Year: cmp.Or(findYear(pages), arXivYear)}
	dropRunningHeads(pages)
	if err := checkText(pages); err != nil {
		return nil, err
	}
	var lines []line
	for _, page := range pages {
		lines = append(lines, readingOrder(page, maxDivisions)...)
	}
	bodySize := findBodySize(lines)
	blocks := findBlocks(lines, bodySize)
	words := newVocabulary(lines)

	var text strings.Builder
	blocks, title := withoutCover(blocks, paper.Title, bodySize)
	if i := findTitle(blocks, paper.Title, bodySize); i >= 0 && title == nil {
		title = blocks[i]
	}
	if title != nil {
		d.Title = strings.TrimRight(strings.TrimSuffix(words.join(title), title.last().footnoteMarks()), " *∗†‡☆⋆✩")
		d.Sections = []doc.Section{{Span: doc.Span{End: len(d.Title)}, Kind: doc.Title}}
		text.WriteString(d.Title + "\n\n")
		blocks = slices.DeleteFunc(blocks, func(b block) bool {
			return b[0].page < title[0].page || b[0].page == title[0].page && (b[0].baseline < title[0].baseline || &b[0] == &title[0])
		})
	}
	for _, b := range joinParagraphs(keepText(blocks, bodySize), bodySize) {
		text.WriteString(words.join(b) + "\n\n")
	}
	d.Text = strings.TrimSuffix(text.String(), "\n")
	structure.Analyze(d)
	return d, nil
}

// commonestTurns returns the direction of most of the text.
func commonestTurns(pages [][]Word) int {
	var letters [Askew + 1]int
	for _, words := range pages {
		for i := range words {
			letters[words[i].Turns] += len(words[i].Text)
		}
	}
	return slices.Index(letters[:], slices.Max(letters[:]))
}

// findBodySize looks at the first two thirds of the text above the references,
// since what comes last is often in small type and may outweigh the body.
func findBodySize(lines []line) float64 {
	for i := len(lines) - 1; i > len(lines)/10; i-- {
		if structure.IsHeading(lines[i].text) && structure.Classify(lines[i].text) == doc.References {
			lines = lines[:i]
			break
		}
	}
	return commonest(lines[:(2*len(lines)+2)/3], func(l line) (float64, int) { return l.size, len(l.text) })
}

// checkText allows for a scan that has a cover page or a stamp of real text.
func checkText(pages [][]line) error {
	withText, letters, unknown := 0, 0, 0
	for _, page := range pages {
		before := letters
		for _, l := range page {
			letters += countLetters(l.text)
			unknown += l.unknown
		}
		if letters > before {
			withText++
		}
	}
	switch {
	case unknown > letters:
		return errGarbled
	case withText == 0, len(pages) > 3 && withText == 1:
		return errScanned
	}
	return nil
}

var doiPattern = regexp.MustCompile(`(?i)doi(?:\.org/|:? ?)(10\.\d{4,9}/\S*[^\s.,;)])`)

// findDOI returns the DOI on the first page, unless that cites others too.
func findDOI(pages [][]line) string {
	found := ""
	if len(pages) < 2 { // the page holds the references as well
		return ""
	}
	for _, l := range pages[0] {
		switch m := doiPattern.FindStringSubmatch(l.text); {
		case m == nil, strings.HasPrefix(found, m[1]):
		case strings.HasPrefix(m[1], found):
			found = m[1]
		default:
			return ""
		}
	}
	return found
}

// commonest returns the key with the greatest weight; of equals, the first to reach it.
func commonest[T any, K comparable](items []T, weigh func(T) (K, int)) K {
	var best K
	weights, most := map[K]int{}, 0
	for _, item := range items {
		key, weight := weigh(item)
		if weights[key] += weight; weights[key] > most {
			best, most = key, weights[key]
		}
	}
	return best
}

func countLetters(s string) int {
	n := 0
	for _, r := range s {
		if unicode.IsLetter(r) {
			n++
		}
	}
	return n
}

// lettersOf reduces text to what survives a change of case, spacing or page number.
func lettersOf(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}

func sameSize(a, b float64) bool { return math.Abs(a-b) <= 0.04*max(a, b) }

func smaller(a, b float64) bool { return a < b && !sameSize(a, b) }
