package xmltree

import (
	"fmt"
	"html"
	"iter"
	"strings"
)

const maxEntityName = 40

// declareEntity records `name "value"`, with the entities declared before it
// expanded. One that names a file or an address stands for nothing.
func (p *parser) declareEntity(declaration string) error {
	declaration = strings.TrimSpace(declaration)
	end := strings.IndexAny(declaration, " \t\r\n")
	if end < 0 {
		return nil
	}
	name, value := declaration[:end], strings.TrimSpace(declaration[end:])
	if value[0] != '"' && value[0] != '\'' {
		value = ""
	}
	value = strings.Trim(value, `"'`)
	if err := p.chargeExpansion(value); err != nil {
		return err
	}
	if p.entities == nil {
		p.entities = map[string]string{}
	}
	p.entities[name] = unescape(value, p.entities)
	return nil
}

// chargeExpansion counts what s will grow by, before any of it is built.
func (p *parser) chargeExpansion(s string) error {
	if len(p.entities) == 0 {
		return nil
	}
	for _, name := range references(s) {
		if p.expanded += len(p.entities[name]); p.expanded > MaxExpansion {
			return fmt.Errorf("entities expand past the limit of %d MiB", MaxExpansion>>20)
		}
	}
	return nil
}

// references yields the offset and name of each "&name;".
func references(s string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at := 0; ; at++ {
			i := strings.IndexByte(s[at:], '&')
			if i < 0 {
				return
			}
			at += i
			name, _, closed := strings.Cut(s[at+1:min(len(s), at+maxEntityName)], ";")
			if closed && !strings.ContainsAny(name, " &\n") && !yield(at, name) {
				return
			}
		}
	}
}

// unescape decodes the file's own entities, numeric ones, and HTML's names,
// which are those of the publishers' DTDs. An unknown one becomes a space.
func unescape(s string, entities map[string]string) string {
	var b strings.Builder
	done := 0
	for at, name := range references(s) {
		reference := s[at : at+len(name)+2]
		value, ok := entities[name]
		if !ok {
			if value = html.UnescapeString(reference); len(value) > 1 && strings.HasSuffix(value, ";") {
				value = " "
			}
		}
		b.WriteString(s[done:at])
		b.WriteString(value)
		done = at + len(reference)
	}
	if done == 0 {
		return s
	}
	b.WriteString(s[done:])
	return b.String()
}
