// Package child runs the readers of files in child processes of this same
// executable. Go cannot stop a goroutine that loops or fills the memory, but a
// process can be ended, so a file that does either fails alone.
//
// A parent takes a Process from a Pool, and they exchange values of two types:
// the parent sends In and receives Out. The child's side is Serve.
package child

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

const (
	// MaxTime is how long a child may take for one answer.
	MaxTime = 2 * time.Minute
	// startLimit leaves room to compile PDFium on a slow, busy machine.
	startLimit = 10 * time.Minute
)

// ErrMemory is in the error of a child that has passed its limit of memory.
var ErrMemory = errors.New("reading the file takes too much memory")

// MemoryError returns ErrMemory with the limit that was passed.
func MemoryError(limit int) error {
	return fmt.Errorf("%w (the limit is %d MiB)", ErrMemory, limit>>20)
}

// Pool starts children as they are needed, and keeps them for later work. It is
// safe for concurrent use.
type Pool[In, Out any] struct {
	args []string
	// starting lets one child start at a time, so that the first compiles
	// PDFium and the others find it in the cache.
	starting chan struct{}

	mu     sync.Mutex
	idle   []*Process[In, Out]
	closed bool
}

// NewPool returns a pool of the children that Serve the role. Their setUp function gets arg.
func NewPool[In, Out any](role, arg string) *Pool[In, Out] {
	return &Pool[In, Out]{args: []string{childFlag, role, arg}, starting: make(chan struct{}, 1)}
}

// Use lends a child to talk, which must receive all that it has asked for or
// return an error. The child is ended after an error, and when ctx ends.
func (p *Pool[In, Out]) Use(ctx context.Context, talk func(*Process[In, Out]) error) error {
	process, err := p.take(ctx)
	if err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("starting the file's reader: %w", err))
	}
	reusable, stop := false, context.AfterFunc(ctx, process.End)
	defer func() { p.release(process, stop() && reusable) }()
	err = talk(process)
	reusable = err == nil
	return cmp.Or(ctx.Err(), err)
}

// Close ends the idle children, and the others as they finish. A child also ends with its parent.
func (p *Pool[In, Out]) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, process := range p.idle {
		process.End()
	}
	p.idle, p.closed = nil, true
}

func (p *Pool[In, Out]) take(ctx context.Context) (*Process[In, Out], error) {
	if process := p.popIdle(); process != nil {
		return process, nil
	}
	select {
	case p.starting <- struct{}{}:
		defer func() { <-p.starting }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if process := p.popIdle(); process != nil {
		return process, nil
	}
	process, err := spawn[In, Out](p.args)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, process.End)()
	var failure string
	if err := process.decode(&failure); err != nil || failure != "" {
		process.End()
		return nil, cmp.Or(err, errors.New(failure))
	}
	process.timeLimit = MaxTime
	return process, nil
}

// popIdle returns an idle child that still runs, or nil.
func (p *Pool[In, Out]) popIdle() *Process[In, Out] {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		process := p.idle[len(p.idle)-1]
		p.idle = p.idle[:len(p.idle)-1]
		select {
		case <-process.exited:
			process.End()
		default:
			return process
		}
	}
	return nil
}

func (p *Pool[In, Out]) release(process *Process[In, Out], reusable bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if reusable && !p.closed {
		p.idle = append(p.idle, process)
	} else {
		process.End()
	}
}

// Process is the parent's end of one child.
type Process[In, Out any] struct {
	cmd           *exec.Cmd
	input, output *os.File
	encoder       *gob.Encoder
	decoder       *gob.Decoder
	exited        chan struct{}
	timeLimit     time.Duration
	memory        int
}

func spawn[In, Out any](args []string) (*Process[In, Out], error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// The child needs no credentials. It has a temporary folder of its own, so
	// that it leaves nothing behind however it ends.
	folder := filepath.Join(os.TempDir(), "keymill-"+rand.Text())
	cmd := exec.Command(executable, append(slices.Clip(args), folder)...)
	cmd.Env = []string{"TMPDIR=" + folder, "TMP=" + folder}
	output, childOutput, err := os.Pipe() // StdoutPipe would drop the last answers of a child that has ended
	if err != nil {
		return nil, err
	}
	defer childOutput.Close()
	childInput, input, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}
	defer childInput.Close()
	cmd.Stdin, cmd.Stdout = childInput, childOutput
	if err := start(cmd, childInput, childOutput); err != nil {
		return nil, errors.Join(err, input.Close(), output.Close())
	}
	p := &Process[In, Out]{cmd: cmd, input: input, output: output, encoder: gob.NewEncoder(input), exited: make(chan struct{}), timeLimit: startLimit}
	p.decoder = gob.NewDecoder(bufio.NewReaderSize(output, 64<<10))
	go func() {
		_ = cmd.Wait() // decode reports cmd.ProcessState
		_, _ = input.Close(), os.RemoveAll(folder)
		close(p.exited)
	}()
	return p, nil
}

// Send gives the child a value, any data that it has asked for, and the bytes of memory
// that it may use from now on. If the child has ended, the next Receive says why.
func (p *Process[In, Out]) Send(value In, data []byte, memory int) {
	p.memory = memory
	err := p.encoder.Encode(message[In]{value, memory, len(data)})
	if err == nil && len(data) > 0 {
		_, err = p.input.Write(data)
	}
	if err != nil {
		_ = p.cmd.Process.Kill() // it may have ended already
	}
}

// Receive waits for the child's next value. After an error the child is gone.
func (p *Process[In, Out]) Receive() (value Out, err error) {
	err = p.decode(&value)
	return value, err
}

func (p *Process[In, Out]) decode(value any) error {
	deadline := time.AfterFunc(p.timeLimit, p.End)
	err := p.decoder.Decode(value)
	switch inTime := deadline.Stop(); {
	case !inTime:
		p.End()
		return fmt.Errorf("reading the file took longer than the limit of %v", p.timeLimit)
	case err == nil:
		return nil
	}
	if p.End(); p.cmd.ProcessState.ExitCode() == exitMemory {
		return MemoryError(p.memory)
	}
	return fmt.Errorf("the file's reader crashed, perhaps for lack of memory (%v)", p.cmd.ProcessState)
}

// End kills the child, and waits until it is gone.
func (p *Process[In, Out]) End() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.exited
	_ = p.output.Close()
}
