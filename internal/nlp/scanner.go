package nlp

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"keymill/internal/doc"
	"keymill/internal/support/tex"
)

// scanner cuts text into tokens by the conventions of the treebanks.
type scanner struct {
	text   string
	tokens []doc.Token
}

// scan appends the tokens of text[start:] to tokens.
func scan(tokens []doc.Token, text string, start int) []doc.Token {
	s := scanner{text, tokens}
	for i := start; i < len(text); {
		if text[i] <= ' ' {
			i++
			continue
		}
		if end := asciiWordEnd(text, i); end > i && end < len(text) && text[end] == ' ' { // most words
			i = s.add(i, end, text[i:end])
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case isLetterOrDigit(r) || s.texLetter(i) > 0:
			i = s.word(i)
		case r == '.' && strings.HasPrefix(text[i:], ".NET") && (i == 0 || text[i-1] == ' ') && !isLetter(s.at(i+4)):
			i = s.emit(i, i+4)
		case r == '°' && (s.at(i+size) == 'C' || s.at(i+size) == 'F') && !isLetter(s.at(i+size+1)):
			i = s.emit(i, i+size+1)
		case isSpace(r) || isInvisible(r):
			i += size
		default:
			i = s.emit(i, s.markEnd(i, r, size))
		}
	}
	return s.tokens
}

func asciiWordEnd(text string, i int) int {
	for i < len(text) && isLetter(text[i]) {
		i++
	}
	return i
}

func (s *scanner) emit(start, end int) int {
	word := s.text[start:end]
	for i := range len(word) {
		if word[i] >= utf8.RuneSelf || word[i] == '\\' {
			word = strings.Join(strings.FieldsFunc(Plain(withTeXLetters(word)), isSpace), "")
			break
		}
	}
	return s.add(start, end, word)
}

func (s *scanner) add(start, end int, word string) int {
	s.tokens = slices.Grow(s.tokens, 1)[:len(s.tokens)+1] // the new element is already zero
	t := &s.tokens[len(s.tokens)-1]
	t.Start, t.End, t.Word = start, end, word
	return end
}

// withTeXLetters replaces the letters of a word that are written in TeX.
func withTeXLetters(word string) string {
	var b strings.Builder
	for word != "" {
		letter, size := tex.Letter(word)
		if size == 0 {
			letter, size = word[:1], 1
		}
		b.WriteString(letter)
		word = word[size:]
	}
	return b.String()
}

// at returns the byte at i, or 0 past the end.
func (s *scanner) at(i int) byte {
	if i < len(s.text) {
		return s.text[i]
	}
	return 0
}

// texLetter returns the size of the letter at i if it is written in TeX, as \"o is, or else 0.
func (s *scanner) texLetter(i int) int {
	if c := s.text[i]; c != '\\' && c != '{' && c != '$' {
		return 0
	}
	_, size := tex.Letter(s.text[i:])
	return size
}

// markEnd finds the end of the punctuation mark or symbol r at i.
func (s *scanner) markEnd(i int, r rune, size int) int {
	end := i + size
	if strings.ContainsRune(".-_*`", r) {
		for s.at(end) == byte(r) {
			end++
		}
	}
	for s.at(end) >= utf8.RuneSelf {
		next, n := utf8.DecodeRuneInString(s.text[end:])
		if !unicode.IsMark(next) {
			break
		}
		end += n
	}
	return end
}

// word emits the word at start, with its clitic if it has one.
func (s *scanner) word(start int) int {
	end := s.runEnd(start)
	switch s.at(end) {
	case ' ':
	case ',':
		end = max(end, s.locantsEnd(start))
	case '.':
		end = s.dotEnd(start, end)
	case ':', '@':
		end = s.addressEnd(end)
	case '+', '#':
		if strings.HasPrefix(s.text[end:], "++") && isLetter(s.text[end-1]) && !isLetter(s.at(end+2)) {
			end = s.runEnd(end + 2) // C++, C++11
		} else if s.at(end) == '#' && (s.text[start:end] == "C" || s.text[start:end] == "F") {
			end++
		}
	case '\'', "’"[0]:
		if last := s.locantsEnd(start); last > end {
			return s.emit(start, last)
		}
		return s.apostrophe(start, end)
	}
	return s.emit(start, end)
}

// runEnd finds the end of the letters and digits at i. Decimal points,
// thousands separators and invisible characters do not interrupt them.
func (s *scanner) runEnd(i int) int {
	start, end := i, i
	for i < len(s.text) {
		c := s.text[i]
		switch {
		case isLetter(c) || isDigit(c):
			i++
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRuneInString(s.text[i:])
			i += size
			if isInvisible(r) {
				if next, ok := nextLine(s.text, i); ok && r == softHyphen {
					i = next
				}
				continue
			}
			if !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) {
				return end
			}
		case c != ' ' && i > start && s.joins(start, i):
			i++
		case c != ' ' && s.texLetter(i) > 0:
			i += s.texLetter(i)
		default:
			return end
		}
		end = i
	}
	return end
}

// joins reports whether the ASCII mark at i belongs inside the word at start.
func (s *scanner) joins(start, i int) bool {
	before, after := s.text[i-1], s.at(i+1)
	switch s.text[i] {
	case '.':
		return isDigit(after) && (isDigit(before) || i == start+1 && unicode.IsUpper(rune(before))) // 0.05, A.2
	case ',':
		return isDigit(before) && isDigit(after) && isDigit(s.at(i+2)) && isDigit(s.at(i+3)) && !isDigit(s.at(i+4))
	case '_':
		return isLetter(after) || isDigit(after)
	case '&':
		return isCapital(before) && isCapital(after) // R&D
	}
	return false
}

