// Package crftest spells out attributes and weights, for tests that check the trainer by the textbook.
package crftest

import "keymill/internal/crf"

// Attribute returns a rule's attribute at one token of a column-major sequence.
func Attribute(rule crf.Rule, columns [][]string, token int) string {
	attribute := rule.Text[0]
	for i, cell := range rule.Cells {
		attribute += cell.View.At(columns[cell.Column], token+cell.Row) + rule.Text[i+1]
	}
	return attribute
}

// Rows returns each attribute's weights.
func Rows(m *crf.Model) map[string][]float32 {
	rows, weights := map[string][]float32{}, m.Weights()
	for _, attribute := range m.Attributes {
		width := crf.Width(attribute, len(m.Labels))
		rows[attribute], weights = weights[:width:width], weights[width:]
	}
	return rows
}
