package model

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/model/builtin"
	"keymill/internal/nlp/canonical"
	"keymill/internal/nlp/stem"
	"keymill/internal/recipe"
)

// MaxFindings is the most mentions and relations, or keyphrases and their
// places, that a record may hold. Prose of the greatest allowed length has fewer.
const MaxFindings = 1_000_000

// ErrTooManyFindings fails a document whose record would not fit in memory.
var ErrTooManyFindings = fmt.Errorf("the document gives more than the limit of %d mentions, relations or places of keyphrases: divide it", MaxFindings)

// extractLong reads a document one part at a time, so that only one part's
// annotation is in memory, and merges the parts' records.
func (m *Model) extractLong(ctx context.Context, d *doc.Document, o recipe.Options, defined canonical.Definitions) (doc.Record, error) {
	top := cmp.Or(o.Top, DefaultTop)
	o.Top = min(top, MaxFindings) * 4 // a phrase may be common to all parts and at the top of none
	record, ranks := doc.Record{Skipped: doc.NotEnglish}, ranks{stem.NewPorter(), map[string]*rank{}}
	for before, part := range d.Parts() {
		r, err := m.extractPart(ctx, part, o, defined)
		if err != nil {
			return doc.Record{}, err
		}
		if r.Skipped == "" {
			record.Skipped = ""
		}
		appendMentions(&record, r, before)
		ranks.add(r.Keyphrases, float64(len(part.Text))/float64(len(d.Text)))
		if len(record.Mentions)+len(record.Relations)+len(ranks.byStems) > MaxFindings {
			return doc.Record{}, ErrTooManyFindings
		}
	}
	if !m.Ranked {
		return record, nil
	}
	record.Keyphrases = ranks.best(top)
	return record, locate(ctx, d, record.Keyphrases, ranks.porter)
}

// appendMentions adds the mentions and relations of a part. before is its offset in code points.
func appendMentions(record *doc.Record, part doc.Record, before int) {
	if record.Mentions == nil {
		record.Mentions, record.Relations = part.Mentions[:0:0], part.Relations[:0:0] // nil if the model gives none
	}
	ids := make(map[string]string, len(part.Mentions))
	for _, m := range part.Mentions {
		ids[m.ID] = "T" + strconv.Itoa(len(record.Mentions)+1)
		m.ID, m.Start, m.End = ids[m.ID], before+m.Start, before+m.End
		record.Mentions = append(record.Mentions, m)
	}
	for _, r := range part.Relations {
		r.From, r.To = ids[r.From], ids[r.To]
		record.Relations = append(record.Relations, r)
	}
}

// ranks scores each phrase by its mean score in the parts, weighted by their lengths.
type ranks struct {
	porter  *stem.Stemmer
	byStems map[string]*rank
}

// rank is a phrase as the first part to list it spells it.
type rank struct {
	doc.Keyphrase
	order int
}

func (r ranks) add(list []doc.Keyphrase, weight float64) {
	for _, k := range list {
		stems := strings.ReplaceAll(r.porter.Phrase(k.Text), "-", " ")
		if r.byStems[stems] == nil {
			r.byStems[stems] = &rank{doc.Keyphrase{Text: k.Text, Spans: [][2]int{}}, len(r.byStems)}
		}
		r.byStems[stems].Score += weight * k.Score
	}
}

func (r ranks) best(n int) []doc.Keyphrase {
	all := slices.SortedFunc(maps.Values(r.byStems), func(a, b *rank) int { return cmp.Or(cmp.Compare(b.Score, a.Score), a.order-b.order) })
	list := make([]doc.Keyphrase, min(n, len(all)))
	for i := range list {
		list[i] = all[i].Keyphrase
		list[i].Score = math.Round(list[i].Score*1e4) / 1e4
	}
	return list
}

// locate fills in the places of the phrases, also in the parts that did not list them.
func locate(ctx context.Context, d *doc.Document, list []doc.Keyphrase, porter *stem.Stemmer) error {
	if len(list) == 0 {
		return nil
	}
	keys := make([]doc.Key, len(list))
	for i, k := range list {
		keys[i].Variants = []string{k.Text}
	}
	matcher, found := featurize.NewMatcher(porter, keys), 0
	for before, part := range d.Parts() {
		if err := cmp.Or(ctx.Err(), builtin.Annotator().Annotate(part, doc.Tokens)); err != nil {
			return err
		}
		offsets := doc.NewOffsets(part.Text)
		for _, p := range featurize.Passages(part) {
			for match := range matcher.All(p.Tokens) {
				if found++; found > MaxFindings {
					return ErrTooManyFindings
				}
				start, end := offsets.Point(p.Tokens[match.Start].Start), offsets.Point(p.Tokens[match.End-1].End)
				list[match.Phrase].Spans = append(list[match.Phrase].Spans, [2]int{before + start, before + end})
			}
		}
	}
	return nil
}
