package webpage

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"keymill/internal/doc"
	"keymill/internal/format/outline"
	"keymill/internal/format/structure"
	"keymill/internal/support/tex"
	"keymill/internal/support/wordset"
)

// walker flattens a page into blocks.
type walker struct {
	blocks []block
	// ranges holds, for each element with several blocks, the first and the one
	// after the last. An element comes after those inside it.
	ranges [][2]int

	// selective leaves out navigation, figures and the like.
	selective bool

	text   strings.Builder
	linked int // the bytes of text that are in links
	state
}

// state is what the open elements say of the text in them.
type state struct {
	level                        int
	kind                         doc.SectionKind
	inLink, inTable, inReference bool
}

type block struct {
	outline.Block
	// minor marks a row of links, or a short cell of a table.
	minor bool
}

func (b block) isProse() bool { return !b.minor && b.Level == 0 && outline.IsProse(b.Text) }

func walk(root *html.Node, selective bool) *walker {
	w := &walker{selective: selective}
	w.element(root)
	w.flush()
	return w
}

func (w *walker) proseBytes() int {
	n := 0
	for _, b := range w.blocks {
		if b.isProse() {
			n += len(b.Text)
		}
	}
	return n
}

var (
	notText         = wordset.Of(`head script style noscript template button select textarea svg iframe object audio video canvas rt`)
	omittedElements = wordset.Of(`nav aside footer label dialog figure figcaption caption`)
	omittedRoles    = wordset.Of(`navigation contentinfo complementary search dialog alertdialog menu menubar doc-footnote doc-endnotes doc-noteref`)
	// omittedClasses are whole class names, and IDs.
	omittedClasses = wordset.Of(`sidebar footer navbar nav menu breadcrumb breadcrumbs share cookie-banner advertisement comments toc
		authors author-list affiliations fig figs figure caption table-wrap footnote footnotes sr-only visually-hidden headerlink
		ltx_authors ltx_note ltx_page_footer ltx_tag_equation katex-html mathjax_preview`)
	blockElements = wordset.Of(`p div section article main header body li ul ol dl dt dd blockquote pre table tr td th hr address
		details summary form fieldset center h1 h2 h3 h4 h5 h6`)

	partClass = regexp.MustCompile(`^(?:\w+[_-]+)?(abstract|abstractsection|keywords|kwd-group|references|ref-list|biblist|bibliography)$`)
	partKinds = map[string]doc.SectionKind{
		"abstract": doc.Abstract, "abstractsection": doc.Abstract, "keywords": doc.KeywordBlock, "kwd-group": doc.KeywordBlock,
		"references": doc.References, "ref-list": doc.References, "biblist": doc.References, "bibliography": doc.References,
	}
)

func (w *walker) element(n *html.Node) {
	names := strings.Fields(strings.ToLower(attribute(n, "class") + " " + attribute(n, "id")))
	isWrapper := n.Data == "html" || n.Data == "body" || n.Data == "main" || n.Data == "article"
	switch {
	case notText[n.Data], w.selective && (omittedElements[n.Data] || omittedRoles[attribute(n, "role")]):
		return
	case w.selective && !isWrapper && slices.ContainsFunc(names, func(name string) bool { return omittedClasses[name] }):
		return
	case n.Data == "math":
		w.write(outline.Formula(textOf(n)))
		return
	case n.Data == "sup":
		w.write(outline.Superscript(w.text.String(), doc.OneLine(textOf(n))))
		return
	case n.Data == "br" && n.PrevSibling != nil && n.PrevSibling.Data == "br":
		w.flush()
	case n.Data == "br":
		w.write(" ")
	}
	// A reference is one block, whatever elements it is made of.
	isBlock := blockElements[n.Data] && !w.inReference
	if isBlock {
		w.flush()
	} else if blockElements[n.Data] {
		w.write(" ")
	}
	outer, first := w.state, len(w.blocks)
	w.enter(n, names, isBlock && !isWrapper)
	for child := range n.ChildNodes() {
		switch child.Type {
		case html.TextNode:
			w.write(child.Data)
		case html.ElementNode:
			w.element(child)
		}
	}
	if isBlock {
		w.flush()
	}
	if len(w.blocks) > first+1 {
		w.ranges = append(w.ranges, [2]int{first, len(w.blocks)})
	}
	if w.kind != outer.kind {
		w.demoteLongPart(w.blocks[first:])
	}
	w.state = outer
}

