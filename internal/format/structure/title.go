package structure

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"keymill/internal/doc"
)

const (
	maxTitle      = 300 // bytes
	maxTitleLines = 4
	maxFrontLines = 200
)

// addOpening divides the text above the first heading into the title, the
// author lines and, unless a heading announces one, the abstract.
func addOpening(d *doc.Document, opening doc.Span, headings []heading) {
	var top []line
	for l := range lines(d.Text[:opening.End], opening.Start) {
		if top = append(top, l); len(top) == maxFrontLines {
			break
		}
	}
	hasAbstractHeading := slices.ContainsFunc(headings, func(h heading) bool { return h.kind == doc.Abstract })
	if d.Title == "" {
		abstractFollows := len(headings) > 0 && headings[0].kind == doc.Abstract
		title := findTitle(top, d.Text[:bodyEnd(d.Text, headings)], abstractFollows, len(headings) > 0)
		if len(title) > 0 {
			addSection(d, doc.Span{Start: opening.Start, End: title[0].Start}, doc.Front, "")
			opening.Start = addTitle(d, title)
			top = slices.DeleteFunc(top, func(l line) bool { return l.Start < opening.Start })
		}
	}
	if hasAbstractHeading && opening.End-opening.Start < maxAbstract {
		addSection(d, opening, doc.Front, "")
		return
	}
	start := opening.Start
	if d.Title != "" {
		start = authorsEnd(top, opening, len(headings) == 0)
	}
	end := shortPartEnd(d.Text[:opening.End], start)
	if hasAbstractHeading {
		end = start
	}
	addSection(d, doc.Span{Start: opening.Start, End: start}, doc.Front, "")
	addSection(d, doc.Span{Start: start, End: end}, doc.Abstract, "")
	addSection(d, doc.Span{Start: end, End: opening.End}, doc.Body, "")
}

// addTitle returns where the title ends.
func addTitle(d *doc.Document, title []line) int {
	var text string
	for _, l := range title {
		_, part := cutMarkdown(l)
		if text != "" && !strings.HasSuffix(text, "-") {
			text += " "
		}
		text += part
	}
	d.Title = strings.TrimRight(oneLine(strings.TrimPrefix(text, "Title:")), " *∗†‡")
	span := doc.Span{Start: title[0].Start, End: title[len(title)-1].End}
	addSection(d, span, doc.Title, "")
	return span.End
}

func bodyEnd(text string, headings []heading) int {
	for _, h := range headings {
		if h.kind == doc.References {
			return h.Start
		}
	}
	return len(text)
}

// authorsEnd returns where running text begins below a title. The opening is
// last if no heading follows it.
func authorsEnd(top []line, opening doc.Span, last bool) int {
	for _, l := range top {
		if !isAuthorLine(l.text) {
			return l.Start
		}
	}
	if len(top) == maxFrontLines || last { // a list, or text in capitals: not a paper's front
		return opening.Start
	}
	return opening.End
}

// mailDomain matches an address, but not the "@" of Fe3O4@SiO2 or precision@10.
var mailDomain = regexp.MustCompile(`@[\w-]+\.\pL`)

// HasMailAddress reports whether s holds an e-mail address.
func HasMailAddress(s string) bool { return mailDomain.MatchString(s) }

func isAuthorLine(s string) bool {
	if IsProse(s) {
		ownWords := strings.HasPrefix(s, "We ") || strings.Contains(s, " we ") || strings.Contains(s, "](")
		return len(s) < 200 && !ownWords && (mailDomain.MatchString(s) || IsBanner(s))
	}
	words, lower := 0, 0
	for word := range strings.FieldsSeq(s) {
		if words++; startsLower(word) && !isLinkWord(word) {
			lower++
		}
	}
	if words > 20 && lower*2 > words { // running text in another language
		return false
	}
	// Scripts with no capitals give no sign, and are taken for text.
	cased := strings.ContainsFunc(s, unicode.IsUpper) || !strings.ContainsFunc(s, unicode.IsLetter)
	return strings.Contains(s, "@") || isAffiliation(s) || IsBanner(s) || cased && lower*3 < words
}

