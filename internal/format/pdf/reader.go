// Package pdf reads papers in PDF with PDFium, compiled to WebAssembly.
//
// PDFium runs in child processes of this same executable, where it sees no file
// and has bounded memory. A process can be killed, so a PDF that hangs or
// crashes it fails alone. A program that reads PDFs must call ServeIfChild first.
package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"keymill/internal/doc"
)

// Limits on one PDF.
const (
	MaxPages  = 2000
	MaxWords  = 2_000_000
	MaxMemory = 512 << 20 // PDFium's, in bytes
	MaxTime   = 2 * time.Minute
)

// usualMemory is what PDFium is first given. Few PDFs need more.
const usualMemory = MaxMemory / 4

// Reader reads PDFs, each in a process of a pool that starts empty. It is safe
// for concurrent use.
type Reader struct {
	timeLimit time.Duration
	// The processes at work take their memory out of budget bytes.
	memory *semaphore.Weighted
	budget int64
	// starting lets one process start at a time, so that the first compiles
	// PDFium and the others find it in the cache.
	starting chan struct{}

	mu     sync.Mutex
	idle   []*process
	closed bool
}

// NewReader returns a reader, which the caller must close. Its processes share
// half of this process's memory limit, since a container's limit counts them too.
func NewReader() *Reader {
	budget := debug.SetMemoryLimit(-1) / 2
	return &Reader{timeLimit: MaxTime, memory: semaphore.NewWeighted(budget), budget: budget, starting: make(chan struct{}, 1)}
}

// Close ends the idle processes, and the others as they finish.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.idle {
		p.kill()
	}
	r.idle, r.closed = nil, true
}

// Parse reads one PDF.
func (r *Reader) Parse(ctx context.Context, data []byte) (*doc.Document, error) {
	if err := checkWhole(data); err != nil {
		return nil, err
	}
	answer := reply{NoMemory: true}
	for _, memory := range []int{usualMemory, MaxMemory} {
		if answer.NoMemory && (2*len(data) < memory || memory == MaxMemory) {
			var err error
			if answer, err = r.send(ctx, request{data, memory}); err != nil {
				return nil, err
			}
		}
	}
	if answer.Failure != "" {
		return nil, errors.New(answer.Failure)
	}
	return &answer.Document, nil
}

// cost is the share of the budget that a request takes: PDFium's memory, as much
// again for the words, and two copies of the file. It is such that one process
// can always run, and no more than there are cores.
func (r *Reader) cost(q request) int64 {
	return min(r.budget, max(2*int64(q.Memory+len(q.Data)), r.budget/int64(runtime.GOMAXPROCS(0))))
}

func (r *Reader) send(ctx context.Context, q request) (reply, error) {
	cost := r.cost(q)
	if err := r.memory.Acquire(ctx, cost); err != nil {
		return reply{}, err
	}
	defer r.memory.Release(cost)
	p, err := r.take(ctx)
	if err != nil {
		return reply{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, r.timeLimit, fmt.Errorf("reading the PDF took longer than the limit of %v", r.timeLimit))
	defer cancel()
	answer, err := p.exchange(ctx, q)
	if err != nil {
		return reply{}, err
	}
	if q.Memory > usualMemory {
		p.kill() // an idle process is outside the budget, and must not keep a large heap
	} else {
		r.release(p)
	}
	return answer, nil
}

func (r *Reader) take(ctx context.Context) (*process, error) {
	select {
	case r.starting <- struct{}{}:
		defer func() { <-r.starting }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for p := r.popIdle(); p != nil; p = r.popIdle() {
		if p.alive() {
			return p, nil
		}
	}
	return startProcess(ctx)
}

func (r *Reader) popIdle() *process {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.idle) == 0 {
		return nil
	}
	p := r.idle[len(r.idle)-1]
	r.idle = r.idle[:len(r.idle)-1]
	return p
}

func (r *Reader) release(p *process) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		p.kill()
		return
	}
	r.idle = append(r.idle, p)
}

// HasHeader reports whether data begins as a PDF does.
func HasHeader(data []byte) bool { return bytes.HasPrefix(data, []byte("%PDF-")) }

// checkWhole refuses a file that was cut short, of which PDFium would read
// what it could without a word.
func checkWhole(data []byte) error {
	if !bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF-")) {
		return errors.New("the file is not a PDF: it does not start with %PDF")
	}
	if end := bytes.LastIndex(data, []byte("%%EOF")); end < 0 || bytes.Contains(data[end:], []byte(" 0 obj")) {
		return errors.New("the PDF is truncated: its end is missing")
	}
	return nil
}
