package keys

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"

	"github.com/xuri/excelize/v2"
)

// maxWorkbook is what a workbook of keys may expand to.
const maxWorkbook = 256 << 20

// readWorkbook reads each sheet that has a header as a table. A lone sheet needs none.
func (f Form) readWorkbook(path string) ([]Entry, error) {
	book, err := excelize.OpenFile(path, excelize.Options{UnzipSizeLimit: maxWorkbook})
	if err != nil {
		return nil, fmt.Errorf("%s is not an Excel workbook, or is cut short, too large or protected by a password (%w)", path, err)
	}
	defer book.Close()
	var headed, others []string
	tables := map[string][][]string{}
	for _, sheet := range book.GetSheetList() {
		rows, err := book.GetRows(sheet)
		if err != nil {
			return nil, fmt.Errorf("%s, sheet %s: %w", path, sheet, err)
		}
		if tables[sheet] = rows; slices.ContainsFunc(rows, func(cells []string) bool { return len(cells) > 1 && headsKeys(cells) }) {
			headed = append(headed, sheet)
		} else if len(rows) > 0 {
			others = append(others, sheet)
		}
	}
	if headed == nil {
		if len(others) > 1 {
			return nil, fmt.Errorf(`%s has the sheets %q, and none has a "keywords" column: add a header to those that hold keys`, path, others)
		}
		headed = others
	}
	var entries []Entry
	for _, sheet := range headed {
		var text bytes.Buffer
		w := csv.NewWriter(&text)
		w.Comma = '\t'
		if err := w.WriteAll(tables[sheet]); err != nil {
			return nil, err
		}
		found, err := f.parseTable(path+", sheet "+sheet, &text)
		if err != nil {
			return nil, err
		}
		entries = append(entries, found...)
	}
	return entries, nil
}
