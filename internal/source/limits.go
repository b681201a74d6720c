package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// The limits on what is read. docs/reference/inputs.md states them.
const (
	// MaxDocument is the size of one document or row, once decompressed.
	MaxDocument = 128 << 20
	// MaxDepth is how many archives and compressed files may enclose a
	// document. A .tar.gz counts as two.
	MaxDepth = 8
	// maxZstdDepth is lower, because each zstd stream may need 512 MiB of memory.
	maxZstdDepth = 2
	// An archive may expand to freeExpansion plus maxRatio times its own size.
	// Text shrinks by 3 to 20 times, and gzip shrinks zeros by 1,000.
	freeExpansion = 256 << 20
	maxRatio      = 250
	// A zip file's table of contents is held at five times its size. It may be
	// freeContents larger than the outermost file, which matters if that is compressed.
	freeContents = 64 << 20
	// maxHeld is the memory for a tarball's texts and sidecars while each waits for the other.
	maxHeld = 512 << 20
	// maxCopyBytes is the memory for an annotation tool's records while they wait for other annotators' copies.
	maxCopyBytes = 256 << 20
)

var errTooLarge = fmt.Errorf("the document is over the limit of %d MiB", MaxDocument>>20)

var errManyEntries = fmt.Errorf("the zip file's table of contents is over the limit of %d MiB inside another archive: unpack it first", freeContents>>20)

// explain words a reading error for the list of failures.
func explain(err error) string {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return "the file is cut short: whatever followed is missing"
	}
	return withoutPath(err).Error()
}

// readDocument reads r to its end. The size is a hint, or -1.
func readDocument(r io.Reader, size int64) ([]byte, error) {
	if size > MaxDocument {
		return nil, errTooLarge
	}
	// A header's size may be false, so memory for it is taken only once this much has been read.
	const firstBytes = 16 << 20
	buf := bytes.NewBuffer(make([]byte, 0, min(size, firstBytes)+bytes.MinRead))
	n, err := buf.ReadFrom(io.LimitReader(r, firstBytes))
	if n == firstBytes && err == nil {
		buf.Grow(int(max(size-n, 0)) + bytes.MinRead)
		_, err = buf.ReadFrom(io.LimitReader(r, MaxDocument+1-n))
	}
	if buf.Len() > MaxDocument {
		return nil, errTooLarge
	}
	return buf.Bytes(), err
}

// budget compares all that an outermost archive has expanded to with how much
// of it has been read, so that a bomb is refused early wherever it lies.
type budget struct {
	size           int64 // of the archive, or -1
	read, expanded int64
}

func (b *budget) err() error {
	read := b.read
	if b.size >= 0 {
		read = min(read, b.size) // the entries of a zip file can share their bytes
	}
	if b.expanded > freeExpansion+maxRatio*read {
		return fmt.Errorf("the archive expands beyond the limit of %d times its size, and the rest was not read", maxRatio)
	}
	return nil
}

// input counts what is read of the archive. It keeps r's random access.
func (b *budget) input(r io.Reader) io.Reader {
	count := func(n int, err error) (int, error) {
		b.read += int64(n)
		return n, err
	}
	if file, ok := r.(io.ReaderAt); ok && b.size >= 0 {
		return io.NewSectionReader(readerAtFunc(func(p []byte, offset int64) (int, error) { return count(file.ReadAt(p, offset)) }), 0, b.size)
	}
	return readerFunc(func(p []byte) (int, error) { return count(r.Read(p)) })
}

// output counts what a decompressor gives, and fails once that is too much.
func (b *budget) output(r io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		if err := b.err(); err != nil {
			return 0, err
		}
		n, err := r.Read(p)
		b.expanded += int64(n)
		return n, err
	})
}

// These make a reader of a function.
type (
	readerFunc   func(p []byte) (int, error)
	readerAtFunc func(p []byte, offset int64) (int, error)
)

func (f readerFunc) Read(p []byte) (int, error)                   { return f(p) }
func (f readerAtFunc) ReadAt(p []byte, offset int64) (int, error) { return f(p, offset) }
