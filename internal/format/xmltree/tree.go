// Package xmltree parses XML into a flat, read-only tree.
//
// Publishers' XML is mostly markup, and encoding/xml, which allocates for every
// name and attribute, would take as long to read a paper as keymill takes to
// extract from it. Here a node is a few offsets into the source, and attributes
// and entities are read only when asked for. Namespace prefixes are ignored.
// Nothing outside the file is ever loaded.
package xmltree

import (
	"iter"
	"slices"
	"strings"
)

// Tree is a parsed file. It is not safe for concurrent use.
type Tree struct {
	source   string
	nodes    []node
	entities map[string]string
}

// node is an element, whose attributes are source[start:end], or a run of text,
// which has no name. Its descendants follow it, up to next.
type node struct {
	name, start, end, next int32
	kind                   kind
}

type kind uint8

const (
	element kind = iota
	text
	literal // a CDATA section
)

// Node is an element or a run of text. The zero Node stands for one that was not
// found: it has no name, children or text, so that lookups can be chained.
type Node struct {
	tree  *Tree
	index int32
}

// Root returns the outermost element.
func (t *Tree) Root() Node { return Node{t, 0} }

// Exists reports whether n is not the zero Node.
func (n Node) Exists() bool { return n.tree != nil }

// IsText reports whether n is a run of text.
func (n Node) IsText() bool { return n.Exists() && n.tree.nodes[n.index].kind != element }

// Name returns an element's name without its prefix.
func (n Node) Name() string {
	if !n.Exists() {
		return ""
	}
	raw := &n.tree.nodes[n.index]
	return n.tree.source[raw.name:raw.start]
}

// Attr returns an attribute as written, or "". The name includes any prefix.
func (n Node) Attr(name string) string {
	if !n.Exists() || n.IsText() {
		return ""
	}
	raw := n.tree.nodes[n.index]
	for rest := n.tree.source[raw.start:raw.end]; ; {
		key, after, _ := strings.Cut(rest, "=")
		if after = strings.TrimSpace(after); after == "" {
			return ""
		}
		var value string
		if value, rest, _ = strings.Cut(after[1:], after[:1]); strings.TrimSpace(key) == name {
			return value
		}
	}
}

// Children yields the elements and text directly inside n.
func (n Node) Children() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if !n.Exists() {
			return
		}
		nodes := n.tree.nodes
		for i := n.index + 1; i < nodes[n.index].next && yield(Node{n.tree, i}); {
			i = nodes[i].next
		}
	}
}

// Child returns the first element of that name directly inside n.
func (n Node) Child(name string) Node {
	for child := range n.Children() {
		if child.Name() == name {
			return child
		}
	}
	return Node{}
}

// All yields the elements inside n that have one of the names, but not those
// that lie inside another such.
func (n Node) All(names ...string) iter.Seq[Node] {
	return n.AllFunc(func(name string) bool { return slices.Contains(names, name) })
}

// AllFunc is All for the names that a function accepts.
func (n Node) AllFunc(accepts func(name string) bool) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if !n.Exists() {
			return
		}
		nodes := n.tree.nodes
		for i := n.index + 1; i < nodes[n.index].next; i++ {
			if found := (Node{n.tree, i}); nodes[i].kind == element && accepts(found.Name()) {
				if !yield(found) {
					return
				}
				i = nodes[i].next - 1
			}
		}
	}
}

// Find returns the first of All.
func (n Node) Find(names ...string) Node {
	for found := range n.All(names...) {
		return found
	}
	return Node{}
}

// Text returns all the text in n, with entities decoded.
func (n Node) Text() string {
	if !n.Exists() {
		return ""
	}
	if n.IsText() {
		return n.tree.decode(n.tree.nodes[n.index])
	}
	var b strings.Builder
	for _, raw := range n.tree.nodes[n.index:n.tree.nodes[n.index].next] {
		if raw.kind != element {
			b.WriteString(n.tree.decode(raw))
		}
	}
	return b.String()
}

func (t *Tree) decode(raw node) string {
	s := t.source[raw.start:raw.end]
	if raw.kind == literal {
		return s
	}
	return unescape(s, t.entities)
}
