package eval

// Report holds the counts of every gold document under each measure.
type Report struct {
	// Documents are the IDs of the gold documents, in the order of each Row's counts.
	Documents []string
	// Rows are the task's measures. The last is the one by which systems are ranked.
	Rows []Row
	// Types break the last row down by type of mention and of relation.
	Types []Row
	// Concepts score spans with their IDs, in all and by type, if both sides have IDs.
	Concepts []Row
	// Missing are gold documents with no prediction: all their labels count as
	// missed. Extra are predictions with no gold document: they are not scored.
	Missing, Extra []string
	// Misplaced counts the predicted spans whose text is not that of the gold
	// document at their offsets.
	Misplaced int
	// Accuracy is the share of tokens with the right label, if columns were scored.
	Accuracy *float64
}

// Observer is given the verdicts on each gold document as it is scored.
type Observer func(Comparison)

// Row is one measure.
type Row struct {
	Name      string
	Documents []Counts
	// The row of a type leaves out the documents that lack the type.
	// positions then says which document each of the counts belongs to.
	positions []int32
}

// Total adds up the row's documents.
func (r Row) Total() Counts {
	var total Counts
	for _, c := range r.Documents {
		total = total.Add(c)
	}
	return total
}

func newReport(rowNames ...string) *Report {
	r := &Report{}
	for _, name := range rowNames {
		r.Rows = append(r.Rows, Row{Name: name})
	}
	return r
}

// add appends a gold document with its counts, one for each row.
func (r *Report) add(id string, answered bool, counts ...Counts) {
	if r.Documents = append(r.Documents, id); !answered {
		r.Missing = append(r.Missing, id)
	}
	for i, c := range counts {
		r.Rows[i].Documents = append(r.Rows[i].Documents, c)
	}
}

// Overall is the row by which systems are ranked.
func (r *Report) Overall() Row { return r.Rows[len(r.Rows)-1] }
