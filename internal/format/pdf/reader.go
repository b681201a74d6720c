// Package pdf reads papers in PDF with PDFium, compiled to WebAssembly, where
// it sees no file and has bounded memory.
package pdf

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"keymill/internal/doc"
	"keymill/internal/format/child"
	"keymill/internal/format/pdf/layout"
	"keymill/internal/support/cache"
)

// Limits on one PDF.
const (
	MaxPages  = 2000
	MaxWords  = 2_000_000
	MaxMemory = 512 << 20 // PDFium's, in bytes
)

// CacheDir is where compiled PDFium is kept, or "" if the user has no cache.
func CacheDir() string {
	dir, err := cache.Folder()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "pdfium")
}

// Parse reads one PDF. Its error is child.ErrMemory if PDFium needs more than memory bytes.
func (e *Engine) Parse(data []byte, memory int) (*doc.Document, error) {
	if err := checkWhole(data); err != nil {
		return nil, err
	}
	paper, err := e.readPaper(data, memory)
	if err != nil {
		return nil, err
	}
	return layout.Document(paper)
}

// HasHeader reports whether data begins as a PDF does.
func HasHeader(data []byte) bool { return bytes.HasPrefix(data, []byte("%PDF-")) }

// checkWhole refuses a file that was cut short. PDFium would read a part of it, and give no error.
func checkWhole(data []byte) error {
	if !bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF-")) {
		return errors.New("the file is not a PDF: it does not start with %PDF")
	}
	if end := bytes.LastIndex(data, []byte("%%EOF")); end < 0 || bytes.Contains(data[end:], []byte(" 0 obj")) {
		return errors.New("the PDF is truncated: its end is missing")
	}
	return nil
}

// The codes of FPDF_GetLastError for a PDF that needs a password or an unknown cipher.
const (
	codePassword = 4
	codeSecurity = 5
)

// scratchBytes is the room for a call's results: a box, a font's name or a title.
const scratchBytes = 2048

var errDamaged = errors.New("the PDF is damaged")

func (e *Engine) readPaper(data []byte, memoryLimit int) (layout.Paper, error) {
	in, err := e.newInstance(memoryLimit)
	if err != nil {
		return layout.Paper{}, err
	}
	defer in.Close()
	paper, err := readPages(in, data)
	switch {
	case e.exhausted:
		return paper, child.MemoryError(memoryLimit)
	case in.err != nil:
		cause, _, _ := strings.Cut(in.err.Error(), "\n") // a stack trace follows
		return paper, fmt.Errorf("%w, or needs more than the limit of %d MiB of memory (%s)", errDamaged, MaxMemory>>20, cause)
	}
	return paper, err
}

func readPages(in *instance, data []byte) (layout.Paper, error) {
	var paper layout.Paper
	scratch := in.call(in.function("malloc"), uint32(scratchBytes+len(data)))
	if scratch == 0 {
		return paper, child.ErrMemory
	}
	copy(in.bytes(scratch+scratchBytes, len(data)), data)
	document := in.call(in.function("FPDF_LoadMemDocument"), scratch+scratchBytes, uint32(len(data)), 0)
	if document == 0 {
		if code := in.call(in.function("FPDF_GetLastError")); code == codePassword || code == codeSecurity {
			return paper, errors.New("the PDF is encrypted and needs a password")
		}
		return paper, errDamaged
	}
	count := in.call(in.function("FPDF_GetPageCount"), document)
	if count > MaxPages {
		return paper, fmt.Errorf("the PDF has %d pages, more than the limit of %d", count, MaxPages)
	}
	paper.Title = readTitle(in, document, scratch)
	reader, total := newPageReader(in, scratch), 0
	for i := range count {
		words, ok := reader.read(document, i)
		if !ok {
			return paper, fmt.Errorf("page %d: %w", i+1, errDamaged)
		}
		if total += len(words); total > MaxWords {
			return paper, fmt.Errorf("the PDF has more than the limit of %d words", MaxWords)
		}
		paper.Pages = append(paper.Pages, words)
	}
	nameLigatures(paper.Pages)
	return paper, nil
}

// readTitle returns the title in the PDF's metadata, if it fits in the scratch space.
func readTitle(in *instance, document, scratch uint32) string {
	const tag, room = "Title\x00", scratchBytes - 8
	copy(in.bytes(scratch+room, len(tag)), tag)
	size := in.call(in.function("FPDF_GetMetaText"), document, scratch+room, scratch, room)
	if size < 2 || size > room {
		return ""
	}
	title, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(in.bytes(scratch, int(size)-2))
	return string(title)
}
