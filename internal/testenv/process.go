package testenv

import (
	"bytes"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Process is a program that a test started. It is killed when the test ends.
type Process struct {
	cmd    *exec.Cmd
	exited chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
}

// Start runs a program in the background. It gets env, and the test's own
// environment without the variables that would point it at other servers.
func Start(t testing.TB, env []string, program string, args ...string) *Process {
	t.Helper()
	p := &Process{cmd: exec.Command(program, args...), exited: make(chan struct{})}
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = Environ(env...), p, p
	p.cmd.WaitDelay = time.Second // a child of its own may hold the pipe open
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // Wait gives the exit status
		close(p.exited)
	}()
	t.Cleanup(func() {
		if p.Kill(); t.Failed() {
			t.Logf("output of %s:\n%s", p.cmd, p.Output())
		}
	})
	return p
}

// Environ returns the environment without the user's AWS and keymill settings, and then extra.
func Environ(extra ...string) []string {
	var env []string
	for _, v := range os.Environ() {
		if !strings.HasPrefix(v, "AWS_") && !strings.HasPrefix(v, "KEYMILL_") {
			env = append(env, v)
		}
	}
	return slices.Concat(env, noAWSFiles, extra)
}

// Write collects the program's output.
func (p *Process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

// Output returns standard output and standard error so far.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// ID returns the process ID.
func (p *Process) ID() int { return p.cmd.Process.Pid }

// Signal sends a signal, unless the process has exited.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill ends the process as kill -9 does, and waits for that.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.exited
}

// Exited is closed when the process has exited.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Wait returns the exit status, which is -1 after a fatal signal.
func (p *Process) Wait() int {
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

// Eventually waits until done is true, and fails the test after two minutes.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// FreeAddress returns a loopback HOST:PORT on which nothing listens. The port is
// below those that the system hands out, so it stays free while a server restarts.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for tries := 1; ; tries++ {
		listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(10000+rand.IntN(22000)))
		if err == nil {
			defer listener.Close()
			return listener.Addr().String()
		}
		if tries == 100 {
			t.Fatal(err)
		}
	}
}
