// Package sheet reads the tables that are not text: Excel workbooks and Parquet files.
package sheet

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"keymill/internal/doc"
	"keymill/internal/format/rows"
	"keymill/internal/format/split"
	"keymill/internal/format/textfile"
)

const (
	// A workbook may expand to freeExpansion plus maxRatio times its size, up to maxWorkbook.
	freeExpansion, maxRatio, maxWorkbook = 256 << 20, 50, 4 << 30
	// maxHeldPart is the size above which a sheet or the strings go to a temporary file.
	maxHeldPart = 4 << 20
	// headerRows is how far down a sheet its header may be.
	headerRows = 50
	// proseBytes is the length from which a cell may be an abstract.
	proseBytes = 100
)

// Workbook emits the rows of each sheet that has a header. Rows are numbered
// as in Excel, and on from there in later sheets.
func Workbook(r io.Reader, o split.Options, emit func(split.Record) error) error {
	// Excelize holds all of a stream in memory, but not of a file.
	folder, err := os.MkdirTemp("", "keymill-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	book, err := openWorkbook(r, folder)
	if err != nil {
		return err
	}
	defer book.Close()
	s := sheetReader{Options: o, emit: emit, noHeader: split.ErrNoText}
	for _, name := range book.GetSheetList() {
		if err := s.read(book, name); err != nil {
			return err
		}
	}
	return s.noHeader
}

func openWorkbook(r io.Reader, folder string) (*excelize.File, error) {
	copied, err := os.CreateTemp(folder, "")
	if err != nil {
		return nil, err
	}
	size, err := io.Copy(copied, io.LimitReader(r, maxWorkbook))
	if err := cmp.Or(err, copied.Close()); err != nil {
		return nil, err
	}
	book, err := excelize.OpenFile(copied.Name(), excelize.Options{
		UnzipSizeLimit: min(freeExpansion+maxRatio*size, maxWorkbook), UnzipXMLSizeLimit: maxHeldPart, TmpDir: folder,
	})
	if err != nil {
		return nil, fmt.Errorf("not an Excel workbook, or one that is cut short, too large or protected by a password (%w)", err)
	}
	return book, nil
}

type sheetReader struct {
	split.Options
	emit func(split.Record) error
	line int
	// noHeader says what the sheets lack, until one has a header.
	noHeader error
}

func (s *sheetReader) read(book *excelize.File, name string) error {
	header, headerLine, hasProse, err := s.findHeader(book, name)
	if header == nil {
		if hasProse && s.Notice != nil {
			s.Notice(doc.Advise(fmt.Errorf("the sheet %q holds long texts under no known heading, and was not read", name), doc.SettingFields))
		}
		return err
	}
	h, above := rows.NewHeader(header, s.Options, true), s.line
	for row, err := range sheetRows(book, name) {
		if err != nil {
			return err
		}
		if row.Line <= headerLine || slices.Equal(row.Cells, header) {
			continue
		}
		if err := h.CheckRow(row.Cells); err != nil {
			return err
		}
		spellDates(book, header, row.Cells)
		record := h.Row(row.Cells)
		record.Line, s.line = above+row.Line, above+row.Line
		if err := s.emit(record); err != nil {
			return err
		}
	}
	return nil
}

// findHeader takes the first row that may be a header. If that has only two cells,
// as the note "Title, My review" has, a row below that surely is one replaces it.
func (s *sheetReader) findHeader(book *excelize.File, name string) (header []string, line int, hasProse bool, err error) {
	filled := 0
	for row, err := range sheetRows(book, name) {
		if filled++; err != nil {
			return nil, 0, false, err
		} else if filled > headerRows {
			break
		}
		hasProse = hasProse || filled > 1 && slices.ContainsFunc(row.Cells, func(cell string) bool { return len(cell) > proseBytes })
		h := rows.NewHeader(row.Cells, s.Options, true)
		if mayBe := header == nil && h.HasText() && (filled == 1 || len(row.Cells) > 2); !mayBe && !h.IsSure() {
			continue
		}
		if err := h.Check(); err != nil {
			if s.noHeader != nil {
				s.noHeader = err
			}
			continue
		}
		if header, line, s.noHeader = row.Cells, row.Line, nil; h.IsSure() || len(header) > 2 {
			break
		}
	}
	return header, line, hasProse, nil
}

// sheetRows yields the rows that are not blank. An error ends it.
func sheetRows(book *excelize.File, name string) iter.Seq2[textfile.Row, error] {
	return func(yield func(textfile.Row, error) bool) {
		sheet, err := book.Rows(name)
		if err != nil {
			yield(textfile.Row{}, err)
			return
		}
		defer sheet.Close()
		for line := 1; err == nil && sheet.Next(); line++ {
			var cells []string
			cells, err = sheet.Columns(excelize.Options{RawCellValue: true}) // a cell's format may round an ID, or hide a year
			for i := range cells {
				cells[i] = plainNumber(strings.TrimSpace(cells[i]))
			}
			if err == nil && cmp.Or(cells...) != "" && !yield(textfile.Row{Line: line, Cells: cells}, nil) {
				return
			}
		}
		if err := cmp.Or(err, sheet.Error()); err != nil {
			yield(textfile.Row{}, fmt.Errorf("sheet %s: %w", name, err))
		}
	}
}

// storedNumber matches how programs store a number, and nobody types one:
// 101.0, 1.2345678E7 and 704.00009999999997.
var storedNumber = regexp.MustCompile(`^-?([1-9]\d*\.0|[1-9]\.\d+E[+-]?\d\d?|\d+\.\d*(0{7}|9{7})\d\d?)$`)

// plainNumber spells a number as a spreadsheet shows it.
func plainNumber(cell string) string {
	if len(cell) > 24 || !storedNumber.MatchString(cell) {
		return cell
	}
	n, _ := strconv.ParseFloat(cell, 64) // the pattern has checked it
	return strconv.FormatFloat(n, 'f', -1, 64)
}

var dateHeading = regexp.MustCompile(`(?i)date|published|time$`)

// spellDates turns Excel's numbers of days into dates, in the columns whose headings name a date.
func spellDates(book *excelize.File, headings, cells []string) {
	for i, cell := range cells[:min(len(cells), len(headings))] {
		if whole, _, _ := strings.Cut(cell, "."); len(whole) != 5 || !dateHeading.MatchString(headings[i]) { // four digits are a year
			continue
		}
		days, err := strconv.ParseFloat(cell, 64)
		if err != nil {
			continue
		}
		props, _ := book.GetWorkbookProps()
		if date, err := excelize.ExcelDateToTime(days, props.Date1904 != nil && *props.Date1904); err == nil {
			cells[i] = date.Format(time.DateOnly)
		}
	}
}
