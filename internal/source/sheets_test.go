package source_test

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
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

func TestAWorkbookAsOtherProgramsWriteIt(t *testing.T) {
	book := excelize.NewFile()
	for cell, row := range map[string][]any{"A1": {"Title", "My review"}, "A3": {"ID", "Title"}, "A4": {0, "T"}, "A5": {0, "U"}, "A6": {0, "V"}, "A7": {"2101.00010", "W"}} {
		must(0, book.SetSheetRow("Sheet1", cell, &row))
	}
	for cell, stored := range map[string]string{"A4": "1.2345678E7", "A5": "101.0", "A6": "704.00009999999997"} {
		must(0, book.SetCellDefault("Sheet1", cell, stored))
	}
	must(book.NewSheet("Mehr"))
	must(0, book.SetSheetCol("Mehr", "A1", &[]string{"Zusammenfassung", strings.Repeat("Motten sind dunkel. ", 9)}))
	inFolder(t, "a.xlsx", must(book.WriteToBuffer()).String())
	expect(t, source.Options{}, "a.xlsx", "12345678=T|||", "101=U|||", "704.0001=V|||", "2101.00010=W|||")
	if got := notices(t, source.Options{}, "a.xlsx"); len(got) != 1 || !strings.Contains(got[0], `the sheet "Mehr"`) {
		t.Errorf("got the notices %q", got)
	}
}

func parquetRow[ID any](id ID) string {
	type paper struct {
		ID       ID                 `parquet:"id"`
		Abstract map[string][]int32 `parquet:"abstract_inverted_index"`
		Date     deprecated.Int96   `parquet:"date"`
	}
	var b bytes.Buffer
	must(0, parquet.Write(&b, []paper{{id, map[string][]int32{"to": {0, 2}, "be": {1, 3}}, deprecated.Int96{2: 2459185}}}))
	return b.String()
}

func TestParquetsRarerTypes(t *testing.T) {
	for id, content := range map[string]string{"12345678": parquetRow(float32(12345678)), "9223372036854775813": parquetRow(uint64(1<<63 + 5))} {
		inFolder(t, "a.parquet", content)
		if got := listRows(t, source.Options{}, "a.parquet"); !slices.Equal(got, []string{id + "=|to be to be||||2020|"}) {
			t.Errorf("got %q", got)
		}
	}
	type paper struct {
		Decimal [9]byte  `parquet:"id,decimal(2:20)"`
		UUID    [16]byte `parquet:"title,uuid"`
	}
	var b bytes.Buffer
	must(0, parquet.Write(&b, []paper{{[9]byte{7: 1, 8: 4}, [16]byte{0xab, 15: 1}}}))
	inFolder(t, "a.parquet", b.String())
	expect(t, source.Options{}, "a.parquet", "2.60=ab000000-0000-0000-0000-000000000001|||")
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
