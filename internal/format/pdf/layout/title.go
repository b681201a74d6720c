package layout

import (
	"strings"

	"keymill/internal/format/structure"
)

// findTitle returns the index of the block in the largest type at the top of
// the paper, or -1 if none stands out. The metadata's title is trusted only if
// it is also printed on the page.
func findTitle(blocks []block, metadataTitle string, bodySize float64) int {
	metadataTitle = lettersOf(metadataTitle)
	best, bestScore, read := -1, 0.0, 0
	for i, b := range blocks {
		text := b.text()
		if b[0].page > blocks[0][0].page && (best >= 0 || b[0].page > blocks[0][0].page+1) || read > 6000 {
			break
		}
		read += len(text)
		standsOut := smaller(bodySize, b[0].size) || b[0].bold && !smaller(b[0].size, bodySize) && i < 3
		if !standsOut || len(text) > 400 || countLetters(text) < 4 || structure.IsHeading(text) || structure.IsBanner(text) || isJournalName(blocks, i) {
			continue
		}
		score := b[0].size
		words := len(strings.Fields(text))
		if words > 1 && lettersOf(text) == metadataTitle {
			score *= 2
		} else if words < 3 && len(text) < 24 { // a logo, or the kind of article
			score *= 0.4 * float64(words)
		}
		if headingNumber.MatchString(text) && read > 500 {
			continue
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

// isJournalName recognises a masthead, whose type may be larger than the title's.
// The journal's name comes again in small type, with a volume or a year after it.
func isJournalName(blocks []block, index int) bool {
	name := strings.ToLower(blocks[index].text())
	if strings.HasPrefix(name, "journal of") || strings.HasPrefix(name, "international journal") || strings.HasSuffix(name, " journal") {
		return true
	}
	if index+1 < len(blocks) && strings.HasPrefix(lettersOf(blocks[index+1][0].text), "journalhomepage") {
		return true
	}
	for i, b := range blocks[:min(len(blocks), 100)] {
		rest, ok := strings.CutPrefix(strings.ToLower(b[0].text), name)
		rest = strings.TrimLeft(rest, " ,(|")
		if ok && i != index && rest != "" && len(strings.Fields(name)) < 7 && (rest[0] >= '0' && rest[0] <= '9' || strings.HasPrefix(rest, "vol")) {
			return true
		}
	}
	return false
}
