package crfpp

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"testing"
)

// "a b" scores X X 1.5, X # 3, # X -1 and # # 1.25.
func TestFormats(t *testing.T) {
	for format, want := range map[Format]string{
		{}:           "a\tX\nb\t#\n\n",
		{Verbose: 1}: "# 0.706604\na\tX/0.864269\nb\t#/0.829393\n\n",
		{Verbose: 2}: "# 0.706604\na\tX/0.864269\tX/0.864269\t#/0.135731\nb\t#/0.829393\tX/0.170607\t#/0.829393\n\n",
		{NBest: 2}:   "# 0 0.706604\na\tX\nb\t#\n\n# 1 0.157665\na\tX\nb\tX\n\n",
	} {
		var got strings.Builder
		if err := NewFilter(sampleModel(), format, &got).Tag("in", strings.NewReader("a\nb")); err != nil || got.String() != want {
			t.Errorf("%+v: got %q, %v, want %q", format, got.String(), err, want)
		}
	}
}

func TestBytesPassThroughExceptToATerminal(t *testing.T) {
	for terminal, want := range map[bool]string{false: "\xff\t\x1b[2J\t#\n\n", true: "\ufffd\t\ufffd[2J\t#\n\n"} {
		var got strings.Builder
		err := NewFilter(sampleModel(), Format{Terminal: terminal}, &got).Tag("in", strings.NewReader("\xff \x1b[2J\n"))
		if err != nil || got.String() != want {
			t.Errorf("got %q, %v, want %q", got.String(), err, want)
		}
	}
}

func TestEachSequenceIsAnsweredBeforeTheNextIsRead(t *testing.T) {
	in, questions := io.Pipe()
	answers, out := io.Pipe()
	go func() { out.CloseWithError(NewFilter(sampleModel(), Format{}, out).Tag("in", in)) }()
	defer questions.Close()
	lines := bufio.NewReader(answers)
	// The second question starts in the same write that ends the first.
	for _, turn := range [][2]string{{"a\n\nb", "a\tX\n"}, {" more\r\n\r\n", "b\tmore\t#\n"}} {
		must(io.WriteString(questions, turn[0]))
		if got := must(lines.ReadString('\n')) + must(lines.ReadString('\n')); got != turn[1]+"\n" {
			t.Fatalf("got %q, want %q", got, turn[1])
		}
	}
}

type countingWriter struct {
	writes int
	err    error
}

func (w *countingWriter) Write(p []byte) (int, error) {
	w.writes++
	return len(p), w.err
}

func TestAFileIsWrittenInLargeBlocks(t *testing.T) {
	file := strings.Repeat("a\nb\n\n", 20_000)
	var out countingWriter
	if err := NewFilter(sampleModel(), Format{}, &out).Tag("in", strings.NewReader(file)); err != nil || out.writes > 4 {
		t.Errorf("%d writes, %v", out.writes, err)
	}
	full := countingWriter{err: errors.New("disk full")}
	if err := NewFilter(sampleModel(), Format{}, &full).Tag("in", strings.NewReader(file)); err == nil || err.Error() != "disk full" {
		t.Errorf("got %v", err)
	}
}
