//go:build unix

package python

import (
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const (
	pollFor     = 100 * time.Microsecond
	mostSkipped = 1024
)

// pollingReader watches a pipe for a moment before it sleeps on it, since waking a sleeping
// core takes longer than a short call does. While that is in vain, as it is on one core or
// between slow calls, it tries ever more seldom. Process._poll, in Python, does the same.
type pollingReader struct {
	pipe *os.File
	// skip is how many reads will not poll, and backoff how many did not after the last failure.
	skip, backoff int
}

func polling(pipe *os.File) io.Reader { return &pollingReader{pipe: pipe} }

func (r *pollingReader) Read(p []byte) (int, error) {
	if r.skip > 0 {
		r.skip--
	} else if r.poll() {
		r.backoff /= 2
	} else {
		r.backoff = min(2*r.backoff+1, mostSkipped)
		r.skip = r.backoff
	}
	return r.pipe.Read(p)
}

func (r *pollingReader) poll() (ready bool) {
	pipes := []unix.PollFd{{Fd: int32(r.pipe.Fd()), Events: unix.POLLIN}}
	for start := time.Now(); !ready && time.Since(start) < pollFor; {
		n, _ := unix.Poll(pipes, 0)
		ready = n > 0
	}
	return ready
}
