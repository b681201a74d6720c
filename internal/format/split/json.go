package split

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"keymill/internal/format/textfile"
)

var (
	arrayStart = regexp.MustCompile(`^\[\s*((\[\s*|(null\s*,\s*)*)\{|\]\s*$)`)
	// In JSON Lines, the second line starts another object.
	indentedStart = regexp.MustCompile(`^\{[^\r\n]*[\r\n]\s*"`)
	objectStart   = regexp.MustCompile(`^\{\s*"(\\.|[^"\\])*"\s*:`)
)

// IsJSON reports whether a text starts as a JSON object, or an array of them.
func IsJSON(head string) bool { return objectStart.MatchString(head) || arrayStart.MatchString(head) }

// JSON emits the records of JSON Lines, of an array, or of indented objects,
// and those in the list of an API's reply, such as {"results": [...]}. Line is
// a record's line in JSON Lines, and else its number. Only quotes and brackets
// are looked at, so a malformed record fails alone, when it is parsed.
func JSON(r io.Reader, encoding string, emit func(Record) error) error {
	decoded, err := textfile.NewReader(r, encoding)
	if err != nil {
		return err
	}
	s := jsonScanner{window: window{r: decoded}, emit: emit}
	head := bytes.TrimSpace(s.peek(512))
	inArray := arrayStart.Match(head)
	s.byLine = !inArray && !indentedStart.Match(head)
	for c := s.skipSpace(); c != 0 && err == nil; c = s.skipSpace() {
		if inArray && c == '[' {
			err = s.list(false)
		} else {
			err = s.value(s.byLine, false)
		}
	}
	if err != nil {
		return err
	}
	return s.end(true)
}

type jsonScanner struct {
	window
	emit   func(Record) error
	byLine bool
	// sawBareRecord is set once a record has come that is in no reply's list.
	sawBareRecord bool
	// sawReply is set once a reply has come, after which textFollows need not look.
	sawReply bool
	// lines counts the line ends between records, and indent the bytes since the last.
	lines, indent int
	number        int
}

// skipSpace moves up to the next value and returns its first byte, or 0 at the end.
func (s *jsonScanner) skipSpace() byte {
	for s.indent = 0; ; {
		s.begin()
		switch {
		case s.skipLineEnd():
			s.lines, s.indent = s.lines+1, 0
		case s.skip(" "), s.skip("\t"):
			s.indent++
		case s.skip(","), s.skip("\x00"), s.skip(textfile.BOM): // files that were joined have a mark each
		case len(s.peek(1)) == 0:
			return 0
		default:
			return s.buf[s.at]
		}
	}
}

// list emits the elements of an array, and of the arrays of objects within it,
// as when the pages of a search were saved together.
func (s *jsonScanner) list(inReply bool) error {
	s.at++
	for depth := 1; depth > 0; {
		switch c := s.skipSpace(); {
		case c == 0:
			return s.end(false)
		case c == ']':
			s.at, depth = s.at+1, depth-1
		case c == '[' && s.objectsFollow():
			s.at, depth = s.at+1, depth+1
		case s.skip("null"): // an API's answer for an ID that it does not know
			s.number++
		default:
			if err := s.value(false, inReply); err != nil {
				return err
			}
		}
	}
	return nil
}

var (
	structure     = setOf(`"{}[]`)
	lineStructure = setOf("\"{}[]\r\n")
	stringEnds    = setOf("\"\\\r\n")
	scalarEnds    = setOf(",]{\r\n")
)

// value emits the value that comes next, or the records of its list if it is a reply.
func (s *jsonScanner) value(isLine, inReply bool) error {
	switch first := s.buf[s.at]; {
	case isLine && (s.sawBareRecord || first != '{'):
		return s.restOfLine()
	case first != '{' && first != '[':
		s.at++
		s.seek(scalarEnds)
		return s.send(s.record())
	}
	set, isReply := structure, false
	if isLine {
		set = lineStructure
	}
	var keys replyKeys
	for depth := 0; ; {
		c := s.seek(set)
		switch {
		case c == '"' && s.skipString(&keys, depth, !inReply && !s.sawBareRecord):
		case c == '[' && keys.listsRecords(depth) && s.objectsFollow() && !s.textFollows(&keys):
			if err := s.list(true); err != nil {
				return err
			}
			set, isReply, isLine = structure, true, false
		case c == '{' || c == '[':
			s.at, depth = s.at+1, depth+1
		case c == '}' || c == ']':
			s.at, depth = s.at+1, depth-1
		case isLine:
			return s.restOfLine()
		case len(s.peek(1)) == 0:
			return s.end(false)
		default:
			return s.skipBroken()
		}
		if depth == 0 && isReply {
			return nil
		} else if depth == 0 && !isLine {
			s.sawBareRecord = s.sawBareRecord || !inReply
			record := s.record()
			record.InReply = inReply
			return s.send(record)
		}
	}
}

