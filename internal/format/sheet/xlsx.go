// Package sheet reads the tables that are not text: Excel workbooks and Parquet files.
package sheet

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"keymill/internal/format/rows"
	"keymill/internal/format/split"
)

const (
	// A workbook may expand to freeExpansion plus maxRatio times its size, up to maxWorkbook.
	freeExpansion, maxRatio, maxWorkbook = 256 << 20, 50, 4 << 30
	// maxHeldPart is the size above which a sheet or the strings go to a temporary file.
	maxHeldPart = 4 << 20
	// headerRows is how far down a sheet its header may be.
	headerRows = 50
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
	sheet, err := book.Rows(name)
	if err != nil {
		return err
	}
	defer sheet.Close()
	var header *rows.Header
	var headings []string
	line := s.line
	for filled := 0; sheet.Next() && (header != nil || filled < headerRows); {
		cells, err := sheet.Columns(excelize.Options{RawCellValue: true}) // a cell's format may round an ID, or hide a year
		if line++; err != nil {
			return fmt.Errorf("sheet %s: %w", name, err)
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		switch {
		case cmp.Or(cells...) == "", slices.Equal(cells, headings):
		case header != nil:
			spellDates(book, headings, cells)
			record := header.Row(cells)
			record.Line, s.line = line, line
			if err := s.emit(record); err != nil {
				return err
			}
		default:
			// Below a title, one known name is not enough: a page of notes may have "Title" in a cell.
			filled++
			if h := rows.NewHeader(cells, s.Options, true); h.IsSure() || h.HasText() && (filled == 1 || len(cells) > 2) {
				if err := h.Check(); err == nil {
					header, headings, s.noHeader = h, cells, nil
				} else if s.noHeader != nil {
					s.noHeader = err
				}
			}
		}
	}
	return sheet.Error()
}

var dateHeading = regexp.MustCompile(`(?i)date|published|time$`)

// spellDates writes out the numbers of days that stand for dates, in the columns that are headed as such.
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
