package source_test

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"keymill/internal/source"
)

func workbook() string {
	book := excelize.NewFile()
	must(book.NewSheet("Papers"))
	for sheet, rows := range map[string]map[string][]any{
		"Sheet1": {"A1": {"About this export"}, "A2": {"Title", "My search"}, "A3": {"Date", "Monday"}},
		"Papers": {
			"A1": {"My papers"},
			"B3": {"PMID", "Article Title", "Abstract", "Author Keywords", "DOI", "Date", "Source Title"},
			"B4": {11, saltTitle, saltAbstract, "t(9;22); Salt, dietary", "10.1/a_b", time.Date(2020, 12, 1, 0, 0, 0, 0, time.UTC), "Gut", "a remark"},
			"B6": {12, " Wing colour ", "Melanism speeds warming."},
		},
	} {
		for cell, row := range rows {
			must(0, book.SetSheetRow(sheet, cell, &row))
		}
	}
	return must(book.WriteToBuffer()).String()
}

func parquetFile() string {
	type paragraph struct {
		Text string `parquet:"text"`
	}
	type paper struct {
		PMID     float64     `parquet:"pmid"`
		Title    string      `parquet:"title"`
		Abstract []paragraph `parquet:"abstract,list"`
		Keywords []string    `parquet:"keywords,list"`
		DOI      *string     `parquet:"doi"`
		Date     time.Time   `parquet:"date,optional,timestamp(millisecond)"`
		Journal  string      `parquet:"journal,dict"`
	}
	var b bytes.Buffer
	must(0, parquet.Write(&b, []paper{
		{11, saltTitle, []paragraph{{saltAbstract}}, []string{"t(9;22)", "Salt, dietary"}, new("10.1/a_b"), time.Date(2020, 12, 1, 0, 0, 0, 0, time.UTC), "Gut"},
		{PMID: 12, Title: "Wing colour", Abstract: []paragraph{{"Melanism speeds warming."}}},
	}, parquet.MaxRowsPerRowGroup(1)))
	return b.String()
}

func TestWorkbooksAndParquetHoweverTheyCome(t *testing.T) {
	want := []string{"11=" + salt, "12=" + moths}
	for name, content := range map[string]string{"a.xlsx": workbook(), "a.parquet": parquetFile()} {
		saved := map[string]string{name: content, name + ".gz": gzipOf(content), "a.zip": zipOf(name, content), "a.tar": tarOf(name, content), "download": content}
		for _, as := range slices.Sorted(maps.Keys(saved)) {
			inFolder(t, as, saved[as])
			if got := listRows(t, source.Options{}, as); !slices.Equal(got, want) {
				t.Errorf("%s as %s:\n got %q\nwant %q", name, as, got, want)
			}
		}
		if got := listRows(t, source.Options{Stdin: strings.NewReader(content)}, "-"); !slices.Equal(got, want) {
			t.Errorf("%s on a pipe: got %q", name, got)
		}
		if got := listRows(t, source.Options{Stdin: strings.NewReader(zipOf(name, content))}, "-"); !slices.Equal(got, want) {
			t.Errorf("%s in a zip file on a pipe: got %q", name, got)
		}
		inFolder(t, name, content[:len(content)/2])
		expect(t, source.Options{}, name, "a!not a…")
	}
}
