// Package bioc reads documents in BioC, as XML or JSON (Comeau et al., 2013).
// Annotated corpora come in it, and so do NCBI's dumps of PubMed and PMC.
package bioc

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"keymill/internal/doc"
	"keymill/internal/format/rows"
	"keymill/internal/format/standoff"
	"keymill/internal/format/structure"
)

// part is a document, a passage or a sentence. Any of them may hold annotations.
type part struct {
	Infons      infons
	ID          scalar
	PMCID       scalar // as PubTator 3 gives it
	Offset      int
	Text        string
	Passages    []part
	Sentences   []part
	Annotations []annotation
	Relations   []relation
}

// infons are BioC's pairs of a key and a value.
type infons map[string]string

// concept returns an annotation's ID, for which corpora have different keys.
func (m infons) concept() string {
	return cmp.Or(m["identifier"], m["Identifier"], m["MESH"], m["MeSH"], m["concept_id"], m["NCBI Gene"], m["NCBI Taxonomy"], m["OMIM"])
}

type annotation struct {
	ID        scalar
	Infons    infons
	Text      string
	Locations []location
}

type location struct{ Offset, Length int }

type relation struct {
	Infons infons
	Nodes  []node
}

type node struct {
	RefID scalar
	Role  string
}

// maxGap is the most blank space that is put between two passages to keep the
// file's offsets. After a wider gap, a document's offsets are smaller than the file's.
const maxGap = 64

// builder writes a document's passages one after another.
type builder struct {
	doc  doc.Document
	text strings.Builder
	// points counts the code points in text.
	points int
	// packed puts each passage one character after the last, whatever its offset.
	packed bool
	// runs are the passages and sentences that have text.
	runs        []run
	annotations []annotation
	relations   []relation
}

// run has a text's offset in the file, and its first byte in the document.
type run struct{ offset, start int }

func build(document part) (*doc.Document, *standoff.Labels, error) {
	if document.Passages == nil {
		return nil, nil, errors.New("the BioC document has no passage")
	}
	d, labels := layOut(document, false)
	// BC5CDR's passages have offsets that count each "&apos;" as six characters,
	// and its annotations do not.
	if n := labels.Misfits(d.Text); n > 0 {
		if packed, other := layOut(document, true); other.Misfits(packed.Text) < n {
			return packed, other, nil
		}
	}
	return d, labels, nil
}

func layOut(document part, packed bool) (*doc.Document, *standoff.Labels) {
	b := &builder{packed: packed}
	b.collect(document)
	for i, p := range document.Passages {
		b.collect(p)
		first := len(b.runs)
		b.write(p, '\n')
		for j, s := range p.Sentences {
			if b.collect(s); p.Text == "" {
				b.write(s, "\n "[min(j, 1)])
			}
		}
		if len(b.runs) > first {
			b.addSection(p, i == 0, doc.Span{Start: b.runs[first].start, End: b.text.Len()})
		}
	}
	if len(document.Passages) <= 2 && string(document.ID) != strings.TrimPrefix(b.doc.PMCID, "PMC") { // a full text has PMC's number
		b.doc.PMID = cmp.Or(b.doc.PMID, rows.CorpusPMID(string(document.ID)))
	}
	b.doc.Text = b.text.String()
	structure.Finish(&b.doc)
	return &b.doc, b.labels()
}

// collect takes all from a part but its text.
func (b *builder) collect(p part) {
	b.annotations, b.relations = append(b.annotations, p.Annotations...), append(b.relations, p.Relations...)
	if p.Infons["type"] == "ref" { // its year and DOI are those of the cited paper
		return
	}
	d := &b.doc
	d.DOI = cmp.Or(d.DOI, p.Infons["article-id_doi"], p.Infons["doi"])
	d.PMID = cmp.Or(d.PMID, p.Infons["article-id_pmid"])
	if id := cmp.Or(p.Infons["article-id_pmc"], string(p.PMCID)); id != "" && d.PMCID == "" {
		d.PMCID = "PMC" + strings.TrimPrefix(id, "PMC")
	}
	if d.Year == 0 {
		d.Year, _ = strconv.Atoi(p.Infons["year"])
	}
	// PMC joins a paper's keywords with spaces, and those cannot be told apart again.
	if list := p.Infons["kwd"]; strings.ContainsAny(list, ";,") {
		d.Keywords = append(d.Keywords, structure.SplitKeywords(list)...)
	}
}

