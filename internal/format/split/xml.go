package split

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"keymill/internal/format/textfile"
	"keymill/internal/format/xmltree"
)

const (
	maxName = 64
	// maxEntities bounds a file's entity declarations, which every record repeats.
	maxEntities = 64 << 10
)

// XML emits each element that has one of the names, and lies in no other such,
// as a numbered record for xmltree.Parse. It looks only at the names of tags,
// so a malformed record fails alone, when it is parsed. Files may be joined.
func XML(r io.Reader, encoding string, names []string, emit func(Record) error) error {
	in := bufio.NewReader(r)
	head, err := in.Peek(xmltree.DeclarationBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	decoded, err := textfile.NewReader(in, cmp.Or(xmltree.DeclaredEncoding(head), encoding))
	if err != nil {
		return err
	}
	s := xmlScanner{window: window{r: decoded}}
	root := ""
	for number := 1; ; {
		name, closes, found := s.nextTag(true)
		switch {
		case len(s.entities) > maxEntities:
			return errors.New("the file's entity declarations are over the limit of 64 KiB")
		case !found:
			return s.end(root == "")
		case closes && string(name) == root:
			root = ""
		case !closes && slices.Contains(names, string(name)):
			record, ok := s.element(string(name), encoding)
			if !ok {
				return s.end(false)
			}
			record.Number, number = number, number+1
			if err := emit(record); err != nil {
				return err
			}
		case !closes && root == "":
			if root = string(name); s.closeTag() {
				root = ""
			}
		}
	}
}

// RootElement returns the name of the first element in the start of a file, or
// "" if it does not start as XML does.
func RootElement(head string) string {
	if !strings.HasPrefix(head, "<") {
		return ""
	}
	s := xmlScanner{window: window{buf: []byte(head), r: strings.NewReader("")}}
	name, _, _ := s.nextTag(false)
	return string(name)
}

type xmlScanner struct {
	window
	entities []byte
}

var (
	nameEnds = setOf(" \t\r\n/>")
	tagParts = setOf(`"'>`)
)

// nextTag moves just past the "<" of the next start or end tag, and returns its
// name without a prefix. With restart, the window's record begins at that "<".
func (s *xmlScanner) nextTag(restart bool) (name []byte, closes, found bool) {
	for s.seekByte('<') {
		if restart {
			s.begin()
		}
		s.at++
		switch name = s.peek(maxName); {
		case len(name) == 0 || name[0] == '?':
		case name[0] == '!':
			s.declaration(restart)
		default:
			name, closes = bytes.CutPrefix(name, []byte("/"))
			start, end := 0, 0
			for ; end < len(name) && !nameEnds[name[end]]; end++ {
				if name[end] == ':' {
					start = end + 1
				}
			}
			return name[start:end], closes, true
		}
	}
	return nil, false, false
}

// declaration moves past a comment, CDATA or an entity's declaration, all of which may hold a "<".
func (s *xmlScanner) declaration(outsideRecord bool) {
	switch {
	case s.skip("!--"):
		s.skipPast("-->")
	case s.skip("![CDATA["):
		s.skipPast("]]>")
	case outsideRecord && s.skip("!ENTITY"):
		s.closeTag()
		if declared := s.record().Data; len(s.entities) <= maxEntities && !bytes.Contains(s.entities, declared) {
			s.entities = append(s.entities, declared...)
		}
	}
}

func (s *xmlScanner) skipPast(end string) {
	for s.seekByte(end[0]) && !s.skip(end) {
		s.at++
	}
}

// closeTag moves past the current tag, and reports whether it ends with "/>".
func (s *xmlScanner) closeTag() (empty bool) {
	for c := s.seek(tagParts); c != 0; c = s.seek(tagParts) {
		if s.at++; c == '>' {
			return bytes.HasSuffix(s.buf[:s.at], []byte("/>"))
		}
		s.skipPast(string(c))
	}
	return false
}

// element reads on from a start tag. It returns false if the stream ends first.
func (s *xmlScanner) element(name, encoding string) (Record, bool) {
	for open := !s.closeTag(); open; {
		next, closes, found := s.nextTag(false)
		switch {
		case !found:
			return Record{}, false
		case string(next) != name:
		case closes:
			s.closeTag()
			open = false
		default:
			s.at--
			return Record{Err: errors.New("the XML is malformed: <" + name + "> is never closed")}, true
		}
	}
	record := s.record()
	if s.entities != nil {
		record.Data = slices.Concat(s.entities, record.Data)
	}
	if encoding != "" && textfile.Check(string(record.Data)) != nil { // the file's declaration is wrong
		text, err := textfile.Decode(record.Data, encoding)
		record.Data, record.Err = []byte(text), err
	}
	return record, true
}