// restOfLine emits a line of JSON Lines. The file was cut short if it ends inside one.
func (s *jsonScanner) restOfLine() error {
	atEnd := s.seek(lineEnds) == 0
	record := s.record()
	line := bytes.TrimRight(record.Data, " \t,\x00")
	if atEnd && bytes.HasPrefix(line, []byte(`{"`)) && !bytes.HasSuffix(line, []byte("}")) {
		return s.end(false)
	}
	s.sawBareRecord, s.number, record.Data = s.sawBareRecord || s.number > 0, max(s.number, s.lines), line
	return s.send(record)
}

func (s *jsonScanner) send(record Record) error {
	s.number++
	record.Line = s.number
	return s.emit(record)
}

// skipString moves past a string, or returns false at the line end that breaks it.
func (s *jsonScanner) skipString(keys *replyKeys, depth int, noteKey bool) bool {
	s.at++
	if noteKey && depth <= len(keys.last) {
		key, rest, _ := bytes.Cut(s.peek(maxName), []byte(`"`))
		if bytes.HasPrefix(bytes.TrimSpace(rest), []byte(":")) {
			keys.note(strings.ToLower(string(key)), depth)
		}
	}
	for s.seek(stringEnds) == '\\' {
		s.at++
		_ = s.skip(`"`) || s.skip(`\`)
	}
	return s.skip(`"`)
}

func (s *jsonScanner) objectsFollow() bool {
	next := bytes.TrimSpace(s.peek(maxName)[1:])
	return len(next) > 0 && (next[0] == '{' || next[0] == ']')
}

// textFollows reports whether the current object is a record although it has a list such as
// "documents". It is one if a text of its own follows the list, or if it has a title and the list is empty.
func (s *jsonScanner) textFollows(keys *replyKeys) bool {
	const lookAhead = 1 << 20
	if s.sawReply {
		return false
	}
	isEmpty := bytes.HasPrefix(bytes.TrimSpace(s.peek(maxName)[1:]), []byte("]"))
	ahead := len(s.peek(lookAhead))
	value, _ := jsontext.NewDecoder(bytes.NewBuffer(s.buf[s.start:s.at+ahead]), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)).ReadValue()
	object := Members(value)
	has := func(name string) bool { return object.Get(name) != nil }
	keys.hasText = slices.ContainsFunc([]string{"abstract", "text", "body", "bodytext", "fulltext"}, has) || isEmpty && has("title")
	s.sawReply = !keys.hasText
	return keys.hasText
}

// skipBroken fails a record in which a quote is missing, so that its brackets
// cannot be counted. The next record is the one that is indented as it was.
func (s *jsonScanner) skipBroken() error {
	for s.seek(lineEnds) != 0 {
		s.skipLineEnd()
		start := s.peek(s.indent + 1)
		text := bytes.TrimLeft(start, " \t")
		if string(text) == "{" || len(text) > 0 && text[0] == ']' && (len(text) > 1 || s.indent == 0) {
			return s.send(Record{Err: errors.New("the record is not valid JSON: a string is never closed")})
		}
	}
	return s.end(false)
}

// replyKeys follows the keys of an object's two outer levels, to tell whether
// it is a record or an API's reply that holds a list of them.
type replyKeys struct {
	last             [2]string
	hasName, hasText bool
}

func (k *replyKeys) note(key string, depth int) {
	if depth > 0 {
		k.last[depth-1] = key
	}
	k.hasName = k.hasName || depth == 1 && (key == "id" || key == "title" || key == "doi")
	k.hasText = k.hasText || depth == 1 && (key == "abstract" || key == "text")
}

// listsRecords reports whether an array under the latest key may be the list of a reply.
func (k *replyKeys) listsRecords(depth int) bool {
	if k.hasText || depth != 1 && (depth != 2 || !slices.Contains([]string{"message", "response", "resultlist"}, k.last[0])) {
		return false
	}
	switch k.last[depth-1] {
	case "items", "records", "documents", "docs", "papers", "articles", "works", "pubtator3":
		return true
	case "results", "result", "data": // a paper may have these too
		return !k.hasName
	}
	return false
}
