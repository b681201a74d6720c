package python

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"
)

// exitUsage is the coordinator's exit status for a wrong command line.
const exitUsage = 2

// logLine is a line of the coordinator's log in JSON. Only its last, which says
// why the command failed, has a Status.
type logLine struct {
	Msg, Kind, Name string
	Status          int
}

// run runs a command of this program in a process of its own, which ends when
// Python does. It sends each line of the command's log, and then its output.
func (s *session) run(ctx context.Context, q struct {
	Args   []string
	Folder string
}, _ []byte) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, program, q.Args...)
	var printed bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdout = q.Folder, append(os.Environ(), "KEYMILL_LOG_FORMAT=json"), &printed
	// An interrupted job records that, so that it can be resumed.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 3*time.Second
	log, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	var cause error
	lines := bufio.NewScanner(log)
	for lines.Buffer(nil, 64<<20); lines.Scan(); {
		var line logLine
		if json.Unmarshal(lines.Bytes(), &line) != nil {
			line = logLine{Msg: lines.Text()}
		}
		switch {
		case line.Status == exitUsage:
			cause = badInput{errors.New(line.Msg)}
		case line.Status != 0:
			cause = errors.New(line.Msg)
		case line.Kind != "":
			_ = s.sendJSON(strings.TrimSpace(line.Kind+" "+line.Name) + ": " + line.Msg) // a string always marshals
		default:
			_ = s.sendJSON(line.Msg)
		}
	}
	if err := cmd.Wait(); err != nil && cause == nil {
		return err
	}
	s.send('b', printed.Bytes())
	return cause
}
