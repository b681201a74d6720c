// Package mention holds what the recipes for typed mentions share: the types
// that a corpus uses, gold spans as ranges of tokens, and the making of records.
package mention

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strconv"

	"keymill/internal/doc"
	"keymill/internal/recipe"
)

// Range is the tokens of one sentence from First to Limit, exclusive.
type Range struct {
	Sentence, First, Limit int
}

// Len is the number of tokens.
func (r Range) Len() int { return r.Limit - r.First }

// Overlaps reports whether two ranges share a token.
func (r Range) Overlaps(other Range) bool {
	return r.Sentence == other.Sentence && r.First < other.Limit && other.First < r.Limit
}

// Contains reports whether r has every token of other.
func (r Range) Contains(other Range) bool {
	return r.Sentence == other.Sentence && r.First <= other.First && other.Limit <= r.Limit
}

// Span returns the place in the text of a range that is not empty.
func (r Range) Span(d *doc.Document) doc.Span {
	s := d.Sentences[r.Sentence]
	return doc.Span{Start: s[r.First].Start, End: s[r.Limit-1].End}
}

// Cover returns the tokens that a span touches, as one range for each sentence.
func Cover(d *doc.Document, span doc.Span) []Range {
	var ranges []Range
	i := sort.Search(len(d.Sentences), func(i int) bool {
		return d.Sentences[i][len(d.Sentences[i])-1].End > span.Start
	})
	for ; i < len(d.Sentences) && d.Sentences[i][0].Start < span.End; i++ {
		s := d.Sentences[i]
		first := sort.Search(len(s), func(t int) bool { return s[t].End > span.Start })
		limit := sort.Search(len(s), func(t int) bool { return s[t].Start >= span.End })
		if first < limit {
			ranges = append(ranges, Range{i, first, limit})
		}
	}
	return ranges
}

// Mention is a typed span, gold or found. Its Range is the tokens that it
// touches in its first sentence, and is empty if it touches none.
type Mention struct {
	Range
	Span  doc.Span
	Type  string
	Score float64
}

// Relation joins two mentions by their index in a list.
type Relation struct {
	Type     RelationType
	From, To int
	Score    float64
}

// Gold returns a document's gold mentions, in the order of d.Mentions.
func Gold(d *doc.Document) []Mention {
	mentions := make([]Mention, len(d.Mentions))
	for i, m := range d.Mentions {
		mentions[i] = Mention{Span: m.Span, Type: m.Type, Score: 1}
		if ranges := Cover(d, m.Span); len(ranges) > 0 {
			mentions[i].Range = ranges[0]
		}
	}
	return mentions
}

// Given returns, sorted, as much of the gold mentions as extraction may read.
// Under recipe.GivenSpans each span comes once, and has no type. A span that
// touches no token is left out.
func Given(d *doc.Document, given recipe.Given) []Mention {
	mentions := slices.DeleteFunc(Gold(d), func(m Mention) bool { return m.Len() == 0 })
	Sort(mentions)
	if given == recipe.GivenMentions {
		return mentions
	}
	for i := range mentions {
		mentions[i].Type = ""
	}
	return slices.Compact(mentions)
}

// Sort puts mentions in the order of the text: an outer one before those inside
// it, and the likeliest first among those of one span.
func Sort(mentions []Mention) {
	slices.SortStableFunc(mentions, func(a, b Mention) int {
		return cmp.Or(a.Span.Start-b.Span.Start, b.Span.End-a.Span.End, cmp.Compare(b.Score, a.Score))
	})
}

// BySentence returns, for each sentence of d, the indexes of its mentions.
func BySentence(d *doc.Document, mentions []Mention) [][]int {
	indexes := make([][]int, len(d.Sentences))
	for i, m := range mentions {
		if m.Len() > 0 {
			indexes[m.Sentence] = append(indexes[m.Sentence], i)
		}
	}
	return indexes
}

// Record returns the record of what was found in d.
func (s *Scheme) Record(d *doc.Document, mentions []Mention, relations []Relation) doc.Record {
	offsets := doc.NewOffsets(d.Text)
	r := doc.Record{Mentions: make([]doc.Mention, len(mentions))}
	for i, m := range mentions {
		r.Mentions[i] = doc.Mention{
			ID: "T" + strconv.Itoa(i+1), Type: m.Type, Text: d.Text[m.Span.Start:m.Span.End],
			Start: offsets.Point(m.Span.Start), End: offsets.Point(m.Span.End), Score: round(m.Score),
		}
	}
	if len(s.Relations) > 0 {
		r.Relations = make([]doc.Relation, len(relations))
	}
	for i, rel := range relations {
		r.Relations[i] = doc.Relation{
			Type: rel.Type.Name, Symmetric: rel.Type.Symmetric,
			From: r.Mentions[rel.From].ID, To: r.Mentions[rel.To].ID, Score: round(rel.Score),
		}
	}
	return r
}

func round(score float64) float64 { return math.Round(score*1000) / 1000 }
