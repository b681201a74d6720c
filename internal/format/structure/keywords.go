package structure

import (
	"regexp"
	"slices"
	"strings"

	"keymill/internal/doc"
)

const (
	maxKeywordBlock = 1000 // bytes
	maxKeyword      = 150
)

// listEnd returns the end of the keywords or codes that begin at start: a few
// lines, up to a blank one, a full stop or running text.
func listEnd(text string, start int) int {
	end, first := start, true
	var previous line
	for l := range lines(text, start) {
		sameLine := first && !strings.ContainsAny(text[start:l.Start], "\r\n")
		continued := endsWithAny(previous.text, ",;-·•.")
		if l.End-start > maxKeywordBlock || !first && l.afterBlank && !continued || !sameLine && !continued && IsProse(l.text) && (!first || !strings.ContainsAny(l.text, ",;")) {
			break
		}
		end, first, previous = l.End, false, l
		if strings.HasSuffix(l.text, ".") && !strings.HasSuffix(l.text, " .") {
			break
		}
	}
	return end
}

// SplitKeywords divides a block at the strongest separator that it holds.
func SplitKeywords(block string) []string {
	if len(block) > maxKeywordBlock {
		return nil
	}
	if codes := codesLabel.FindStringIndex(block); codes != nil {
		block = block[:codes[0]]
	}
	for _, separators := range []string{";·•|∙⋅", ","} {
		if strings.ContainsAny(strings.Trim(block, separators), separators) {
			block = strings.NewReplacer("-\r\n", "-", "-\n", "-").Replace(block)
			return strings.FieldsFunc(block, func(r rune) bool { return strings.ContainsRune(separators, r) })
		}
	}
	for _, separator := range []string{" . ", " – ", " — ", " - ", " / "} {
		if joined := oneLine(block); strings.Contains(joined, separator) {
			return strings.Split(joined, separator)
		}
	}
	return strings.FieldsFunc(block, func(r rune) bool { return r == '\n' || r == '\r' || r == '\t' })
}

// splitInlineKeywords finds a list that ends an abstract's last line, as in
// "… is shown. Keywords: a, b", and makes it a section.
func splitInlineKeywords(d *doc.Document) {
	i := slices.IndexFunc(d.Sections, func(s doc.Section) bool { return s.Kind == doc.Abstract })
	if i < 0 {
		return
	}
	s := d.Sections[i]
	from := max(s.Start+1, s.End-maxKeywordBlock/2)
	for _, label := range []string{"Keywords:", "KEYWORDS:", "Key words:", "Key Words:", "KEY WORDS:", "Index Terms—", "Index Terms:"} {
		at := strings.Index(d.Text[from:s.End], label)
		if at < 0 {
			continue
		}
		at += from
		d.Keywords = append(d.Keywords, SplitKeywords(d.Text[at+len(label):s.End])...)
		d.Sections[i].Span = trim(d.Text, doc.Span{Start: s.Start, End: at})
		block := doc.Section{Span: doc.Span{Start: at, End: s.End}, Kind: doc.KeywordBlock, Heading: strings.TrimRight(label, ":—")}
		d.Sections = slices.Insert(d.Sections, i+1, block)
		return
	}
}

var (
	codesLabel = regexp.MustCompile(`\b(PACS|JEL|AMS|MSC|Mathematics Subject)( [\w ()]{0,30})?:`)
	// PACS 11.25.Tq, MSC 65N30, ACM H.3.3, or a bare number.
	classificationCode = regexp.MustCompile(`^(\d\d\.\d\d\.?.{0,5}|\d\d[A-Z-][\dxX]{2}|[A-K]\.\d(\.[\dm])?( .*)?|[\d.]+|(PACS|MSC|JEL)\b.*\d.*)$`)
	// A JEL code looks like a vitamin, so it counts only among others like it.
	economicsCode = regexp.MustCompile(`^[A-Z]\d\d?$`)
	// Some journals sort keywords into classes: "A. Steel", "C. Oxidation".
	classLetter = regexp.MustCompile(`^[A-E][.:] \p{Lu}`)
)

// tidyKeywords drops codes, repeats and the marks around each keyword.
func tidyKeywords(raw []string) []string {
	hasDigit := func(k string) bool { return strings.ContainsAny(k, "0123456789") } // far quicker than the patterns
	codes := 0
	for _, k := range raw {
		if hasDigit(k) && economicsCode.MatchString(strings.TrimSpace(k)) {
			codes++
		}
	}
	var keywords []string
	seen := map[string]bool{}
	for _, k := range raw {
		k = strings.TrimPrefix(strings.Trim(oneLine(k), " .,;:*_•"), "- ")
		k = strings.TrimPrefix(k, "and ")
		if strings.ContainsAny(k, ".:") && classLetter.MatchString(k) {
			k = k[len("A. "):]
		}
		isCode := hasDigit(k) && (classificationCode.MatchString(k) || codes > 1 && economicsCode.MatchString(k))
		if lower := strings.ToLower(k); k != "" && len(k) <= maxKeyword && !isCode && !seen[lower] {
			seen[lower] = true
			keywords = append(keywords, k)
		}
	}
	return keywords
}
