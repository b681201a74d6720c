package structure

import (
	"regexp"
	"strings"

	"keymill/internal/doc"
)

const (
	// maxNotice is the longest notice, in bytes.
	maxNotice = 800
	// maxOpening is how much of a sentence's start is compared with the patterns.
	maxOpening = 64
)

// noticeOpenings are the first words of the sentences that publishers and
// databases add, in lower case, each with a pattern for what must follow.
var noticeOpenings = []struct {
	words []string
	then  *regexp.Regexp
}{
	{[]string{"all rights reserved", "crown copyright", "this is an open access", "this is an open-access", "permission to make digital",
		"psycinfo database record", "abstract truncated", "the online version of this", "the online version contains",
		"supported in part by", "a preliminary version of this", "published by elsevier"}, regexp.MustCompile(``)},
	{[]string{"copyright"}, regexp.MustCompile(`^(?i):? ?(\d{4}|©|\( ?c ?\)|by |is held|the author|<digit>)`)},
	{[]string{"c)", "c )"}, regexp.MustCompile(`^(?i) ?(\d{4}|<digit>|the author)`)},
	{[]string{"published by", "communicated by", "licensee", "supplementary material", "supplementary information", "electronic supplementary material"},
		regexp.MustCompile(`^:? [A-Z]`)},
	{[]string{"published", "downloaded from"}, regexp.MustCompile(`^ (\d{4}|http|www)`)},
	{[]string{"open access"}, regexp.MustCompile(`^(?i):? (this|under)`)},
	{[]string{"trial registration", "clinical trial registration", "study registration", "systematic review registration", "prospero registration"},
		regexp.MustCompile(`^(?i: number| no| date| id)?[:.]? ?([^a-z ]|http|www)`)},
	{[]string{"doi", "level of evidence", "email", "e-mail", "e-mail address", "e-mail addresses", "contact information", "contact details",
		"correspondence", "correspondence to", "corresponding author"}, regexp.MustCompile(`^ ?:`)},
	{[]string{"this article ", "this paper ", "this work ", "this study ", "this research ", "this project ", "work ", "research "},
		regexp.MustCompile(`^(is (protected by|licensed|distributed|an open.access|a U\.?S\.? [Gg]overnment|made available)|` +
			`(was |is |has been )?(part(ial)?ly )?(supported|funded) (in part )?by)`)},
}

// opensNotice judges the start of a sentence.
func opensNotice(opening string) bool {
	opening = strings.TrimLeft(opening, "([ ")
	for _, o := range noticeOpenings {
		for _, words := range o.words {
			if n := len(words); n <= len(opening) && opening[0]|0x20 == words[0] && strings.EqualFold(opening[:n], words) && o.then.MatchString(opening[n:]) {
				return true
			}
		}
	}
	return false
}

var (
	// noticeWords show that a sentence goes on with a notice.
	noticeWords = regexp.MustCompile(`(?i)©|copyright|rights reserved|droits r|derechos r|rechte vorb|licen[cs]|creative commons|open.access|` +
		`publish|on behalf of|permission|permits|re-?use|public domain|government work|regist(ered|ry)|supplementary|the author`)
	registration = regexp.MustCompile(`NCT ?\d|ISRCTN|PROSPERO|(?i:clinicaltrials?\.gov|trials? regist|registry)`)
	// abstractLabel matches a heading inside a structured abstract.
	abstractLabel = regexp.MustCompile(`^(?i:((background|context|importance|introduction|objectives?|aims?|purposes?|goals?|rationale|hypothesis|` +
		`study|design|settings?|participants|patients|subjects|materials?|methods?|methodology|approach|interventions?|main|primary|key|principal|` +
		`outcomes?|measures?|measurements?|results?|findings|discussion|conclusions?|interpretation|significance|relevance|implications|` +
		`limitations|summary|abstract|funding|case|presentation|originality|value|practical|clinical|research|data|sources|and|of|the|&)[ /,]*)+:)`)
	copyrightMark = regexp.MustCompile(`^(?i:copyright )?(©|\([cC]\)) ?(\d{4})?`)
)

