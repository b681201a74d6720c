package output

import (
	"bytes"
	"encoding/csv"
	"strconv"
	"strings"
	"unicode/utf16"

	"keymill/internal/doc"
	"keymill/internal/format/textfile"
)

// maxCell is the most UTF-16 units that Excel keeps in a cell. What is beyond
// spills into the next row.
const maxCell = 32767

// csvHeader starts with the mark without which Excel does not read UTF-8.
func csvHeader(ranked bool) []byte {
	details := "mentions,relations"
	if ranked {
		details = "scores"
	}
	return []byte(textfile.BOM + "id,keywords," + details + ",title,source,doi,pmcid\r\n")
}

func writeCSV(b *bytes.Buffer, cells []string) error {
	w := csv.NewWriter(b)
	w.UseCRLF = true
	return w.WriteAll([][]string{cells})
}

func csvRow(r *doc.Record, ranked bool) []string {
	var phrases, scores, mentions, relations []string
	for _, k := range r.Keyphrases {
		phrases = append(phrases, k.Text)
		scores = append(scores, strconv.FormatFloat(k.Score, 'f', 3, 64))
	}
	for _, m := range r.Mentions {
		phrases = append(phrases, oneLine(m.Text))
		mentions = append(mentions, m.Type+": "+oneLine(m.Text))
	}
	for i, pair := range relationTexts(r) {
		relations = append(relations, r.Relations[i].Type+": "+pair)
	}
	row := []string{textCell(r.ID)}
	if ranked {
		row = append(row, listCell(phrases), listCell(scores))
	} else {
		row = append(row, listCell(distinct(phrases)), listCell(distinct(mentions)), listCell(distinct(relations)))
	}
	return append(row, textCell(oneLine(r.Title)), textCell(r.Source), textCell(r.DOI), textCell(r.PMCID))
}

// textCell keeps a spreadsheet from running a value as a formula.
func textCell(s string) string {
	s = strings.TrimSpace(doc.Printable(s))
	if s != "" && strings.ContainsRune("=+-@", rune(s[0])) {
		s = "'" + s
	}
	if len(s) > maxCell {
		s = strings.ToValidUTF8(s[:maxCell-1], "") + "…"
	}
	return s
}

// listCell joins entries with semicolons. Each is guarded, since Excel starts
// a new cell there in countries where the semicolon separates columns.
func listCell(entries []string) string {
	var cell strings.Builder
	units := 0
	for i, entry := range entries {
		entry = textCell(strings.ReplaceAll(oneLine(entry), ";", ","))
		if i > 0 {
			entry = "; " + entry
		}
		if units += len(utf16.Encode([]rune(entry))); units > maxCell-3 {
			cell.WriteString("; …")
			break
		}
		cell.WriteString(entry)
	}
	if len(entries) == 1 && strings.ContainsAny(cell.String(), ",|") {
		cell.WriteByte(';') // or a reader would split the lone phrase
	}
	return cell.String()
}

func distinct(list []string) (kept []string) {
	seen := map[string]bool{}
	for _, s := range list {
		if !seen[s] {
			seen[s], kept = true, append(kept, s)
		}
	}
	return kept
}
