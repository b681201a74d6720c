package main

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"keymill/internal/output"
	"keymill/internal/terms"
)

// maxTableValues is how many values of a field get a column each on a terminal.
const maxTableValues = 16

func printCounts(w io.Writer, format output.Format, counts []terms.Count) error {
	if format == output.JSONLines {
		return printJSONLines(w, counts)
	}
	totals := map[string]int{}
	for _, c := range counts {
		for value, n := range c.By {
			totals[value] += n
		}
	}
	values, _ := terms.Values(totals)
	inColumns := format == output.CSV || len(values) <= maxTableValues
	rows := [][]string{{"term", "documents"}}
	if inColumns {
		rows[0] = append(rows[0], values...)
	}
	for _, c := range counts {
		var cells []string
		for _, value := range values {
			if inColumns {
				cells = append(cells, strconv.Itoa(c.By[value]))
			} else if c.By[value] > 0 {
				cells = append(cells, fmt.Sprintf("%s: %d", value, c.By[value]))
			}
		}
		if !inColumns {
			cells = []string{strings.Join(cells, ", ")}
		}
		rows = append(rows, append([]string{c.Term, strconv.Itoa(c.Documents)}, cells...))
	}
	return printRows(w, format, rows, 2)
}

// printDocuments lists the documents that have the terms: the first top, or all if that is 0.
func printDocuments(w io.Writer, format output.Format, x *terms.Index, ids []terms.ID, top int) error {
	type found struct {
		terms.Document
		Term string `json:"term"`
	}
	var documents []found
	counts, last := x.Counts(ids), -1
	for d, i := range x.Having(ids) {
		if d != last {
			documents, last = append(documents, found{x.Document(d), counts[i].Term}), d
		}
		if len(documents) == top {
			break
		}
	}
	if format == output.JSONLines {
		return printJSONLines(w, documents)
	}
	rows := [][]string{{"id", "year", "term", "title", "source"}}
	for _, d := range documents {
		year := ""
		if d.Year != 0 {
			year = strconv.Itoa(d.Year)
		}
		rows = append(rows, []string{d.ID, year, d.Term, d.Title, d.Source})
	}
	if format == output.Table { // a terminal has no room for the source
		for i := range rows {
			rows[i] = rows[i][:4]
		}
	}
	return printRows(w, format, rows, 4)
}

func printJSONLines[T any](w io.Writer, values []T) error {
	buffered := bufio.NewWriter(w)
	for _, v := range values {
		if err := output.WriteJSONLine(buffered, v); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// printRows prints a header and rows as CSV or as a table. A table's first
// headings are our own words, and go into capitals.
func printRows(w io.Writer, format output.Format, rows [][]string, ownHeadings int) error {
	if format == output.CSV {
		return output.WriteCSV(w, rows)
	}
	table := newListing(w)
	for i, row := range rows {
		cells := make([]any, len(row))
		for j, cell := range row {
			if cells[j] = strings.Join(strings.Fields(cell), " "); i == 0 && j < ownHeadings {
				cells[j] = strings.ToUpper(cell)
			}
		}
		table.row(cells...)
	}
	return table.Flush()
}
