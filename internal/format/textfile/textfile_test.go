package textfile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

func utf16(t *testing.T, s string, bom unicode.BOMPolicy) string {
	t.Helper()
	encoded, err := unicode.UTF16(unicode.LittleEndian, bom).NewEncoder().String(s)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestDecode(t *testing.T) {
	const want = "café\r\nau lait"
	for name, c := range map[string]struct{ data, encoding string }{
		"plain":                  {want, ""},
		"BOM":                    {BOM + want, ""},
		"BOM overrides the name": {BOM + want, "latin1"},
		"UTF-16":                 {utf16(t, want, unicode.UseBOM), ""},
		"UTF-16 by name":         {utf16(t, want, unicode.IgnoreBOM), "UTF-16LE"},
		"Python's name":          {"caf\xe9\r\nau lait", "latin-1"},
	} {
		if got, err := Decode([]byte(c.data), c.encoding); got != want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestDecodeNamesTheCause(t *testing.T) {
	for _, c := range []struct{ data, encoding, want string }{
		{"ok\ncaf\xe9", "", "line 2: not valid UTF-8"},
		{BOM + "caf\xe9", "utf-8", "not valid UTF-8"},
		{utf16(t, "plain text", unicode.IgnoreBOM), "", "UTF-16"},
		{"text", "klingon", `unknown encoding "klingon"`},
	} {
		if _, err := Decode([]byte(c.data), c.encoding); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.data, err, c.want)
		}
	}
}

func readAll(r io.Reader, isHeader func([]string) bool) (header []string, rows [][]string, err error) {
	table, err := NewTable(r, TableOptions{Name: "t.csv", IsHeader: isHeader})
	if err != nil {
		return nil, nil, err
	}
	for {
		row, err := table.Next()
		if errors.Is(err, io.EOF) {
			return table.Header, rows, nil
		} else if err != nil {
			return nil, rows, err
		}
		rows = append(rows, row.Cells)
	}
}

func namesKeywords(cells []string) bool {
	return slices.ContainsFunc(cells, func(c string) bool { return strings.EqualFold(c, "keywords") })
}

func TestTablesAsSpreadsheetsSaveThem(t *testing.T) {
	const clean = "id,keywords\na,\"x, y; z\"\nb,é\n"
	want := [][]string{{"a", "x, y; z"}, {"b", "é"}}
	for name, data := range map[string]string{
		"clean":            clean,
		"CRLF and BOM":     BOM + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"no final newline": strings.TrimSpace(clean),
		"semicolons":       "id;keywords\na;\"x, y; z\"\nb;é\n",
		"UTF-16 tabs":      utf16(t, "id\tkeywords\r\na\tx, y; z\r\nb\té\r\n", unicode.UseBOM),
		"sep line":         "sep=|\r\nid|keywords\na|x, y; z\nb|é\n",
		"blank rows":       "\n,\nid,keywords\n \na,\"x, y; z\"\n,\nb,é\n,,\n",
		"title":            "My papers; May, 2024\n\n" + clean,
		"title of a field": "Keywords,\n" + clean,
		"padding":          "id , keywords\n a, \"x, y; z\" \nb ,é\n",
	} {
		header, rows, err := readAll(strings.NewReader(data), namesKeywords)
		if err != nil || !slices.Equal(header, []string{"id", "keywords"}) || !reflect.DeepEqual(rows, want) {
			t.Errorf("%s: got %q, %q, %v", name, header, rows, err)
		}
	}
}

func TestSeparatorWithoutAHeader(t *testing.T) {
	for data, want := range map[string][]string{
		"a;x, y, z\nb;u, v, w\n":  {"a", "x, y, z"},
		"a,x; y; z\nb,u; v; w\n":  {"a", "x; y; z"},
		"a,x;y\nb,u,v;w\nc,t;s\n": {"a", "x;y"},
		"a\t\"Deep\" nets, 5\"\n": {"a", `"Deep" nets, 5"`},
	} {
		if header, rows, err := readAll(strings.NewReader(data), namesKeywords); err != nil || header != nil || !slices.Equal(rows[0], want) {
			t.Errorf("%q: got %q, %v", data, rows, err)
		}
	}
}

func TestTableErrorsGiveTheLine(t *testing.T) {
	for data, want := range map[string]string{
		"a,\"two\nlines\"\nb,\"open\nc,d\n": "t.csv:3: a quoted cell",
		"a,\"open\nb,\"quoted\"\n":          "t.csv:1: a quoted cell",
		strings.Repeat(",", MaxCells):       "t.csv:1: the row has more than the limit",
		"sep=,\na,b\nc,caf\xe9\n":           "t.csv:3: not valid UTF-8",
	} {
		if _, _, err := readAll(strings.NewReader(data), nil); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", data, err, want)
		}
	}
}

func TestTableReadsWhatEncodingCSVWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "é", ",", ";", "\t", `"`, "\n", " "}
	for range 100 {
		want := [][]string{{"id", "keywords"}}
		for range 5 {
			row := []string{"x", "y"}
			for range 8 {
				row[random.IntN(2)] += pieces[random.IntN(len(pieces))]
			}
			want = append(want, []string{row[0] + ".", row[1] + "."})
		}
		var file bytes.Buffer
		w := csv.NewWriter(&file)
		w.Comma, w.UseCRLF = rune(separators[random.IntN(3)]), random.IntN(2) == 0
		if err := w.WriteAll(want); err != nil {
			t.Fatal(err)
		}
		if _, rows, err := readAll(&file, namesKeywords); err != nil || !reflect.DeepEqual(rows, want[1:]) {
			t.Fatalf("got %q, %v; want %q", rows, err, want[1:])
		}
	}
}

func FuzzTable(f *testing.F) {
	f.Add("sep=;\nid;keywords\r\na;\"b\"\"\n\"\r")
	f.Add("\xff\xfea\x00,\x00")
	f.Fuzz(func(t *testing.T, data string) {
		_, rows, _ := readAll(strings.NewReader(data), namesKeywords)
		for _, row := range rows {
			if joined := strings.Join(row, ""); joined == "" || !utf8.ValidString(joined) {
				t.Fatalf("row %q", row)
			}
		}
	})
}
