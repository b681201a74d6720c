package eval

import "keymill/internal/doc"

// Report holds the counts of every gold document under each measure.
type Report struct {
	// Documents are the IDs of the gold documents, in the order of each Row's counts.
	Documents []string
	// Rows are the task's measures. The last is the one by which systems are ranked.
	Rows []Row
	// Types break the last row down by type of mention and of relation.
	Types []Row
	// Missing are gold documents with no prediction: all their labels count as
	// missed. Extra are predictions with no gold document: they are not scored.
	Missing, Extra []string
	// Compare gives the verdicts behind the counts of Documents[i].
	Compare func(i int) Comparison
}

// Row is one measure.
type Row struct {
	Name      string
	Documents []Counts
}

// Total adds up the row's documents.
func (r Row) Total() Counts {
	var total Counts
	for _, c := range r.Documents {
		total = total.Add(c)
	}
	return total
}

// NewReport starts a report on no documents.
func NewReport(rowNames ...string) *Report {
	r := &Report{}
	for _, name := range rowNames {
		r.Rows = append(r.Rows, Row{Name: name})
	}
	return r
}

// Add appends a gold document with its counts, one for each row.
func (r *Report) Add(id string, counts ...Counts) {
	r.Documents = append(r.Documents, id)
	for i, c := range counts {
		r.Rows[i].Documents = append(r.Rows[i].Documents, c)
	}
}

// Overall is the row by which systems are ranked.
func (r *Report) Overall() Row { return r.Rows[len(r.Rows)-1] }

// match returns the prediction for each gold ID, empty where there is none,
// and notes the missing and extra documents.
func (r *Report) match(goldIDs []string, pred []doc.Record) []doc.Record {
	position := make(map[string]int, len(goldIDs))
	for i, id := range goldIDs {
		position[id] = i
	}
	matched := make([]doc.Record, len(goldIDs))
	found := make([]bool, len(goldIDs))
	for _, p := range pred {
		if i, ok := position[p.ID]; ok && !found[i] {
			matched[i], found[i] = p, true
		} else {
			r.Extra = append(r.Extra, p.ID)
		}
	}
	for i, id := range goldIDs {
		if !found[i] {
			r.Missing = append(r.Missing, id)
		}
	}
	return matched
}