// locants matches the positions that open a chemical name, up to the letter
// after their hyphen: "2,4-d", "N,N'-d", "α1,3-f", "5′-n".
var locants = regexp.MustCompile(`^((?:[αβ]?\d{1,2}[a-zA-Z]?|[NOSCEZRopmαβω])['’′″]*(?:,(?:\d{1,2}[a-zA-Z]?|[NOSCEZRopmαβω])['’′″]*)*)[-‐‑]\d?[\pL(\[]`)

// locantsEnd returns the end of the locants at start, or start if there are none.
func (s *scanner) locantsEnd(start int) int {
	const longest = 60
	near := s.text[start:min(len(s.text), start+longest)]
	near, _, _ = strings.Cut(near, " ")
	if !strings.ContainsAny(near, "-‐‑") {
		return start
	}
	if m := locants.FindStringSubmatchIndex(near); m != nil {
		return start + m[3]
	}
	return start
}

// nextLine returns where the next line's text starts, if only spaces and one
// line break follow i.
func nextLine(text string, i int) (int, bool) {
	rest := strings.TrimLeft(text[i:], " \t")
	line := strings.TrimPrefix(strings.TrimPrefix(rest, "\r"), "\n")
	return len(text) - len(strings.TrimLeft(line, " \t")), len(line) < len(rest)
}

// dotEnd returns where a word ends if a full stop follows it. An abbreviation, an
// address and a name such as "Node.js" include the full stop.
func (s *scanner) dotEnd(start, dot int) int {
	word := s.text[start:dot]
	if isLetter(s.at(dot + 1)) {
		end := s.runEnd(dot + 1)
		if ending := s.text[dot+1 : end]; fileEndings[ending] {
			return end
		} else if domains[ending] {
			return s.addressEnd(dot)
		}
	}
	if word == "www" {
		return s.addressEnd(dot)
	}
	if len(word) == 1 && isLetter(word[0]) || word == "Ph" {
		end := dot + 1
		for isLetter(s.at(end)) && s.at(end+1) == '.' {
			end += 2
		}
		if end > dot+1 { // e.g., U.S., Ph.D.
			return end
		}
	}
	keepsDot := abbreviations[word] ||
		numberAbbreviations[word] && startsWith(s.wordAfter(dot+1), unicode.IsDigit) ||
		len(word) == 1 && unicode.IsUpper(rune(word[0])) && s.isInitial(dot)
	if keepsDot {
		return dot + 1
	}
	return dot
}

// isInitial is true for the dot in "E. coli" and "by J. Smith", but not in "at 300 K. Samples".
func (s *scanner) isInitial(dot int) bool {
	next := s.wordAfter(dot + 1)
	if next == "" || sentenceStarters[next] || isDigit(next[0]) {
		return false
	}
	if isLowerWord(next) || len(s.tokens) == 0 {
		return true
	}
	previous := s.tokens[len(s.tokens)-1].Word
	switch previous {
	case ",", ".", ";", ":", "(", "]", "&", "and", "by", "thank":
		return true
	case "Fig.", "Figure", "Table", "Appendix", "Section":
		return false
	}
	return startsWith(previous, unicode.IsUpper)
}

func (s *scanner) wordAfter(i int) string {
	i = len(s.text) - len(strings.TrimLeftFunc(s.text[i:], isSpace))
	return s.text[i:s.runEnd(i)]
}

// addressEnd extends a word over a web or mail address that it begins.
func (s *scanner) addressEnd(end int) int {
	rest := s.text[end:]
	mail := rest[0] == '@'
	if rest[0] == ':' && !strings.HasPrefix(rest, "://") {
		return end
	}
	const longest = 2000
	n := 1
	for n < min(len(rest), longest) && (isLetter(rest[n]) || isDigit(rest[n]) || strings.IndexByte("./-_~%?=&#+:", rest[n]) >= 0) {
		n++
	}
	address := strings.TrimRight(rest[:n], ".?:")
	if mail && !isMailHost(address) { // Fe3O4@SiO2 is a material
		return end
	}
	return end + len(address)
}

func isMailHost(host string) bool {
	dot := strings.LastIndexByte(host, '.')
	return dot > 0 && isLowerWord(host[dot+1:])
}

// apostrophe emits a word that an apostrophe may follow: "cell" "'s",
// "do" "n't", or "O'Brien" whole.
func (s *scanner) apostrophe(start, end int) int {
	r, size := utf8.DecodeRuneInString(s.text[end:])
	if r != '\'' && r != '’' || !isLetter(s.at(end+size)) {
		return s.emit(start, end)
	}
	last := s.runEnd(end + size)
	switch tail := s.text[end+size : last]; {
	case clitics[tail]:
		return s.emit(s.emit(start, end), last)
	case (tail == "t" || tail == "T") && end-start > 1 && s.text[end-1]|0x20 == 'n' && consistsOf(s.text[start:end], isASCIILetter):
		return s.emit(s.emit(start, end-1), last)
	case isDigit(s.text[end-1]): // 5'UTR
		return s.emit(start, end)
	}
	return s.emit(start, last)
}
