package rows

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"keymill/internal/format/split"
)

// titles splits a file a byte at a time. A record that fails has the title "!".
func titles(splitFile split.Func, data []byte) (titles []string, err error) {
	o := split.Options{Keep: []string{"authors"}, Notice: func(error) {}, Dialect: func(split.Object) (string, string, bool) { return "", "", false }}
	err = splitFile(iotest.OneByteReader(bytes.NewReader(data)), o, func(r split.Record) error {
		if r.Err != nil {
			titles = append(titles, "!")
		} else {
			titles = append(titles, r.Row.Title)
		}
		return nil
	})
	return titles, err
}

// FuzzJSON reads any bytes, and finds them again as a title wherever encoding/json puts it.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		"{\"title\":NaN}\n{\"text\":\n[1]", "[\n {\"title\":\"a},\n {\"title\":[\"b\\\\\"],\"subtitle\":[\"c\"]}\n]",
		`{"message":{"items":[{"abstract_inverted_index":{"a":[1,0]},"author":[{"given":"A"}]}]}}`,
		`{"paper_id":1,"body_text":[{"section":"s","text":"t"}]}`,
		`{"corpusid":1,"content":{"text":"ab","annotations":{"paragraph":"[{\"start\":0,\"end\":1}]"}}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = titles(JSON, data)
		title := strings.ToValidUTF8(string(data), "?")
		records := []map[string]string{{"title": title}, {"title": "next"}}
		array, _ := json.Marshal(records)
		reply, _ := json.MarshalIndent(map[string]any{"results": records}, "", " ")
		for _, file := range [][]byte{array, reply} {
			if got, err := titles(JSON, file); err != nil || !slices.Equal(got, []string{title, "next"}) {
				t.Errorf("%s gives %q, %v", file, got, err)
			}
		}
	})
}

// FuzzTable checks that the last rows outlive any line above them, and reads back what encoding/csv writes.
func FuzzTable(f *testing.F) {
	for _, seed := range []string{`1,"open`, `"1","a"b"`, "1,a,b,c", "1,\"a\nb\""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if len(line) > 1000 || !utf8.ValidString(line) || strings.ContainsAny(line, "\x00\r") {
			return
		}
		file := "id,title\n" + line + "\n8,last\n"
		if got, err := titles(Table, []byte(file)); err != nil || len(got) == 0 || got[len(got)-1] != "last" {
			t.Errorf("%q gives %q, %v", file, got, err)
		}
		var written bytes.Buffer
		_ = csv.NewWriter(&written).WriteAll([][]string{{"id", "title"}, {"1", line}})
		if got, err := titles(Table, written.Bytes()); err != nil || !slices.Equal(got, []string{strings.TrimSpace(line)}) {
			t.Errorf("%q gives %q, %v", &written, got, err)
		}
	})
}
