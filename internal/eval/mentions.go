package eval

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"keymill/internal/doc"
)

// The rows of a report on mentions, named for ScienceIE's subtasks.
const (
	Spans      = "A"
	TypedSpans = "A+B"
	Relations  = "C"
	All        = "all"
)

// GoldRecord returns a document's gold mentions and relations as a record.
func GoldRecord(d *doc.Document) doc.Record {
	r := doc.Record{ID: d.ID, Source: d.Source}
	offsets := doc.NewOffsets(d.Text)
	id := func(i int) string { return "T" + strconv.Itoa(i+1) }
	for i, m := range d.Mentions {
		r.Mentions = append(r.Mentions, doc.Mention{
			ID: id(i), Type: m.Type, Text: d.Text[m.Start:m.End],
			Start: offsets.Point(m.Start), End: offsets.Point(m.End), Concept: conceptOf(m.Concept),
		})
	}
	for _, g := range d.Relations {
		if !g.Implied { // the official scorer reads one pair of a "*" line
			r.Relations = append(r.Relations, doc.Relation{Type: g.Type, From: id(g.From), To: id(g.To), Symmetric: g.Symmetric})
		}
	}
	return r
}

// Mentions counts as ScienceIE's official scorer does. A span must be exact,
// and a relation needs both arguments right in span and type.
type Mentions struct {
	// OtherIDs, if set, also count as a predicted concept's ID.
	OtherIDs OtherIDs

	report                      *Report
	observe                     Observer
	mentionTypes, relationTypes typeRows
	ids                         Row
	idTypes                     typeRows
}

// NewMentions starts a report on no documents. The observer may be nil.
func NewMentions(observe Observer) *Mentions {
	return &Mentions{
		report: newReport(Spans, TypedSpans, Relations, All), observe: observe,
		mentionTypes: typeRows{}, relationTypes: typeRows{}, ids: Row{Name: IDs}, idTypes: typeRows{},
	}
}

// Add scores one document. If it has no prediction, pred.ID is empty.
func (m *Mentions) Add(gold, pred doc.Record) {
	position, symmetric := len(m.report.Documents), symmetricTypes(gold)
	goldSpans, predSpans := spanTypes(gold), spanTypes(pred)
	spans := Counts{Predicted: len(predSpans), Gold: len(goldSpans)}
	for s := range predSpans {
		if _, ok := goldSpans[s]; ok {
			spans.Correct++
		}
	}
	typed := m.mentionTypes.add(position, compare(goldSpans, predSpans))
	relations := m.relationTypes.add(position, compare(pairTypes(gold, symmetric), pairTypes(pred, symmetric)))
	m.ids.Documents = append(m.ids.Documents, m.idTypes.add(position, compareIDs(gold, pred, m.OtherIDs)))
	m.report.add(gold.ID, pred.ID != "", spans, typed, relations, typed.Add(relations))
	if m.observe != nil {
		c := compareMentions(gold, pred, symmetric)
		c.ID, c.Answered, c.Counts = gold.ID, pred.ID != "", typed.Add(relations)
		m.observe(c)
	}
}

// Report returns the counts so far.
func (m *Mentions) Report() *Report {
	m.report.Types = slices.Concat(m.mentionTypes.sorted(), m.relationTypes.sorted())
	m.report.Concepts = m.conceptRows()
	return m.report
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

// typeRows holds the row of each type.
type typeRows map[string]Row

// add records the counts of the document at a position, and returns their sum.
func (t typeRows) add(position int, byType map[string]Counts) Counts {
	var total Counts
	for name, c := range byType {
		row, known := t[name]
		if !known {
			row.Name = strings.Clone(name) // so that the file it came from can be freed
		}
		t[row.Name] = Row{row.Name, append(row.Documents, c), append(row.positions, int32(position))}
		total = total.Add(c)
	}
	return total
}

func (t typeRows) sorted() []Row {
	return slices.SortedFunc(maps.Values(t), func(a, b Row) int { return strings.Compare(a.Name, b.Name) })
}