// findTitle is Algorithm 1: the title is the first lines, up to one that holds a
// '.' or '@', or whose words the article does not use again. It adds three rules.
// The first line may hold a dot. A line that ends in a word such as "of" goes on.
// Text that opens with a sentence has no title.
func findTitle(top []line, article string, abstractFollows, hasHeadings bool) []line {
	for len(top) > 1 && IsBanner(top[0].text) {
		top = top[1:]
	}
	if len(top) == 0 || len(top[0].text) > maxTitle || !strings.ContainsFunc(top[0].text, unicode.IsLetter) {
		return nil
	}
	if level, _ := cutMarkdown(top[0]); level > 0 || strings.HasPrefix(top[0].text, "Title:") {
		return top[:1]
	}
	n := 1
	for n < min(len(top), maxTitleLines) && top[n].End-top[0].Start <= maxTitle && continuesTitle(top[n-1], top[n], article[min(len(article), top[n].End):]) {
		n++
	}
	if abstractFollows || isSeparateFromText(top[:n], top[n:], hasHeadings) {
		return slices.Clone(top[:n])
	}
	if n > 1 && isSeparateFromText(top[:1], top[1:], hasHeadings) {
		return slices.Clone(top[:1])
	}
	return nil
}

func continuesTitle(previous, l line, article string) bool {
	if l.afterBlank || strings.Contains(l.text, "@") || !strings.ContainsFunc(l.text, unicode.IsLetter) {
		return false
	}
	lastWord := previous.text[strings.LastIndexByte(previous.text, ' ')+1:]
	if endsWithAny(lastWord, ":-,") || isLinkWord(strings.ToLower(lastWord)) && lastWord != "A" || startsLower(l.text) {
		return true
	}
	return !strings.ContainsAny(l.text, ".[") && !isAffiliation(l.text) && isRepeated(l.text, article)
}

// isRepeated reports whether the article uses at least half of a line's words
// as common words, which it does not do with authors' names.
func isRepeated(s, article string) bool {
	words, found := 0, 0
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return !unicode.IsLetter(r) }) {
		lower := strings.ToLower(word)
		if isLinkWord(lower) || len(word) < 2 {
			continue
		}
		words++
		stem := lower + " "
		if len(lower) > 4 {
			stem = lower[:max(5, len(lower)-3)]
		}
		if strings.Contains(article, " "+stem) || allCaps(word) && !allCaps(s) && strings.Contains(article, word) {
			found++
		}
	}
	return found > 0 && (found*2 > words || found*2 == words && words > 2) || words == 1 && strings.Contains(article, s)
}

// isSeparateFromText reports whether lines stand alone as a title, and are not the first lines of a paragraph.
func isSeparateFromText(title, below []line, hasHeadings bool) bool {
	last := title[len(title)-1]
	for _, l := range title {
		if IsProse(l.text) && (strings.Contains(l.text, ". ") || len(title) > 1 && strings.HasSuffix(l.text, ".")) {
			return false
		}
	}
	if len(below) == 0 {
		return hasHeadings && !strings.HasSuffix(last.text, ".")
	}
	next := below[0]
	shorter := 3*len(last.text) < 2*len(next.text)
	switch {
	case endsWithAny(last.text, ",;:"):
		return false
	case strings.HasSuffix(last.text, "."): // as PubMed writes titles
		return len(next.text) > 3*len(last.text) && len(next.text) > maxTitle
	case next.afterBlank:
		return true
	}
	return !startsLower(next.text) && (shorter || !IsProse(last.text) || !IsProse(next.text) && isAuthorLine(next.text) || opensSentence(next.text))
}

func opensSentence(s string) bool {
	first, _, _ := strings.Cut(s, " ")
	return slices.Contains([]string{"We", "This", "The", "In", "A", "An", "Here", "These"}, first)
}

// runningHead matches the label of the short title that a manuscript gives for the top of its pages.
var runningHead = regexp.MustCompile(`^([lr]rh|rh|((left|right|suggested) )?running[ -](head|header|headline|title)|short (running )?title)$`)

// IsBanner recognises what publishers and authors put above a title.
func IsBanner(s string) bool {
	if len(s) > 200 {
		return false
	}
	s = strings.ToLower(s)
	switch s {
	case "article", "research", "review", "letter", "open access", "research article", "original article",
		"original paper", "original research", "review article", "research paper", "preprint", "title page":
		return true
	}
	if label, _, found := strings.Cut(s, ":"); found && runningHead.MatchString(label) {
		return true
	}
	return !strings.ContainsFunc(s, unicode.IsLetter) || containsAny(s, "arxiv:", "doi:", "doi 10.", "http://", "https://", "www.", "©",
		"issn", "proceedings of the", "published as a", "preprint submitted", "contents lists available", "vol. ", ", pp. ")
}

func isAffiliation(s string) bool {
	return containsAny(s, "Universit", "Institut", "Department", "Dept", "Laborator", "School of", "College", "Faculty", "Hospital", "Center for", "Centre for")
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
