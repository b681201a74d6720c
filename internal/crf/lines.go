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
	errLongSequence   = fmt.Errorf("a sequence of more than %d MiB: blank lines must separate the sequences", MaxSequenceBytes>>20)
)

// lineReader reads the lines of a column file or an item file.
type lineReader struct {
	name string
	in   *bufio.Reader
	line int
	long []byte // a line that outgrew in's buffer
}

func newLineReader(name string, r io.Reader) lineReader {
	return lineReader{name: name, in: bufio.NewReaderSize(r, 64<<10)}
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
				return nil, errLongSequence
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
