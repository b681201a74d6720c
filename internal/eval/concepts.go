package eval

import (
	"slices"

	"keymill/internal/doc"
	"keymill/internal/lexicon"
)

// IDs is the row of spans with their concepts' IDs.
const IDs = "ID"

// OtherIDs lists a concept's other IDs under its main one, and the main one under each other.
type OtherIDs map[string][]string

// NewOtherIDs takes them from lexicons.
func NewOtherIDs(lexicons []lexicon.Lexicon) OtherIDs {
	others := OtherIDs{}
	for _, l := range lexicons {
		for _, c := range l.Concepts {
			for _, id := range c.OtherIDs {
				others[id] = append(others[id], c.ID)
			}
			others[c.ID] = append(others[c.ID], c.OtherIDs...)
		}
	}
	return others
}

// compareIDs counts one document's linked spans by their type, which is the gold
// one where there is one. A span is right if it is exact and has one of its gold
// IDs, whatever its type. One that is labelled with no ID is left out.
func compareIDs(gold, pred doc.Record, others OtherIDs) map[string]Counts {
	byType, labels, seen := map[string]Counts{}, map[[2]int]doc.Mention{}, map[[2]int]bool{}
	for _, m := range slices.Backward(gold.Mentions) {
		labels[[2]int{m.Start, m.End}] = m
	}
	for _, m := range labels {
		if len(goldIDs(m)) > 0 {
			byType[m.Type] = byType[m.Type].Add(Counts{Gold: 1})
		}
	}
	for _, m := range pred.Mentions {
		span := [2]int{m.Start, m.End}
		label, isLabelled := labels[span]
		if m.Concept == nil || seen[span] || isLabelled && len(goldIDs(label)) == 0 {
			continue
		}
		seen[span] = true
		c := Counts{Predicted: 1}
		if isLabelled {
			m.Type = label.Type
		}
		for _, id := range append([]string{m.Concept.ID}, others[m.Concept.ID]...) {
			if slices.ContainsFunc(goldIDs(label), func(gold string) bool { return lexicon.SameID(gold, id) }) {
				c.Correct = 1
			}
		}
		byType[m.Type] = byType[m.Type].Add(c)
	}
	return byType
}

func goldIDs(m doc.Mention) []string {
	if m.Concept == nil {
		return nil
	}
	return lexicon.LabelIDs(m.Concept.ID)
}

// conceptOf wraps a label's ID, if it has one.
func conceptOf(id string) *doc.Concept {
	if id == "" {
		return nil
	}
	return &doc.Concept{ID: id}
}

// conceptRows returns the row of all IDs and one for each type, unless either side has no ID at all.
func (m *Mentions) conceptRows() []Row {
	if total := m.ids.Total(); total.Gold == 0 || total.Predicted == 0 {
		return nil
	}
	rows := []Row{m.ids}
	for _, row := range m.idTypes.sorted() {
		row.Name = IDs + ":" + row.Name
		rows = append(rows, row)
	}
	return rows
}
