package structure

import (
	"strings"

	"keymill/internal/support/wordset"
)

// lastLabelWords are those with which a heading of a structured abstract can end.
var lastLabelWords = wordset.Of(`abstract summary background context importance introduction objective objectives aim aims purpose purposes
	rationale design setting participants patients method methods methodology approach measures result results findings
	discussion conclusion conclusions interpretation significance relevance implications limitations value`)

// maxLabel is the length of the longest such heading, in bytes.
const maxLabel = 48

// withColons sets apart the headings that a database has run into the text of a
// structured abstract: "MethodsPatient records" becomes "Methods: Patient records".
// A sentence may start with a name such as DesignBuilder, so it takes two
// different headings, or one such as "Background" at the very start.
func withColons(abstract string) string {
	var b strings.Builder
	// done is how much has been copied, first the first heading, and sure whether the abstract is structured.
	done, first, sure := 0, "", false
	for start := 0; start < len(abstract); {
		label := labelAt(abstract[start:min(len(abstract), start+maxLabel)])
		if label == "" {
			next := strings.IndexAny(abstract[start:], ".?\n")
			if next < 0 {
				break
			}
			start = len(abstract) - len(strings.TrimLeft(abstract[start+next+1:], " )"))
			continue
		}
		if first == "" {
			first, sure = label, start == 0 && openingLabels[strings.ToLower(label)]
		}
		sure = sure || label != first
		if b.WriteString(abstract[done:start]); start > done && !isSpace(rune(abstract[start-1])) {
			b.WriteByte(' ')
		}
		b.WriteString(label + ": ")
		start = len(abstract) - len(strings.TrimLeft(abstract[start+len(label):], " "))
		done = start
	}
	if !sure {
		return abstract
	}
	return b.String() + abstract[done:]
}

var openingLabels = wordset.Of(`abstract background introduction purpose objective objectives`)

// labelAt returns the heading with which a sentence starts, if the next word has a capital
// and nothing but a space lies between them.
func labelAt(s string) string {
	if !startsUpper(s) {
		return ""
	}
	isUpper := func(i int) bool { return i < len(s) && 'A' <= s[i] && s[i] <= 'Z' }
	isLower := func(i int) bool { return i < len(s) && 'a' <= s[i] && s[i] <= 'z' }
	for word, i := 0, 1; i < len(s); i++ {
		isLetter := isUpper(i) || isLower(i)
		glued := isLower(i-1) && (isUpper(i) || '0' <= s[i] && s[i] <= '9') || isUpper(i) && isLower(i+1)
		if (glued || s[i] == ' ' && isUpper(i+1)) && lastLabelWords[strings.ToLower(s[word:i])] && abstractLabel.MatchString(s[:i]+":") {
			return s[:i]
		}
		switch {
		case !isLetter && !strings.Contains(" /,&", s[i:i+1]):
			return ""
		case !isLetter:
			word = i + 1
		}
	}
	return ""
}
