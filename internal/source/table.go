package source

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/keys"
	"keymill/internal/format/textfile"
)

// table lists the rows of a CSV or TSV file.
func (l *lister) table(f file, r io.Reader) error {
	t, err := textfile.NewTable(r, textfile.TableOptions{Name: f.source, Encoding: l.Encoding, IsHeader: l.Fields.isHeader})
	if err != nil {
		return err
	}
	if t.Header == nil {
		return l.textless(f)
	}
	columns := l.Fields.columns(t.Header)
	if err := l.Fields.checkGiven(func(part int) bool { return columns[part] >= 0 }); err != nil {
		return err
	}
	for {
		next, err := t.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil && next.Err == nil {
			return fmt.Errorf("%w; the rows below were not read", err)
		}
		if slices.Equal(next.Cells, t.Header) { // where two exports were joined
			continue
		}
		if err := l.emitRow(f, tableRow(next, columns, len(t.Header))); err != nil {
			return err
		}
	}
}

func tableRow(r textfile.Row, columns [parts]int, width int) row {
	cell := func(part int) string {
		if c := columns[part]; c >= 0 && c < len(r.Cells) {
			return r.Cells[c]
		}
		return ""
	}
	parsed := row{id: cell(idPart), line: r.Line, problem: r.Err, Row: doc.Row{
		Title: cell(titlePart), Abstract: cell(abstractPart), Text: cell(textPart), Keywords: keys.Split(cell(keywordsPart)),
		DOI: cell(doiPart), PMCID: cell(pmcidPart),
	}}
	switch {
	case len(r.Cells) < width && parsed.Title+parsed.Abstract+parsed.Text == "":
		parsed.problem = fmt.Errorf("the row has no text, and only %d of the header's %d cells", len(r.Cells), width)
	case len(r.Cells) > width && strings.TrimSpace(strings.Join(r.Cells[width:], "")) != "":
		parsed.problem = fmt.Errorf("the row has %d cells and the header %d: a cell that holds the separator needs quotes", len(r.Cells), width)
	}
	return parsed
}