func (w *walker) enter(n *html.Node, names []string, isBlock bool) {
	w.inLink = w.inLink || n.Data == "a" && attribute(n, "href") != ""
	w.inTable = w.inTable || n.Data == "table"
	w.inReference = w.inReference || w.kind == doc.References && n.Data == "li"
	if !isBlock {
		return
	}
	if len(n.Data) == 2 && n.Data[0] == 'h' && n.Data != "hr" {
		w.level = int(n.Data[1] - '0')
		return
	}
	for _, name := range names {
		if m := partClass.FindStringSubmatch(name); m != nil && (w.kind == doc.Body || partKinds[m[1]] != doc.Abstract) {
			w.kind = partKinds[m[1]]
		}
	}
}

// demoteLongPart turns blocks back into Body if they are too long for an abstract
// or for keywords, as is a whole page of the class "view-abstract".
func (w *walker) demoteLongPart(blocks []block) {
	limit, length := map[doc.SectionKind]int{doc.Abstract: 6000, doc.KeywordBlock: 1000}[w.kind], 0
	for _, b := range blocks {
		length += len(b.Text)
	}
	for i := range blocks {
		if limit > 0 && length > limit && blocks[i].Kind == w.kind {
			blocks[i].Kind = doc.Body
		}
	}
}

func (w *walker) write(s string) {
	if w.text.WriteString(s); w.inLink {
		w.linked += len(strings.TrimSpace(s))
	}
}

func (w *walker) flush() {
	if text := doc.OneLine(tex.Field(w.text.String())); text != "" {
		b := block{Block: outline.Block{Text: text, Level: w.level, Kind: w.kind}}
		b.minor = w.level == 0 && w.kind == doc.Body && (2*w.linked > len(text) || w.inTable && !outline.IsProse(text))
		w.blocks = append(w.blocks, b)
	}
	w.text.Reset()
	w.linked = 0
}

// fill gives the paper its title, and the blocks that follow the title within
// the smallest element that holds both that and nearly all the page's prose.
func (w *walker) fill(paper *outline.Paper, title, pageTitle string) {
	at := w.titleBlock(title, pageTitle)
	if paper.Title = title; title == "" && at >= 0 {
		paper.Title = w.blocks[at].Text
	} else if title == "" {
		paper.Title = pageTitle
	}
	prose := make([]int, len(w.blocks)+1) // before each block
	for i, b := range w.blocks {
		if prose[i+1] = prose[i]; b.isProse() {
			prose[i+1] += len(b.Text)
		}
	}
	total, first, limit := prose[len(w.blocks)], 0, len(w.blocks)
	if at >= 0 && 2*prose[at] <= total {
		first = at + 1
		for _, r := range w.ranges {
			if r[0] <= at && at < r[1] && total > 0 && 100*(total-prose[r[1]]) <= 3*total && !w.isPaperPart(r[1]) {
				limit = r[1]
				break
			}
		}
	}
	pastReferences := false // what follows their list under no heading is the site's
	for _, b := range w.blocks[first:limit] {
		pastReferences = b.Level == 0 && (pastReferences || b.Kind == doc.References)
		if !b.minor && (!pastReferences || b.Kind != doc.Body || outline.IsProse(b.Text)) {
			paper.Add(b.Block)
		}
	}
}

// isPaperPart reports whether a block still belongs to the paper, as its references do.
func (w *walker) isPaperPart(i int) bool {
	return i < len(w.blocks) && (w.blocks[i].Kind != doc.Body || structure.IsHeading(w.blocks[i].Text))
}

// titleBlock finds the block that shows the title, or returns -1. With no
// metadata, that is the heading which the page's own title repeats, or its first <h1>.
func (w *walker) titleBlock(title, pageTitle string) int {
	fold := func(s string) string { return strings.ToLower(strings.Join(strings.Fields(s), "")) }
	title, pageTitle = fold(title), fold(pageTitle)
	best, bestScore := -1, 0
	for i, b := range w.blocks {
		if len(b.Text) > 1000 || !outline.MayBeTitle(b.Block) {
			continue
		}
		score := 0
		switch text := fold(b.Text); {
		case title != "" && strings.TrimPrefix(text, "title:") == title:
			score = 2000 + min(b.Level, 1)
		case b.Level > 0 && strings.Contains(pageTitle, text) && (b.Level == 1 || 2*len(text) > len(pageTitle)):
			score = 1 + len(text)
		case b.Level == 1:
			score = 1
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}
