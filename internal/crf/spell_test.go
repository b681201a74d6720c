package crf

// attributeAt and rowsOf are those of package crftest, which this package's own tests cannot import.

func attributeAt(rule Rule, columns [][]string, token int) string {
	attribute := rule.Text[0]
	for i, cell := range rule.Cells {
		attribute += cell.View.At(columns[cell.Column], token+cell.Row) + rule.Text[i+1]
	}
	return attribute
}

func rowsOf(m *Model) map[string][]float32 {
	rows, weights := map[string][]float32{}, m.Weights()
	for i, attribute := range m.Attributes {
		rows[attribute] = weights[m.starts[i]:m.starts[i+1]]
	}
	return rows
}
