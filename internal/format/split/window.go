package split

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"keymill/internal/format/textfile"
)

// ErrLongRecord fails a record that is too large to hold.
var ErrLongRecord = fmt.Errorf("the record is over the limit of %d MiB", textfile.MaxRowBytes>>20)

// window slides over a stream. It keeps the current record, buf[start:at], in one piece.
type window struct {
	r         io.Reader
	buf       []byte
	start, at int
	// tooLong is set when the record has passed the limit, and its start is gone.
	tooLong bool
	// err is what ended the stream.
	err error
}

// more reads on, and reports whether it could.
func (w *window) more() bool {
	if w.at-w.start > textfile.MaxRowBytes {
		w.start, w.tooLong = w.at, true
	}
	if len(w.buf) == cap(w.buf) {
		kept := copy(w.buf, w.buf[w.start:])
		w.buf, w.start, w.at = slices.Grow(w.buf[:kept], max(kept/2, 64<<10)), 0, w.at-w.start
	}
	n := 0
	for n == 0 && w.err == nil {
		n, w.err = w.r.Read(w.buf[len(w.buf):cap(w.buf)])
	}
	w.buf = w.buf[:len(w.buf)+n]
	return n > 0
}

// begin starts a record at the current place.
func (w *window) begin() { w.start, w.tooLong = w.at, false }

// record returns all since begin.
func (w *window) record() Record {
	if w.tooLong = w.tooLong || w.at-w.start > textfile.MaxRowBytes; w.tooLong {
		return Record{Err: ErrLongRecord}
	}
	return Record{Data: w.buf[w.start:w.at]}
}

// peek returns the next n bytes, or fewer at the end of the stream.
func (w *window) peek(n int) []byte {
	for len(w.buf)-w.at < n && w.more() {
	}
	return w.buf[w.at:min(w.at+n, len(w.buf))]
}

// skip moves past s if it comes next.
func (w *window) skip(s string) bool {
	found := string(w.peek(len(s))) == s
	if found {
		w.at += len(s)
	}
	return found
}

type byteSet [256]bool

func setOf(members string) *byteSet {
	var set byteSet
	for _, c := range []byte(members) {
		set[c] = true
	}
	return &set
}

// seek moves up to the next byte of a set and returns it, or 0 at the end of the stream.
func (w *window) seek(set *byteSet) byte {
	for {
		for i, c := range w.buf[w.at:] {
			if set[c] {
				w.at += i
				return c
			}
		}
		if w.at = len(w.buf); !w.more() {
			return 0
		}
	}
}

// seekByte is a faster seek for one byte.
func (w *window) seekByte(c byte) bool {
	for {
		if i := bytes.IndexByte(w.buf[w.at:], c); i >= 0 {
			w.at += i
			return true
		}
		if w.at = len(w.buf); !w.more() {
			return false
		}
	}
}

// end returns what ended the stream. Its true end is an error only if it is not expected.
func (w *window) end(expected bool) error {
	switch {
	case !errors.Is(w.err, io.EOF):
		return w.err
	case expected:
		return nil
	}
	return io.ErrUnexpectedEOF
}

var lineEnds = setOf("\r\n")

// skipLineEnd moves past LF, CRLF or CR.
func (w *window) skipLineEnd() bool {
	cr := w.skip("\r")
	return w.skip("\n") || cr
}

// Lines calls each with every line of a text, decoded and without its end. The
// line is valid until each returns, and may hold invalid UTF-8.
func Lines(r io.Reader, encoding string, each func(number int, line []byte) error) error {
	decoded, err := textfile.NewReader(r, encoding)
	if err != nil {
		return err
	}
	w := window{r: decoded}
	for number := 1; len(w.peek(1)) > 0; number++ {
		w.skip(textfile.BOM) // files that were joined have one each
		w.begin()
		w.seek(lineEnds)
		if w.tooLong {
			return fmt.Errorf("line %d: %w", number, ErrLongRecord)
		}
		if err := each(number, w.record().Data); err != nil {
			return err
		}
		w.skipLineEnd()
	}
	return w.end(true)
}

// Opening yields the lines of a text that start in its first bytes and are not
// blank, each with all that follows it.
func Opening(head string, bytes int) iter.Seq2[string, string] {
	return func(yield func(line, rest string) bool) {
		for rest := head; rest != "" && len(head)-len(rest) <= bytes; rest = strings.TrimLeft(rest, "\r\n") {
			line, _, _ := strings.Cut(rest, "\n")
			line, _, _ = strings.Cut(line, "\r")
			if rest = rest[len(line):]; !yield(line, rest) {
				return
			}
		}
	}
}
