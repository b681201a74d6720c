package crfpp

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"

	"keymill/internal/crf"
	"keymill/internal/doc"
)

// Format says what a Filter prints, as crf_test's flags do.
type Format struct {
	// NBest above 0 prints that many labellings of each sequence.
	NBest int
	// Verbose 1 adds the probability of the labelling and of each of its labels,
	// and 2 that of every label at every token.
	Verbose int
	// Terminal replaces the control characters that a terminal would obey.
	Terminal bool
}

// Filter tags column files and prints them as crf_test does. With an item model it
// tags item files, and prints the labels without the items, as CRFsuite does.
type Filter struct {
	// Append, if not nil, replaces crf_test's form, and appends the lines for a sequence.
	// Labelled gives it each row's label as the last of the sequence's columns.
	Append   func(dst []byte, lattice *crf.Lattice, s *crf.Sequence) []byte
	Labelled bool

	model  *crf.Model
	format Format
	out    *bufio.Writer
}

// NewFilter returns a Filter that writes to out.
func NewFilter(m *crf.Model, format Format, out io.Writer) *Filter {
	return &Filter{model: m, format: format, out: bufio.NewWriterSize(out, 128<<10)}
}

// Tag tags one file. Before it waits for more input, it prints the labels of all that it has read.
func (f *Filter) Tag(name string, in io.Reader) error {
	err := f.model.TagFile(name, flushingReader{in, f.out}, f.Labelled, func(lattice *crf.Lattice, s *crf.Sequence) error {
		if f.Append == nil {
			f.printSequence(lattice, s.Text)
			return nil
		}
		for line := range bytes.Lines(f.Append(nil, lattice, s)) {
			f.printLine(line[:len(line)-1])
		}
		return nil
	})
	if writeErr := f.out.Flush(); writeErr != nil {
		return writeErr
	}
	return err
}

// flushingReader flushes the output before each read, which may block. From a
// file, reads are large, and so are the writes.
type flushingReader struct {
	in  io.Reader
	out *bufio.Writer
}

func (r flushingReader) Read(p []byte) (int, error) {
	if err := r.out.Flush(); err != nil {
		return 0, err
	}
	return r.in.Read(p)
}

// printSequence, printRows and printLine leave write errors to the next Flush.
func (f *Filter) printSequence(lattice *crf.Lattice, rows string) {
	if f.format.NBest > 0 {
		rank := 0
		for labels, probability := range lattice.NBest(f.format.NBest) {
			fmt.Fprintf(f.out, "# %d %f\n", rank, probability)
			f.printRows(lattice, rows, labels)
			rank++
		}
		return
	}
	labels := lattice.Viterbi()
	if f.format.Verbose >= 1 {
		fmt.Fprintf(f.out, "# %f\n", lattice.SpanProbability(0, labels))
	}
	f.printRows(lattice, rows, labels)
}

func (f *Filter) printRows(lattice *crf.Lattice, rows string, labels []int) {
	appendLabel := func(line []byte, token, label int) []byte {
		if line = append(line, f.model.Labels[label]...); f.format.Verbose < 1 {
			return line
		}
		return strconv.AppendFloat(append(line, '/'), lattice.Marginal(token, label), 'f', 6, 64)
	}
	for token, label := range labels {
		line := f.out.AvailableBuffer()
		if end := strings.IndexByte(rows, '\n'); end >= 0 {
			line, rows = append(append(line, rows[:end]...), '\t'), rows[end+1:]
		}
		line = appendLabel(line, token, label)
		if f.format.Verbose >= 2 {
			for other := range f.model.Labels {
				line = appendLabel(append(line, '\t'), token, other)
			}
		}
		f.printLine(line)
	}
	_ = f.out.WriteByte('\n')
}

func (f *Filter) printLine(line []byte) {
	if f.format.Terminal {
		cells := strings.Split(string(line), "\t")
		for i, cell := range cells {
			cells[i] = doc.Printable(cell)
		}
		line = []byte(strings.Join(cells, "\t"))
	}
	_, _ = f.out.Write(append(line, '\n'))
}