// appendNotices finds what publishers and databases add to a text, from start
// on: copyright notices, licences, trial registrations, and the labels of a
// structured abstract.
func appendNotices(spans []doc.Span, text string, start int) []doc.Span {
	for start < len(text) {
		s := trim(text, doc.Span{Start: start, End: sentenceEnd(text, start)})
		if at := strings.Index(text[s.Start:s.End], " Copyright "); at > 0 && opensNotice(text[s.Start+at:s.End]) {
			s.End = s.Start + at // the sentence before the notice lacks its full stop
		}
		sentence := text[s.Start:s.End]
		opening := sentence[:min(len(sentence), maxOpening)]
		start = max(s.End, start+1)
		switch sign := strings.Index(sentence, "©"); {
		case len(sentence) < len("© 1"):
		case opensNotice(opening):
			start = noticeEnd(text, s)
			spans = append(spans, doc.Span{Start: s.Start, End: start})
		case sign == 0, sign > 0 && (sentence[sign-1] == ' ' || sentence[sign-1] == '\n' || yearIndex(sentence[sign:]) >= 0):
			s.Start += sign
			start = noticeEnd(text, s)
			spans = append(spans, doc.Span{Start: s.Start, End: start})
		case strings.Contains(sentence, "egistered ") && len(sentence) < 200 && registration.MatchString(sentence):
			spans = append(spans, s)
		case strings.Contains(opening, ":"):
			if label := abstractLabel.FindString(opening[:strings.IndexByte(opening, ':')+1]); label != "" {
				spans = append(spans, doc.Span{Start: s.Start, End: s.Start + len(label)})
			}
		}
	}
	return spans
}

// noticeEnd returns the end of the notice that opens with the sentence first. An
// abstract may follow it at once, even with no full stop between them.
func noticeEnd(text string, first doc.Span) int {
	sentence := text[first.Start:first.End]
	if n := len(copyrightMark.FindString(sentence)); n > 0 && lowerWords(sentence) > 3 && !noticeWords.MatchString(sentence[n:]) {
		return first.Start + n
	}
	end := first.End
	for end < min(len(text), first.Start+maxNotice) {
		next := doc.Span{Start: end, End: sentenceEnd(text, end)}
		gap, sentence := text[end:trim(text, next).Start], text[next.Start:next.End]
		isNames := lowerWords(sentence) < 2 && len(sentence) < 100 && !strings.Contains(gap, "\n")
		if strings.Count(gap, "\n") > 1 || !isNames && !noticeWords.MatchString(sentence) {
			break
		}
		end = next.End
	}
	return end
}

// lowerWords counts the words in lower case, except "of", "the" and the like.
func lowerWords(s string) (n int) {
	for word := range strings.FieldsSeq(s) {
		if startsLower(word) && !isLinkWord(word) {
			n++
		}
	}
	return n
}

// sentenceEnd returns roughly where the sentence at start ends: after a full stop,
// at a blank line, before a line that opens a notice, or
// after a company's name that runs into the next sentence.
func sentenceEnd(text string, start int) int {
	start = len(text) - len(strings.TrimLeftFunc(text[start:], isSpace))
	limit := min(len(text), start+maxNotice)
	for i := start + 1; i+1 < limit; i++ {
		// Most bytes are letters, and the only one that can end a sentence is the last of "Ltd".
		if c := text[i]; (c > '?' || c == ' ') && !endsInLtd(text[:i+1]) {
			continue
		}
		switch next := text[i+1]; text[i] {
		case '.', '?':
			if next <= ' ' || next == "©"[0] || 'A' <= next && next <= 'Z' && i+2 < limit && text[i+2] != '.' {
				return i + 1
			}
		case '\n':
			if next == '\n' || next == '\r' || !startsLower(text[i+1:]) && opensNotice(text[i+1:min(limit, i+maxOpening)]) {
				return i
			}
		case 'd':
			if startsUpper(strings.TrimPrefix(text[i+1:], " ")) {
				return i + 1
			}
		}
	}
	for limit < len(text) && text[limit]&0xc0 == 0x80 {
		limit++
	}
	return limit
}

func endsInLtd(s string) bool { return len(s) >= 3 && s[len(s)-3:] == "Ltd" }
