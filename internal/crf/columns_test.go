package crf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func readAll(r *Reader) ([][][]string, error) {
	var all [][][]string
	for {
		s, err := r.Read()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all, err
		}
		var columns [][]string
		for _, column := range s.Columns {
			columns = append(columns, slices.Clone(column))
		}
		all = append(all, columns)
	}
}

func splitAll(t *testing.T, file string, size int) ([]string, int, error) {
	t.Helper()
	var shards [][]byte
	label, err := Split("train.txt", strings.NewReader(file), mustParse(t, "U%x[0,0]"), size, func(shard []byte) error {
		shards = append(shards, shard)
		return nil
	})
	var texts []string
	for _, shard := range shards {
		texts = append(texts, string(shard))
	}
	return texts, label, err
}

func TestColumnFilesAsPeopleSaveThem(t *testing.T) {
	want := [][][]string{{{"a", "b"}, {"X", "Y"}}, {{"c"}, {"X"}}}
	for name, file := range map[string]string{
		"clean":             "a X\nb Y\n\nc X\n\n",
		"CRLF":              "a X\r\nb Y\r\n\r\nc X\r\n",
		"doubled CR":        "a X\r\r\nb Y\r\r\n\r\r\nc X\r\r\n",
		"BOM":               "\ufeffa X\nb Y\n\nc X\n",
		"joined with BOMs":  "\ufeff\na X\nb Y\n\n\ufeffc X\n",
		"spaces and tabs":   "a \t X \n b\tY\t\n\nc   X  \r\n",
		"extra blank lines": "\n\na X\nb Y\n \t\n\n\nc X\n\n \n",
		"no final newline":  "a X\nb Y\n\nc X",
	} {
		got, err := readAll(NewReader(name, iotest.OneByteReader(strings.NewReader(file))))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
		if shards, _, err := splitAll(t, file, 1); err != nil || !slices.Equal(shards, []string{"a\tX\nb\tY\n\n", "c\tX\n\n"}) {
			t.Errorf("%s: got the shards %q, %v", name, shards, err)
		}
	}
}

func TestCellsAreKeptAsTheyAre(t *testing.T) {
	cells := []string{"#", ":", `\`, "a\u00a0b", "\u3000", "\v\f", "caf\xe9", "\x85\xa0", strings.Repeat("long", 50_000)}
	want := [][]string{cells, cells}
	got, err := readAll(NewReader("f", bytes.NewReader(AppendRows(nil, want))))
	if err != nil || !reflect.DeepEqual(got, [][][]string{want}) {
		t.Errorf("got %.20q, %v", got, err)
	}
}

func TestAppendRowsKeepsTheColumnsApart(t *testing.T) {
	got := string(AppendRows(nil, [][]string{{"a b", ""}, {"\t\r\n\x00", "x"}}))
	if want := "a_b\t____\n_\tx\n\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBadTrainingFilesNameTheLine(t *testing.T) {
	var words strings.Builder
	for i := range MaxLabels + 1 {
		fmt.Fprintln(&words, "X", i)
	}
	for file, want := range map[string]string{
		"a X\nb Y\n\nc\n":    "train.txt:4: the row has 1 column, but line 1 has 2",
		"\na X\nb c Y\n":     "train.txt:3: the row has 3 columns, but line 2 has 2",
		"":                   "train.txt:1: the training file is empty",
		" \n\r\n":            "train.txt:1: the training file is empty",
		"\na X\n\nb X\n":     `train.txt:2: every row from here on has the label "X"`,
		"a,X\nb,Y\n":         "train.txt:1: the row has 1 column",
		"a X\rb Y\r":         "train.txt:1: a carriage return",
		"\xff\xfea\x00 \x00": "train.txt:1: a NUL byte",
		words.String():       fmt.Sprintf("train.txt:%d: more than", MaxLabels+1),
	} {
		_, _, err := splitAll(t, file, 1<<20)
		wantError(t, err, want)
	}
	_, err := Split("f", strings.NewReader("a X\nb Y\n"), mustParse(t, "B\nU%x[0,1]"), 1, nil)
	wantError(t, err, "t:2: there is no feature column 1")

	broken := io.MultiReader(strings.NewReader("a X\nb Y"), iotest.ErrReader(errors.New("disk failed")))
	_, err = readAll(NewReader("f", broken))
	wantError(t, err, "f:2: disk failed")
}

// endless repeats a text, and counts the bytes read.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.read%len(e.text):])
	e.read += n
	return n, nil
}

func TestAnEndlessLineIsRefused(t *testing.T) {
	_, err := NewReader("f", &endless{text: strings.Repeat("x", 1<<16)}).Read()
	wantError(t, err, "f:1: ", "64 MiB")
}

func TestSplitStreams(t *testing.T) {
	in, enough := &endless{text: strings.Repeat("a X\nb Y\n\n", 1000)}, errors.New("enough")
	emitted := 0
	_, err := Split("f", in, mustParse(t, "B"), 10_000, func(shard []byte) error {
		if emitted += len(shard); in.read > emitted+1<<16 {
			t.Fatalf("it read %d bytes to emit %d", in.read, emitted)
		}
		if emitted > 1<<20 {
			return enough
		}
		return nil
	})
	if !errors.Is(err, enough) {
		t.Errorf("got %v", err)
	}
}

func TestSplitCutsBetweenSequences(t *testing.T) {
	shards, label, err := splitAll(t, "a Y\n\nb X\nc X\n\nd Z\n", 6)
	if want := []string{"a\tY\n\nb\tX\nc\tX\n\n", "d\tZ\n\n"}; err != nil || !slices.Equal(shards, want) {
		t.Errorf("got %q, %v", shards, err)
	}
	if label != 1 {
		t.Errorf("the label is in column %d", label)
	}
}

func FuzzReader(f *testing.F) {
	f.Add("a X\r\n b\tY \n\n\nc X")
	f.Fuzz(func(t *testing.T, file string) {
		sequences, err := readAll(NewReader("f", strings.NewReader(file)))
		if err != nil || strings.Contains(file, byteOrderMark) {
			return
		}
		var got []string
		for _, columns := range sequences {
			for token := range columns[0] {
				for _, column := range columns {
					got = append(got, column[token])
				}
			}
		}
		want := strings.FieldsFunc(file, func(r rune) bool { return strings.ContainsRune(" \t\r\n", r) })
		if !slices.Equal(got, want) {
			t.Fatalf("got the cells %q, want %q", got, want)
		}
	})
}
