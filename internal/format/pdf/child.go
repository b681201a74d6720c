package pdf

import (
	"encoding/gob"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/klippa-app/go-pdfium"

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
	// PDFium's memory grows by copying. This has the old copies freed promptly.
	debug.SetMemoryLimit(MaxMemory)

	requests := make(chan []byte)
	go receive(os.Stdin, requests)
	pool, err := startPDFium(os.Args[2])
	replies := gob.NewEncoder(os.Stdout)
	for data := range requests {
		var answer reply
		if err != nil {
			answer.Failure = err.Error()
		} else if len(data) > 0 {
			answer = read(pool, data)
		}
		if replies.Encode(answer) != nil {
			os.Exit(1)
		}
	}
}

// receive ends the process when the parent is gone, even in mid-PDF.
func receive(r io.Reader, requests chan<- []byte) {
	for decoder := gob.NewDecoder(r); ; {
		var data []byte
		if decoder.Decode(&data) != nil {
			os.Exit(0)
		}
		requests <- data
	}
}

func read(pool pdfium.Pool, data []byte) reply {
	paper, err := readPaper(pool, data)
	if err != nil {
		return reply{Failure: err.Error()}
	}
	d, err := layout.Document(paper)
	if err != nil {
		return reply{Failure: err.Error()}
	}
	return reply{Document: *d}
}
