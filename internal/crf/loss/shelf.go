package loss

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"keymill/internal/crf/kernel"
)

// Budget is memory that Groups share. What they cannot keep within it goes to
// temporary files, and is read back at each evaluation.
type Budget struct{ left atomic.Int64 }

// NewBudget returns a Budget of so many bytes.
func NewBudget(bytes int64) *Budget {
	b := &Budget{}
	b.left.Store(bytes)
	return b
}

// Left returns the bytes that no Group holds. It can be negative, since labels
// and lengths, a few bytes a token, always stay in memory.
func (b *Budget) Left() int64 { return b.left.Load() }

// shelf keeps a Group's chunks: in memory while the budget lasts, then on disk.
type shelf struct {
	budget *Budget

	mu   sync.Mutex
	held int64
	file *os.File
	size int64
}

func lineBytes(lines []kernel.Offsets) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(lines))), len(lines)*int(unsafe.Sizeof(lines[0])))
}

func (s *shelf) charge(bytes int) (within bool) {
	s.held += int64(bytes)
	return s.budget == nil || s.budget.left.Add(-int64(bytes)) >= 0
}

// keep makes a new chunk ready for use, or moves its lines to the file.
func (s *shelf) keep(c *chunk) error {
	if s.reserve(c) {
		bind(c.batches, c.lines)
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "keymill-shards-"); err == nil {
			// Unix keeps the file until it is closed, so not even a kill leaves it
			// behind. Windows refuses, and close removes it.
			_ = os.Remove(s.file.Name())
		}
	}
	data := lineBytes(c.lines)
	if err == nil {
		_, err = s.file.Write(data)
	}
	if err != nil {
		return fmt.Errorf("the shards do not fit in memory, nor in the temporary folder: %w", err)
	}
	c.place, c.shelved, c.lines = s.size, len(c.lines), nil
	s.size += int64(len(data))
	return nil
}

func (s *shelf) reserve(c *chunk) (fits bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range c.batches {
		s.charge(int(unsafe.Sizeof(b)) + len(b.steps)*int(unsafe.Sizeof(step{})))
	}
	bytes := len(lineBytes(c.lines))
	if s.charge(bytes) || bytes == 0 {
		return true
	}
	s.charge(-bytes)
	return false
}

// fetch returns a chunk's batches. If they are on disk, it reads them into spare.
func (s *shelf) fetch(c, spare *chunk) ([]batch, error) {
	if c.shelved == 0 {
		return c.batches, nil
	}
	spare.batches, spare.lines = append(spare.batches[:0], c.batches...), slices.Grow(spare.lines[:0], c.shelved)[:c.shelved]
	if _, err := s.file.ReadAt(lineBytes(spare.lines), c.place); err != nil {
		return nil, fmt.Errorf("reading shards back from disk: %w", err)
	}
	bind(spare.batches, spare.lines)
	return spare.batches, nil
}

func (s *shelf) close() error {
	s.charge(int(-s.held))
	if s.file == nil {
		return nil
	}
	file := s.file
	s.file = nil
	if runtime.GOOS == "windows" {
		defer os.Remove(file.Name())
	}
	return file.Close()
}
