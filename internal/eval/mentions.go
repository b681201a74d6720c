package eval

import (
	"maps"
	"slices"
	"strconv"

	"keymill/internal/doc"
)

// The rows of a report on mentions, named for ScienceIE's subtasks.
const (
	Spans      = "A"
	TypedSpans = "A+B"
	Relations  = "C"
	All        = "all"
)

// Mentions scores records against the gold labels of parsed documents.
func Mentions(gold []*doc.Document, pred []doc.Record) *Report {
	records := make([]doc.Record, len(gold))
	for i, d := range gold {
		records[i] = GoldRecord(d)
	}
	return MentionRecords(records, pred)
}

// GoldRecord returns a document's gold mentions and relations as a record.
func GoldRecord(d *doc.Document) doc.Record {
	r := doc.Record{ID: d.ID, Source: d.Source}
	offsets := doc.NewOffsets(d.Text)
	id := func(i int) string { return "T" + strconv.Itoa(i+1) }
	for i, m := range d.Mentions {
		r.Mentions = append(r.Mentions, doc.Mention{
			ID: id(i), Type: m.Type, Text: d.Text[m.Start:m.End],
			Start: offsets.Point(m.Start), End: offsets.Point(m.End),
		})
	}
	for _, g := range d.Relations {
		if !g.Implied { // the official scorer reads one pair of a "*" line
			r.Relations = append(r.Relations, doc.Relation{Type: g.Type, From: id(g.From), To: id(g.To), Symmetric: g.Symmetric})
		}
	}
	return r
}

// MentionRecords counts as ScienceIE's official scorer does. A span must be
// exact, and a relation needs both arguments right in span and type.
func MentionRecords(gold, pred []doc.Record) *Report {
	report := NewReport(Spans, TypedSpans, Relations, All)
	ids := make([]string, len(gold))
	for i, g := range gold {
		ids[i] = g.ID
	}
	symmetric := symmetricTypes(gold)
	mentionTypes, relationTypes := typeRows{}, typeRows{}
	matched := report.match(ids, pred)
	report.Compare = func(i int) Comparison { return compareMentions(gold[i], matched[i], symmetric) }
	for i, p := range matched {
		goldSpans, predSpans := spanTypes(gold[i]), spanTypes(p)
		spans := Counts{Predicted: len(predSpans), Gold: len(goldSpans)}
		for s := range predSpans {
			if _, ok := goldSpans[s]; ok {
				spans.Correct++
			}
		}
		typed := mentionTypes.add(i, len(gold), compare(goldSpans, predSpans))
		relations := relationTypes.add(i, len(gold), compare(pairTypes(gold[i], symmetric), pairTypes(p, symmetric)))
		report.Add(ids[i], spans, typed, relations, typed.Add(relations))
	}
	report.Types = slices.Concat(mentionTypes.sorted(), relationTypes.sorted())
	return report
}

// spanTypes gives each span one type: that of its first mention.
func spanTypes(r doc.Record) map[[2]int]string {
	types := make(map[[2]int]string, len(r.Mentions))
	for _, m := range slices.Backward(r.Mentions) {
		types[[2]int{m.Start, m.End}] = m.Type
	}
	return types
}

// compare counts one document's things by their type.
func compare[K comparable](gold, pred map[K]string) map[string]Counts {
	byType := map[string]Counts{}
	for _, name := range gold {
		byType[name] = byType[name].Add(Counts{Gold: 1})
	}
	for key, name := range pred {
		c := Counts{Predicted: 1}
		if goldName, ok := gold[key]; ok && goldName == name {
			c.Correct = 1
		}
		byType[name] = byType[name].Add(c)
	}
	return byType
}

// typeRows holds the counts of each document under each type.
type typeRows map[string][]Counts

// add records the counts of one document among several, and returns their sum.
func (t typeRows) add(document, documents int, byType map[string]Counts) Counts {
	var total Counts
	for name, c := range byType {
		if t[name] == nil {
			t[name] = make([]Counts, documents)
		}
		t[name][document] = c
		total = total.Add(c)
	}
	return total
}

func (t typeRows) sorted() []Row {
	var rows []Row
	for _, name := range slices.Sorted(maps.Keys(t)) {
		rows = append(rows, Row{name, t[name]})
	}
	return rows
}
