package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/output"
	"keymill/internal/support/wording"
	"keymill/internal/terms"
)

// maxTableValues is how many values of a field get a column each on a terminal.
const maxTableValues = 16

// termsPrinter prints the answers of the terms command.
type termsPrinter struct{ format output.Format }

func (p termsPrinter) counts(counts []terms.Count) error {
	header, values := p.headings("term", "documents"), terms.ValuesIn(counts)
	if p.format == output.Table && len(values) > maxTableValues {
		return printRows(p, counts, header, func(c terms.Count) []any { return []any{c.Term, c.Documents, inOneCell(c.By)} })
	}
	return printRows(p, counts, append(header, values...), func(c terms.Count) []any {
		row := []any{c.Term, c.Documents}
		for _, value := range values {
			row = append(row, c.By[value])
		}
		return row
	})
}

// inOneCell lists every year's count, or those of the commonest values of another field.
func inOneCell(counts map[string]int) string {
	values, numeric := terms.Values(counts)
	for i, value := range values {
		values[i] = fmt.Sprintf("%s: %d", value, counts[value])
	}
	if numeric {
		return strings.Join(values, ", ")
	}
	return wording.List(values, len(values))
}

func (p termsPrinter) documents(documents []terms.Found) error {
	header := p.headings("id", "year", "term", "title", "source", "doi")
	if p.format == output.Table { // a terminal has no room for more
		header = header[:4]
	}
	return printRows(p, documents, header, func(d terms.Found) []any {
		if d.Year == 0 {
			return []any{d.ID, "", d.Term, d.Title, d.Source, d.DOI}[:len(header)]
		}
		return []any{d.ID, d.Year, d.Term, d.Title, d.Source, d.DOI}[:len(header)]
	})
}

func (p termsPrinter) trends(trends []terms.Trend) error {
	header := []string{"term", "documents", "trend", "z", "earlier_percent", "later_percent", "later_from"}
	if p.format == output.Table && len(trends) > 0 {
		header = append(header[:4], fmt.Sprint("% before ", trends[0].Split), "% since")
	}
	return printRows(p, trends, p.headings(header...), func(t terms.Trend) []any {
		return []any{t.Term, t.Documents, t.Direction, t.Z, t.Earlier, t.Later, t.Split}[:len(header)]
	})
}

func (p termsPrinter) pairs(pairs []terms.Pair) error {
	return printRows(p, pairs, p.headings("term", "with", "documents", "lift", "g2"), func(pair terms.Pair) []any {
		return []any{pair.Term, pair.With, pair.Documents, pair.Lift, pair.G2}
	})
}

// headings puts our own column names into capitals, if they are for a table.
func (p termsPrinter) headings(names ...string) []string {
	for i := 0; i < len(names) && p.format == output.Table; i++ {
		names[i] = strings.ToUpper(names[i])
	}
	return names
}

// printRows prints each value as a line of JSON, or as a row of cells in CSV or in a table.
func printRows[T any](p termsPrinter, values []T, header []string, cells func(T) []any) error {
	if p.format == output.JSONLines {
		out := bufio.NewWriter(os.Stdout)
		for _, v := range values {
			if err := output.WriteJSONLine(out, v); err != nil {
				return err
			}
		}
		return out.Flush()
	}
	rows := [][]string{header}
	for _, v := range values {
		var row []string
		for _, cell := range cells(v) {
			row = append(row, fmt.Sprint(cell))
		}
		rows = append(rows, row)
	}
	if p.format == output.CSV {
		return output.WriteCSV(os.Stdout, rows)
	}
	table := newListing()
	for _, row := range rows {
		cells := make([]any, len(row))
		for i, cell := range row {
			cells[i] = doc.OneLine(cell)
		}
		table.row(cells...)
	}
	return table.Flush()
}
