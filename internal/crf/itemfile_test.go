package crf

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

// readItems spells out what an ItemReader reads.
func readItems(file string) (string, error) {
	var names []string
	r := NewItemReader("f", strings.NewReader(file), func(name string) uint32 {
		names = append(names, name)
		return uint32(len(names) - 1)
	})
	for text := ""; ; {
		s, err := r.Read()
		if errors.Is(err, io.EOF) {
			return text + fmt.Sprintf("%q", names), nil
		} else if err != nil {
			return "", err
		}
		if err := s.Check(len(names)); err != nil {
			panic(err)
		}
		text += fmt.Sprintf("%q %v %v; ", s.Labels, s.Ends, s.Values)
	}
}

const cleanItems = "B:x\tw=a b\tlen:-1.5e1\nO\tw=12\\:30\tback\\\\:2\tw=:\n\nO\n"

func TestItemFilesAsPeopleSaveThem(t *testing.T) {
	const want = `["B:x" "O"] [2 5] [1 -15 1 2 1]; ["O"] [0] []; ["w=a b" "len" "w=12:30" "back\\" "w="]`
	for _, file := range []string{
		cleanItems, byteOrderMark + cleanItems, strings.TrimSpace(cleanItems), "\n \n" + cleanItems + "\t\n\n",
		strings.ReplaceAll(cleanItems, "\n", "\t \r\n"), strings.ReplaceAll(cleanItems, "\t", " \t\t "),
	} {
		if got, err := readItems(file); got != want {
			t.Errorf("%q gave %s, %v", file, got, err)
		}
	}
}

func TestBadItemsAreRefusedByLine(t *testing.T) {
	for line, want := range map[string]string{
		"O\tw=a:b": "not a number", "O\tx:NaN": "a value is NaN", "O\tx:1e999": "a value is +Inf",
		"O\ta\rO\tb": "carriage return", "O\x00\t\x00": "UTF-16", "@weight:2": "cannot have weights",
	} {
		if _, err := readItems("O\ta\n" + line); err == nil || !strings.HasPrefix(err.Error(), "f:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", line, err)
		}
	}
}

func TestItemFilesAreToldFromColumnFiles(t *testing.T) {
	for format, want := range map[string]bool{
		"L%[2]d\tw=%[1]d\tlen:0.%[2]d\n":             true,
		"L%[2]d\tw[0]=%[1]d\r\n":                     true,
		"L%[2]d\tbias\tw=%[1]d\tup=0\tlow=1\n":       true,
		"w%[1]d\tCase=%[2]d\n":                       false,
		"w%[1]d\tlow=%[1]d\tend=%[1]d\tCase=%[2]d\n": false,
		"%[2]d\tw=%[1]d\tend=%[1]d\tlow=1\tL%[2]d\n": false,
		"L%[2]d w=%[1]d len:0.%[2]d\n":               false,
	} {
		var file []byte
		for i := range 300 {
			file = fmt.Appendf(file, format, i%100, i%3)
		}
		if LooksLikeItems(file) != want {
			t.Errorf("%q: want %v", format, want)
		}
	}
}

func FuzzItemReader(f *testing.F) {
	f.Add(cleanItems)
	f.Fuzz(func(t *testing.T, file string) {
		LooksLikeItems([]byte(file))
		want, err := readItems(file)
		if got, _ := readItems(file + "\n\n"); err == nil && got != want {
			t.Errorf("blank lines changed %s to %s", want, got)
		}
	})
}
