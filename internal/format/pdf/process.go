package pdf

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"keymill/internal/doc"
)

// childFlag makes the executable a PDF reader. It is a flag so that a program
// which does not call ServeIfChild refuses it, and does not start its own work.
const childFlag = "--keymill-pdf-reader"

// startLimit leaves room to compile PDFium on a slow, busy machine.
const startLimit = 10 * time.Minute

// request is a PDF, and the bytes of memory that PDFium may use for it. One with
// no data asks only whether the child is ready.
type request struct {
	Data   []byte
	Memory int
}

type reply struct {
	Document doc.Document
	Failure  string
	// NoMemory says that the PDF failed for lack of memory.
	NoMemory bool
}

// process is the parent's end of one child.
type process struct {
	cmd      *exec.Cmd
	requests *gob.Encoder
	replies  *gob.Decoder
	exited   chan struct{}
}

func startProcess(ctx context.Context) (*process, error) {
	p, err := spawn()
	if err != nil {
		return nil, fmt.Errorf("starting the PDF reader: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	ready, err := p.exchange(ctx, request{})
	if err == nil && ready.Failure != "" {
		p.kill()
		err = errors.New(ready.Failure)
	}
	if err != nil {
		return nil, fmt.Errorf("starting the PDF reader: %w", err)
	}
	return p, nil
}

func spawn() (*process, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(executable, childFlag, cacheDir())
	cmd.Env = []string{} // it needs no credentials
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, requests: gob.NewEncoder(stdin), replies: gob.NewDecoder(stdout), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // exchange reports cmd.ProcessState
		close(p.exited)
	}()
	return p, nil
}

// cacheDir is where compiled PDFium is kept, or "" if the user has no cache.
func cacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "keymill", "pdfium")
}

// exchange sends one request. After an error the process is gone.
func (p *process) exchange(ctx context.Context, r request) (reply, error) {
	defer context.AfterFunc(ctx, p.kill)()
	var answer reply
	err := p.requests.Encode(r)
	if err == nil {
		err = p.replies.Decode(&answer)
	}
	if err == nil && ctx.Err() == nil {
		return answer, nil
	}
	p.kill()
	if ctx.Err() != nil {
		return reply{}, context.Cause(ctx)
	}
	return reply{}, fmt.Errorf("the PDF reader crashed (%v)", p.cmd.ProcessState)
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.exited
}

func (p *process) alive() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}
