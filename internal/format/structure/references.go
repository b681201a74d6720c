package structure

import (
	"strings"
	"unicode"

	"keymill/internal/doc"
)

const maxReference = 1500 // bytes

// looksLikeReferences reports whether a reference list begins the text.
func looksLikeReferences(text string) bool {
	top := strings.TrimLeftFunc(text[:min(len(text), 600)], isSpace)
	return yearIndex(top) >= 0 || strings.HasPrefix(top, "[") || strings.HasPrefix(top, "1.") || strings.Contains(top, "http")
}

// appendReferences marks all of a reference list, from start on, but its titles.
func appendReferences(spans []doc.Span, text string, start int) []doc.Span {
	var entry doc.Span
	var previous line
	// labelled is set if the entries have labels such as "[12]", and dated once the current entry has shown a year.
	labelled, dated := false, false
	for l := range lines(text, start) {
		if len(spans) >= maxClutter {
			break
		}
		hasLabel := labelLength(l.text) > 0
		if previous.text == "" {
			labelled = hasLabel
		}
		opens := hasLabel && (l.text[0] == '[' || dated || l.afterBlank)
		if !labelled {
			opens = l.afterBlank || dated && opensWithAuthor(l.text) && !endsWithAny(previous.text, ",&-:")
		}
		if opens || previous.text == "" || l.End-entry.Start > maxReference {
			spans = appendReference(spans, text, entry)
			entry.Start, dated = l.Start, false
		}
		entry.End, previous = l.End, l
		dated = dated || yearIndex(l.text) >= 0
	}
	return appendReference(spans, text, entry)
}

func appendReference(spans []doc.Span, text string, entry doc.Span) []doc.Span {
	title := ReferenceTitle(text[entry.Start:entry.End])
	return append(spans, doc.Span{Start: entry.Start, End: entry.Start + title.Start}, doc.Span{Start: entry.Start + title.End, End: entry.End})
}

// labelLength measures the "[12]", "12." or bullet that opens a reference.
func labelLength(s string) int {
	if end := strings.IndexByte(s[:min(len(s), 40)], ']'); end > 0 && s[0] == '[' {
		return end + 1
	}
	if strings.HasPrefix(s, "- ") || strings.HasPrefix(s, "* ") {
		return 1
	}
	digits := len(s) - len(strings.TrimLeft(s, "0123456789"))
	if rest := strings.TrimLeft(s[digits:], ".) \t"); digits > 0 && digits <= 3 && len(rest) < len(s)-digits && (startsUpper(rest) || startsLower(rest)) {
		return len(s) - len(rest)
	}
	return 0
}

// opensWithAuthor accepts "Smith, J.", "Smith JB," and "J. Smith".
func opensWithAuthor(s string) bool {
	first, rest, _ := strings.Cut(s, " ")
	second, _, _ := strings.Cut(rest, " ")
	return startsUpper(first) && first != "In" && (isInitials(strings.TrimRight(second, ",;:")) || isInitials(first) && startsUpper(second))
}

func isInitials(word string) bool {
	letters := strings.ReplaceAll(strings.ReplaceAll(word, ".", ""), "-", "")
	return allCaps(letters) && len([]rune(letters)) <= 3 && !strings.ContainsFunc(letters, unicode.IsDigit)
}

// ReferenceTitle finds the title in one reference: what stands in quotes, or
// else the first piece after the authors and year. The span is empty if the
// reference has none, as is usual in physics.
func ReferenceTitle(entry string) doc.Span {
	entry = entry[:min(len(entry), maxReference)]
	if title, ok := quoted(entry); ok {
		return title
	}
	mark, pastAuthors := byte(0), false
	for at := labelLength(entry); at < len(entry); {
		piece := trim(entry, doc.Span{Start: at, End: pieceEnd(entry, at, ".,:;)")})
		text := entry[piece.Start:piece.End]
		if !isAuthors(text, pastAuthors) {
			return titleFrom(entry, piece.Start, mark == ',')
		}
		if at = pieceEnd(entry, at, ".,:;)"); at < len(entry) {
			mark = entry[at]
		}
		last := text[strings.LastIndexFunc(text, unicode.IsSpace)+1:]
		pastAuthors = yearIndex(text) >= 0 || mark == ':' || mark == '.' && len(last) > 3 && !isInitials(last)
		at++
	}
	return doc.Span{}
}

func quoted(entry string) (doc.Span, bool) {
	for _, marks := range [][2]string{{"“", "”"}, {"``", "''"}, {`"`, `"`}, {"‘", "’,"}} {
		before, rest, _ := strings.Cut(entry, marks[0])
		title, _, closed := strings.Cut(rest, marks[1])
		if closed && endsWithAny(strings.TrimSpace(before), ",.:)") && len(strings.Fields(title)) >= 2 && endsWithAny(before, " \n") {
			start := len(before) + len(marks[0])
			return doc.Span{Start: start, End: start + len(strings.TrimRight(title, ",."))}, true
		}
	}
	return doc.Span{}, false
}

// pieceEnd returns the next of the marks that white space follows.
func pieceEnd(s string, at int, marks string) int {
	for ; at < len(s); at++ {
		if s[at] < 'A' && strings.IndexByte(marks, s[at]) >= 0 && (at+1 == len(s) || s[at+1] <= ' ') {
			break
		}
	}
	return at
}

// isAuthors accepts names, initials and years. Once the list of authors seems
// to have ended, a capitalised phrase is a title.
func isAuthors(piece string, pastAuthors bool) bool {
	run, names := 0, 0
	for word := range strings.FieldsSeq(piece) {
		word = strings.Trim(word, "().")
		switch word {
		case "and", "&":
			run = 0
		case "", "et", "al", "van", "von", "de", "der", "den", "la", "le", "di", "da", "del", "ed", "eds", "editor", "editors":
		default:
			if yearIndex(word) == 0 || isInitials(word) {
				continue
			}
			if run++; !startsUpper(word) || run > 3 {
				return false
			}
			names++
		}
	}
	return !pastAuthors || names == 0
}

// titleFrom reads a title up to its full stop, or up to a comma in the style
// that separates everything with commas.
func titleFrom(entry string, start int, commas bool) doc.Span {
	marks := ".?"
	if commas {
		marks = ".?,"
	}
	span := trim(entry, doc.Span{Start: start, End: pieceEnd(entry, start, marks)})
	title := entry[span.Start:span.End]
	first, _, _ := strings.Cut(title, " ")
	isVenue := containsAny(title, "Proceedings", "Proc ", "Journal of", "Conference on", "Transactions on", "University Press", "http", "Technical Report") || first == "in:"
	words := 0
	for word := range strings.FieldsSeq(title) {
		if hasWord(word, 4) {
			words++
		}
	}
	hasVolume := words < 5 && commas && endsWithAny(title, "0123456789")
	if isVenue || hasVolume || words < 2 {
		return doc.Span{}
	}
	return span
}
