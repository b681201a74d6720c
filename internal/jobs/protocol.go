package jobs

import (
	"context"
	"errors"
	"net"
	"slices"

	"keymill/internal/doc"
	"keymill/internal/store"
)

// Task is one piece of work, whose result is an object in the store.
type Task struct {
	// Kind chooses the worker's Handler.
	Kind string
	// Output is the key at which the worker saves the result, with store.Save.
	// It lies below cache/, tmp/ or results/.
	Output string
	// Payload may be of any size. It is never written to the store.
	Payload []byte
	// Suspect marks a part of a task that ended with ErrKillsWorkers. It runs with
	// no other task on its worker, so fewer deaths prove that it is the cause.
	Suspect bool
}

// ErrKillsWorkers is the error of a task that no worker survives, most often
// because it needs more memory than they have.
var ErrKillsWorkers = errors.New("each worker that took it died or froze")

// Handler turns a task's payload into its result. It should return soon after
// its context ends. Its error ends the task at once, unless it comes from the
// network or the operating system, or is a panic: those are tried again.
type Handler func(ctx context.Context, payload []byte) ([]byte, error)

// A ticket is what JetStream delivers, and delivers again if a worker falls
// silent. The worker that gets it pulls the payload from the coordinator. So the
// queue holds nothing large, and the tickets of a dead coordinator cost nothing.
type ticket struct {
	Task    string `json:"task"`
	Job     string `json:"job"`
	Kind    string `json:"kind"`
	Output  string `json:"output"`
	Size    int    `json:"size"`
	Suspect bool   `json:"suspect,omitempty"`
}

// A report is a worker's request to the coordinator about one attempt at a task.
type report struct {
	Step    step   `json:"step"`
	Worker  string `json:"worker"`
	Attempt string `json:"attempt"`
	// Offset is where the wanted chunk of the payload begins.
	Offset int `json:"offset,omitempty"`
	// Error is set when an attempt has ended badly.
	Error *taskError `json:"error,omitempty"`
}

type step string

const (
	stepFetch    step = "fetch"
	stepAlive    step = "alive"
	stepEnded    step = "ended"
	stepReleased step = "released" // given back, through no fault of the task
)

// The first byte of the coordinator's answer. A chunk may follow answerGo.
const (
	answerGo   = 'g'
	answerStop = 's'
)

// reportSubject is where the coordinator listens while it wants a task done.
func (c *Conn) reportSubject(task string) string { return c.Prefix() + ".job." + task }

// dropSubject is where the coordinator says that it no longer wants a task done.
func (c *Conn) dropSubject(task string) string { return c.Prefix() + ".drop." + task }

// taskError is a handler's error in a form that crosses the network.
type taskError struct {
	// Message is bytes, since JSON would alter a file name that is not UTF-8.
	Message []byte `json:"message"`
	Retry   bool   `json:"retry,omitempty"`
	// Kind says which of storeErrors it wrapped, counting from 1.
	Kind    int         `json:"kind,omitempty"`
	Setting doc.Setting `json:"setting,omitempty"`
}

const maxMessage = 16 << 10

var storeErrors = []error{store.ErrFull, store.ErrCorrupt, store.ErrNotFound}

func newTaskError(err error) *taskError {
	_, system := errors.AsType[net.Error](err) // which syscall.Errno is too
	_, panicked := errors.AsType[panicError](err)
	message := err.Error()
	kind := slices.IndexFunc(storeErrors, func(known error) bool { return errors.Is(err, known) })
	return &taskError{[]byte(message[:min(len(message), maxMessage)]), system || panicked, kind + 1, doc.SettingOf(err)}
}

func (e *taskError) Error() string { return string(e.Message) }

func (e *taskError) Is(target error) bool {
	return e.Kind > 0 && e.Kind == slices.Index(storeErrors, target)+1
}

type panicError struct{ error }
