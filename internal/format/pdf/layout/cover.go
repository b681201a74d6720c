package layout

import (
	"regexp"
	"slices"

	"keymill/internal/format/structure"
)

// coverWords are those of the page that a repository or a publisher puts before a paper.
var coverWords = regexp.MustCompile(`(?i)to cite this|how to cite|(recommended|suggested) citation|citation for (the )?published version|` +
	`submit your article|terms (and|&) conditions of (access|use)|terms of use|general rights|take.?down policy|this content downloaded|` +
	`stable url|citable link|permanent (link|url)|downloaded from|see discussions, stats|brought to you|follow this and additional works`)

// maxCover is the most text on a cover page, in bytes.
const maxCover = 4000

// withoutCover drops a first page that has no text of the paper: one whose title
// comes again on the next page, or that says how to cite and use the paper. It
// returns that page's title, if it has one.
func withoutCover(blocks []block, metadataTitle string, bodySize float64) (paper []block, title block) {
	n := slices.IndexFunc(blocks, func(b block) bool { return b[0].page > blocks[0][0].page })
	if n < 0 {
		return blocks, nil
	}
	cover, paper := blocks[:n], blocks[n:]
	if i := findTitle(cover, metadataTitle, bodySize); i >= 0 {
		title = cover[i]
	}
	next := findTitle(paper, metadataTitle, bodySize)
	repeated := title != nil && next >= 0 && lettersOf(paper[next].text()) == lettersOf(title.text())
	size, paragraphs, hasHeading, advises := 0, 0, false, false
	for _, b := range cover {
		text := b.text()
		if size += len(text); size > maxCover {
			return blocks, nil
		}
		hasHeading = hasHeading || structure.IsHeading(b[0].text) || opensAbstract.MatchString(text)
		if coverWords.MatchString(text) {
			advises = true
		} else if len(text) > 700 {
			paragraphs++
		}
	}
	// A cover may show the abstract. Then it is dropped only if the paper starts afresh after it.
	if advises && repeated || (advises || repeated) && !hasHeading && paragraphs == 0 {
		if next >= 0 && (repeated || title == nil || !smaller(paper[next][0].size, title[0].size)) {
			title = nil
		}
		return paper, title
	}
	return blocks, nil
}

var opensAbstract = regexp.MustCompile(`^(Abstract|ABSTRACT|Summary)\b`)
