package source

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"keymill/internal/format/textfile"
)

// splitter yields the JSON text of one row after another, and then io.EOF.
type splitter interface {
	next() (text []byte, tooLong bool, err error)
}

var (
	arrayStart    = regexp.MustCompile(`^\s*\[\s*\{`)
	indentedStart = regexp.MustCompile(`^\s*\{[ \t]*[\r\n]\s*"`)
)

func splitJSON(r io.Reader) splitter {
	in := bufio.NewReaderSize(r, 64<<10)
	// An error here comes back with the next read.
	head, _ := in.Peek(512)
	inArray := arrayStart.Match(head)
	if !inArray && !indentedStart.Match(head) {
		return &lineReader{in: in}
	}
	limited := &io.LimitedReader{R: in, N: textfile.MaxRowBytes}
	elements := json.NewDecoder(limited)
	if inArray {
		_, _ = elements.Token() // the bracket that was just seen
	}
	return valueReader{elements, limited, inArray}
}

// valueReader streams the elements of an array, or objects that span lines.
// Unlike a line, one that is malformed leaves no way to find the next.
type valueReader struct {
	elements *json.Decoder
	limited  *io.LimitedReader
	inArray  bool
}

func (r valueReader) next() (text []byte, tooLong bool, err error) {
	r.limited.N = textfile.MaxRowBytes
	if r.elements.More() {
		err = r.elements.Decode((*json.RawMessage)(&text))
	} else if _, err = r.elements.Token(); err == nil && r.elements.More() {
		err = errors.New("more follows the array")
	} else if err == nil || !r.inArray && errors.Is(err, io.EOF) {
		return nil, false, io.EOF
	}
	switch {
	case r.limited.N <= 0:
		err = errTooLarge("row", textfile.MaxRowBytes)
	case errors.Is(err, io.EOF):
		err = io.ErrUnexpectedEOF
	case err != nil:
		err = fmt.Errorf("the JSON cannot be read past byte %d: %w", r.elements.InputOffset(), err)
	}
	return text, false, err
}

// lineReader splits at LF, CRLF and CR, and passes over the rest of a line
// that is too long, where bufio.Scanner would give up on the file.
type lineReader struct {
	in      *bufio.Reader
	line    []byte
	afterCR bool
}

func (r *lineReader) next() (line []byte, tooLong bool, err error) {
	r.line = r.line[:0]
	for {
		if _, err := r.in.Peek(1); errors.Is(err, io.EOF) && len(r.line) > 0 {
			return r.line, tooLong, nil
		} else if err != nil {
			return nil, false, err
		}
		chunk, _ := r.in.Peek(r.in.Buffered())
		end := bytes.IndexAny(chunk, "\r\n")
		if end >= 0 {
			chunk = chunk[:end+1]
		}
		secondHalf := r.afterCR && chunk[0] == '\n'
		r.afterCR = chunk[len(chunk)-1] == '\r'
		if tooLong = tooLong || len(r.line)+len(chunk) > textfile.MaxRowBytes; !tooLong && !secondHalf {
			r.line = append(r.line, chunk...)
		}
		_, _ = r.in.Discard(len(chunk)) // buffered already
		if end >= 0 && !secondHalf {
			return r.line, tooLong, nil
		}
	}
}
