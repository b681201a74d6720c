package structure

import (
	"strings"

	"keymill/internal/doc"
)

const (
	runInSpaces = " \t\u00a0\u2003"
	runInMarks  = ":.—–-*_" + runInSpaces
	// runInInitials are the letters that such a heading can start with. Checking
	// them first saves time on most lines.
	runInInitials = "AaKkIPMJCG"
)

// runIn recognises a heading that leads into its text: "Abstract—We study",
// "**Keywords:** a, b", or near the top "Keywords Sea ice · Tides".
func (f *headingFinder) runIn(l line) (heading, bool) {
	text := strings.TrimLeft(l.text, "#*_ ")
	if text == "" || !strings.Contains(runInInitials, text[:1]) {
		return heading{}, false
	}
	for i, r := range text[:min(len(text), 40)] {
		if !strings.ContainsRune(runInMarks, r) {
			continue
		}
		name, rest := text[:i], strings.TrimLeft(text[i:], runInMarks)
		kind, known := exactKind(strings.ToLower(name))
		if known && rest != "" && f.acceptsRunIn(l, kind, name, text[i:len(text)-len(rest)], rest) {
			return heading{Span: doc.Span{Start: l.Start, End: l.Start + len(l.text) - len(rest)}, text: name, kind: kind}, true
		}
	}
	return heading{}, false
}

// acceptsRunIn judges a line that is a heading's name, a mark and the rest.
func (f *headingFinder) acceptsRunIn(l line, kind doc.SectionKind, name, mark, rest string) bool {
	labelled := strings.ContainsAny(mark, ":—–*") || strings.Contains(mark, "-") && (mark != "-" || startsUpper(rest))
	dotted := strings.HasPrefix(mark, ".")
	early := l.Start-f.start < maxFront
	if startsLower(name) && (!labelled || !l.afterBlank && !endsWithAny(f.previous.text, ".")) {
		return false
	}
	switch kind {
	case doc.Abstract:
		return early && !f.hasAbstract && (labelled || startsUpper(rest) && (dotted || IsProse(rest)))
	case doc.KeywordBlock:
		if labelled || strings.HasPrefix(strings.ToLower(rest), "and phrases") {
			return labelled
		}
		plural := endsWithAny(name, "sS") // "Keyword Queries" may be a title
		isList := strings.ContainsAny(rest, "·•;") || strings.Count(rest, ",") > 1
		return early && plural && (dotted || !IsProse(rest) && (isList || (startsUpper(rest) || strings.Contains(rest, ",")) && f.current() == doc.Abstract))
	case doc.Front:
		return early && labelled
	case doc.Back:
		return !early && strings.HasPrefix(strings.ToLower(name), "acknowledg") && (labelled || startsUpper(rest))
	}
	return false
}
