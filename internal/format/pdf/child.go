package pdf

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"keymill/internal/format/pdf/layout"
)

// ServeIfChild returns at once unless a Reader started this process. Then it
// reads PDFs until the parent ends, and exits.
func ServeIfChild() {
	if len(os.Args) != 3 || os.Args[1] != childFlag {
		return
	}
	// Ctrl-C reaches the whole process group. The parent decides what it means:
	// a child that died of it would have its PDF listed as a failure.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	runtime.GOMAXPROCS(max(2, runtime.GOMAXPROCS(0))) // WebAssembly does not yield to receive

	requests := make(chan request)
	go receive(os.Stdin, requests)
	e, err := startEngine(os.Args[2])
	replies := gob.NewEncoder(os.Stdout)
	for r := range requests {
		var answer reply
		if err != nil {
			answer.Failure = err.Error()
		} else if len(r.Data) > 0 {
			answer = e.read(r)
		}
		if replies.Encode(answer) != nil {
			os.Exit(1)
		}
	}
}

// receive ends the process when the parent is gone, even in mid-PDF.
func receive(r io.Reader, requests chan<- request) {
	for decoder := gob.NewDecoder(r); ; {
		var next request
		if decoder.Decode(&next) != nil {
			os.Exit(0)
		}
		requests <- next
	}
}

func (e *engine) read(r request) reply {
	debug.SetMemoryLimit(int64(r.Memory + 2*len(r.Data))) // for Go's heap, beside PDFium's
	paper, err := e.readPaper(r.Data, r.Memory)
	if errors.Is(err, errNoMemory) {
		return reply{Failure: fmt.Sprintf("the PDF needs more than the limit of %d MiB of memory", r.Memory>>20), NoMemory: true}
	} else if err != nil {
		return reply{Failure: err.Error()}
	}
	d, err := layout.Document(paper)
	if err != nil {
		return reply{Failure: err.Error()}
	}
	return reply{Document: *d}
}