func (b *builder) write(p part, separator byte) {
	if strings.TrimSpace(p.Text) == "" {
		return
	}
	if b.points > 0 {
		b.text.WriteByte(separator)
		b.points++
	}
	if b.packed {
		p.Offset = b.points
	} else if gap := p.Offset - b.points; gap > 0 && gap <= maxGap {
		b.text.WriteString(strings.Repeat(" ", gap))
		b.points += gap
	}
	b.runs = append(b.runs, run{p.Offset, b.text.Len()})
	b.text.WriteString(p.Text)
	b.points += utf8.RuneCountInString(p.Text)
}

// kinds has the section types of BioC-PMC, and the passage types of PubTator.
var kinds = map[string]doc.SectionKind{
	"title": doc.Title, "front": doc.Title, "abstract": doc.Abstract, "intro": doc.Introduction, "concl": doc.Conclusion,
	"ref": doc.References, "keyword": doc.KeywordBlock, "ack_fund": doc.Back, "auth_cont": doc.Back, "comp_int": doc.Back,
	"abbr": doc.Back, "suppl": doc.Back, "review_info": doc.Back,
}

func (b *builder) addSection(p part, first bool, span doc.Span) {
	d, text := &b.doc, b.text.String()[span.Start:span.End]
	typ := strings.ToLower(p.Infons["type"])
	kind := kinds[strings.ToLower(cmp.Or(p.Infons["section_type"], typ))]
	if kind == doc.Title && !first {
		kind = doc.Body
	}
	isHeading := strings.HasPrefix(typ, "title") && kind != doc.Title
	switch {
	case kind == doc.Title:
		d.Title = doc.OneLine(text)
	case kind == doc.KeywordBlock && !isHeading:
		d.Keywords = append(d.Keywords, structure.SplitKeywords(text)...)
	case typ == "table", kind == doc.References && isHeading:
		d.Clutter = append(d.Clutter, span)
	}
	if last := len(d.Sections) - 1; last >= 0 && d.Sections[last].Kind == kind && typ != "title_1" && p.Infons["section_type"] != "" {
		d.Sections[last].End = span.End
		return
	}
	section := doc.Section{Span: span, Kind: kind}
	if isHeading {
		section.Heading = text
	}
	d.Sections = append(d.Sections, section)
}

// labels counts each annotation from the start of the passage that it lies in,
// since tools disagree on the unit of offsets and on the gaps between passages.
func (b *builder) labels() *standoff.Labels {
	labels := &standoff.Labels{}
	slices.SortStableFunc(b.runs, func(x, y run) int { return cmp.Compare(x.offset, y.offset) })
	defined := map[scalar]bool{}
	for _, a := range b.annotations {
		if len(a.Locations) == 0 { // it is about the whole document, as a MeSH heading is
			continue
		}
		var in run
		first := slices.MinFunc(a.Locations, func(x, y location) int { return cmp.Compare(x.Offset, y.Offset) })
		if i, _ := slices.BinarySearchFunc(b.runs, first.Offset+1, func(r run, at int) int { return cmp.Compare(r.offset, at) }); i > 0 {
			in = b.runs[i-1]
		}
		e := standoff.Entity{ID: string(a.ID), Type: a.Infons["type"], Base: in.start, Surface: a.Text, Concept: a.Infons.concept()}
		for _, l := range a.Locations {
			e.Fragments = append(e.Fragments, [2]int{l.Offset - in.offset, l.Offset - in.offset + l.Length})
		}
		labels.Entities, defined[a.ID] = append(labels.Entities, e), true
	}
	for _, r := range b.relations {
		// Others join concepts, or more than two things, as events do.
		if len(r.Nodes) != 2 || !defined[r.Nodes[0].RefID] || !defined[r.Nodes[1].RefID] {
			continue
		}
		from, to := r.Nodes[0], r.Nodes[1]
		if strings.EqualFold(from.Role, "Arg2") {
			from, to = to, from
		}
		labels.Relations = append(labels.Relations, standoff.Relation{
			Type: cmp.Or(r.Infons["type"], r.Infons["relation"], r.Infons["relation type"]), Members: []string{string(from.RefID), string(to.RefID)},
		})
	}
	return labels
}
