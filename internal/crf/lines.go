package crf

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// MaxSequenceBytes bounds the text of one sequence of a column file, and of any line.
const MaxSequenceBytes = 64 << 20

var (
	errNUL            = errors.New("a NUL byte: the file is UTF-16, compressed or not text; save it as UTF-8")
	errCarriageReturn = errors.New("a carriage return inside a line: save the file with LF or CRLF line ends")
)

func errLongSequence(limit int) error {
	return fmt.Errorf("a sequence of more than %d MiB: blank lines must separate the sequences", limit>>20)
}

// lineReader reads the lines of a column file or an item file, a sequence at a time.
type lineReader struct {
	// Line is the first line of the latest sequence.
	Line int

	name string
	in   *bufio.Reader
	line int
	long []byte // a line that outgrew in's buffer
}

func newLineReader(name string, r io.Reader) lineReader {
	return lineReader{name: name, in: bufio.NewReaderSize(r, 64<<10)}
}

// each visits what read returns, until io.EOF. It adds the file and line to visit's error.
func each[S any](r *lineReader, read func() (S, error), visit func(S) error) error {
	for {
		s, err := read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := visit(s); err != nil {
			return fmt.Errorf("%s:%d: %w", r.name, r.Line, err)
		}
	}
}

// readSequence passes add each line of the next sequence, which may have up to limit
// bytes. It returns io.EOF if there is no sequence left.
func (r *lineReader) readSequence(limit int, add func(line []byte) error) error {
	for size := 0; ; {
		line, err := r.readLine(size == 0)
		last := errors.Is(err, io.EOF)
		if size == 0 {
			r.Line = r.line
		}
		switch size += len(line); {
		case err != nil && !last:
		case len(line) == 0:
			err = nil
		case size+r.line-r.Line > limit: // with the line ends
			err = errLongSequence(limit)
		case bytes.IndexByte(line, 0) >= 0:
			err = errNUL
		case bytes.IndexByte(line, '\r') >= 0:
			err = errCarriageReturn
		default:
			err = add(line)
		}
		switch {
		case err != nil:
			return fmt.Errorf("%s:%d: %w", r.name, r.line, err)
		case size > 0 && (len(line) == 0 || last):
			return nil
		case last:
			return io.EOF
		}
	}
}

// readLine returns the next line without trailing white space. The last comes
// with io.EOF. The first line of any sequence may have a byte order mark, since
// files get joined with cat.
func (r *lineReader) readLine(first bool) ([]byte, error) {
	r.line++
	line, err := r.in.ReadSlice('\n')
	if err != nil {
		r.long = append(r.long[:0], line...)
		for errors.Is(err, bufio.ErrBufferFull) {
			if len(r.long) > MaxSequenceBytes {
				return nil, errLongSequence(MaxSequenceBytes)
			}
			line, err = r.in.ReadSlice('\n')
			r.long = append(r.long, line...)
		}
		line = r.long
	}
	if first {
		line = bytes.TrimPrefix(line, []byte(byteOrderMark))
	}
	for len(line) > 0 && isLineEnd(line[len(line)-1]) {
		line = line[:len(line)-1]
	}
	return line, err
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' || c == ' ' || c == '\t' }
