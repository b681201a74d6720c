package xmltree

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"keymill/internal/format/textfile"
)

// Limits on one file.
const (
	MaxBytes = 128 << 20
	MaxDepth = 500
	// MaxNodes counts the elements and runs of text that are kept, at 20 bytes each.
	MaxNodes = 4_000_000
	// MaxExpansion is the most text that the file's own entities may stand for.
	MaxExpansion = 4 << 20
)

var (
	declaredEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)`)
	errTruncated     = errors.New("the XML ends too soon: the file is truncated")
)

// DeclarationBytes is how much of a file DeclaredEncoding looks at.
const DeclarationBytes = 200

// DeclaredEncoding returns the encoding that a file's XML declaration names, or "".
func DeclaredEncoding(data []byte) string {
	// A declaration that can be read as ASCII is wrong if it says UTF-16.
	if m := declaredEncoding.FindSubmatch(data[:min(len(data), DeclarationBytes)]); m != nil && !bytes.EqualFold(m[1], []byte("utf-16")) {
		return string(m[1])
	}
	return ""
}

// Parse reads a file in the encoding that it declares, or else the one given.
// The elements named in emptied are checked, but kept without their content.
func Parse(data []byte, encoding string, emptied ...string) (*Tree, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("the XML is larger than the limit of %d MiB", MaxBytes>>20)
	}
	declared := DeclaredEncoding(data)
	source, err := textfile.Decode(data, cmp.Or(declared, encoding))
	if err != nil && declared != "" && encoding != "" { // the error's advice must work
		source, err = textfile.Decode(data, encoding)
	}
	if err != nil {
		return nil, err
	}
	p := parser{Tree: Tree{source: source, nodes: make([]node, 0, min(len(source)/24, MaxNodes/4))}, emptied: emptied}
	if err := p.parse(); err != nil {
		return nil, fmt.Errorf("line %d: %w", 1+strings.Count(source[:p.at], "\n"), err)
	}
	return &p.Tree, nil
}

type parser struct {
	Tree
	at       int
	open     []int32 // the elements not yet closed
	expanded int     // bytes that entities have stood for so far
	emptied  []string
	// emptying is how many elements are open, from an emptied one inward.
	emptying int
}

func (p *parser) parse() error {
	for p.at < len(p.source) {
		var err error
		switch rest := p.source[p.at:]; {
		case rest[0] != '<':
			err = p.readText()
		case len(rest) == 1:
			err = errTruncated
		case rest[1] == '/':
			err = p.readEndTag()
		case rest[1] == '?':
			err = p.skipPast("?>")
		case rest[1] != '!':
			err = p.readStartTag()
		case strings.HasPrefix(rest, "<!--"):
			err = p.skipPast("-->")
		case strings.HasPrefix(rest, "<![CDATA["):
			err = p.readLiteral()
		default:
			err = p.readDeclaration()
		}
		if err != nil {
			return err
		}
		if len(p.nodes) > MaxNodes {
			return fmt.Errorf("the XML has more than the limit of %d elements and runs of text", MaxNodes)
		}
	}
	if len(p.nodes) == 0 {
		return errors.New("the file holds no XML element")
	}
	if len(p.open) > 0 {
		return errTruncated
	}
	return nil
}

func (p *parser) skipPast(end string) error {
	i := strings.Index(p.source[p.at:], end)
	if i < 0 {
		return errTruncated
	}
	p.at += i + len(end)
	return nil
}

func (p *parser) addText(start, end int, k kind) {
	if len(p.open) > 0 && p.emptying == 0 {
		p.nodes = append(p.nodes, node{name: int32(start), start: int32(start), end: int32(end), next: int32(len(p.nodes) + 1), kind: k})
	}
}

func (p *parser) readText() error {
	length := strings.IndexByte(p.source[p.at:], '<')
	if length < 0 {
		length = len(p.source) - p.at
	}
	if err := p.chargeExpansion(p.source[p.at : p.at+length]); err != nil {
		return err
	}
	p.addText(p.at, p.at+length, text)
	p.at += length
	return nil
}

func (p *parser) readLiteral() error {
	start := p.at + len("<![CDATA[")
	if err := p.skipPast("]]>"); err != nil {
		return err
	}
	p.addText(start, p.at-len("]]>"), literal)
	return nil
}

// scanName returns where the name at start ends, and where it begins without its prefix.
func (p *parser) scanName(start int) (local, end int) {
	local = start
	for end = start; end < len(p.source); end++ {
		if c := p.source[end]; c == ':' {
			local = end + 1
		} else if c <= ' ' || c == '>' || c == '/' {
			break
		}
	}
	return local, end
}

// tagEnd returns the first of '>' and stop that lies outside quotes, or -1.
func (p *parser) tagEnd(from int, stop byte) int {
	for i := from; i < len(p.source); i++ {
		switch c := p.source[i]; c {
		case '>', stop:
			return i
		case '"', '\'':
			length := strings.IndexByte(p.source[i+1:], c)
			if length < 0 {
				return -1
			}
			i += length + 1
		}
	}
	return -1
}

func (p *parser) readStartTag() error {
	name, nameEnd := p.scanName(p.at + 1)
	end := p.tagEnd(nameEnd, '>')
	switch {
	case name == nameEnd:
		return errors.New(`the XML is malformed: "<" opens no tag`)
	case end < 0:
		return errTruncated
	case len(p.open) == 0 && len(p.nodes) > 0:
		return errors.New("the XML is malformed: it has a second root element")
	case len(p.open) == MaxDepth:
		return fmt.Errorf("elements nest deeper than the limit of %d", MaxDepth)
	}
	index := int32(len(p.nodes))
	p.nodes = append(p.nodes, node{name: int32(name), start: int32(nameEnd), end: int32(end), next: index + 1})
	if p.source[end-1] != '/' {
		p.open = append(p.open, index)
		if p.emptying > 0 || slices.Contains(p.emptied, p.source[name:nameEnd]) {
			p.emptying++
		}
	} else if p.emptying > 0 {
		p.nodes = p.nodes[:index]
	}
	p.at = end + 1
	return nil
}

func (p *parser) readEndTag() error {
	start, end := p.scanName(p.at + 2)
	if end == len(p.source) {
		return errTruncated
	}
	if len(p.open) == 0 {
		return fmt.Errorf("the XML is malformed: </%.40s> closes nothing", p.source[start:end])
	}
	last := &p.nodes[p.open[len(p.open)-1]]
	if name := p.source[last.name:last.start]; name != p.source[start:end] {
		return fmt.Errorf("the XML is malformed: </%.40s> closes <%.40s>", p.source[start:end], name)
	}
	last.next = int32(len(p.nodes))
	if p.emptying = max(0, p.emptying-1); p.emptying > 0 {
		p.nodes = p.nodes[:len(p.nodes)-1]
	}
	p.open = p.open[:len(p.open)-1]
	p.at = end
	return p.skipPast(">")
}

// readDeclaration reads <!DOCTYPE …> as far as its inner declarations, or one of those.
func (p *parser) readDeclaration() error {
	end := p.tagEnd(p.at, '[')
	if end < 0 {
		return errTruncated
	}
	if declaration, ok := strings.CutPrefix(p.source[p.at:end], "<!ENTITY"); ok && len(p.nodes) == 0 {
		if err := p.declareEntity(declaration); err != nil {
			return err
		}
	}
	p.at = end + 1
	return nil
}
