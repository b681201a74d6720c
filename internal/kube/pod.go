package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"keymill/internal/store"
	"keymill/internal/support/parallel"
	"keymill/internal/support/version"
)

// PodCommand is the subcommand that a Job's pod runs. It calls RunInPod.
const PodCommand = "kube-job"

// RunInPod runs this program with args, among the files that were uploaded for the Job of
// that name, and returns its exit status. finalStatus is the one that no retry cures.
func RunInPod(ctx context.Context, s store.Store, name string, args []string, finalStatus int) (int, error) {
	p := &pod{store: s, name: name}
	p.report.Owner = os.Getenv("KEYMILL_JOB_OWNER")
	p.report.Pod, _ = os.Hostname()
	if earlier, err := load[report](ctx, s, reportKey(name)); err != nil || earlier.Done && earlier.Owner == p.report.Owner {
		return earlier.PodStatus, err // the last pod died between its report and its exit
	}
	req, err := p.prepare(ctx)
	if store.IsLost(err) {
		err = fmt.Errorf("the files of the Job %s are missing or damaged: run its command again to upload them", name)
	}
	if err != nil {
		return 0, err
	}
	stdout, err := os.CreateTemp("", "stdout-")
	if err != nil {
		return 0, err
	}
	defer stdout.Close()
	status, err := p.run(ctx, req, args, stdout)
	finished := status == 0 || status == statusFailures
	if err != nil || ctx.Err() != nil && !finished {
		return status, err
	}
	if finished {
		ctx = context.WithoutCancel(ctx) // a model may have been published, even if the pod is being stopped
		if err := p.storeOutputs(ctx, req, stdout.Name()); err != nil {
			return 0, err
		}
	}
	p.report.PodStatus, p.report.Done = status, finished || status == finalStatus
	return status, p.save(ctx)
}

// pod keeps the report of a running command.
type pod struct {
	store store.Store
	name  string

	mu     sync.Mutex
	report report
}

// prepare puts the laptop's files in place.
func (p *pod) prepare(ctx context.Context) (request, error) {
	req, err := load[request](ctx, p.store, requestKey(p.name))
	if err != nil {
		return req, err
	} else if req.Dir == "" {
		return req, store.ErrNotFound
	}
	if req.Version != version.String() {
		p.report.Lines = []line{{Text: fmt.Sprintf("this machine has keymill %s and the cluster has %s, whose results may differ: install that version, or deploy this one",
			req.Version, version.String())}}
	}
	for _, folder := range req.Folders {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return req, err
		}
	}
	wanted := files{}
	maps.Copy(wanted, req.Inputs)
	maps.Copy(wanted, req.Earlier)
	if err := download(ctx, p.store, wanted); err != nil {
		return req, err
	}
	return req, p.save(ctx)
}

// run runs the command as a child, so that even its crash is reported. Its lines also go to the pod's log.
func (p *pod) run(ctx context.Context, req request, args []string, results io.Writer) (status int, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Dir, cmd.Cancel = req.Dir, func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.Env = append(cmd.Environ(), "KEYMILL_LOG_FORMAT=json", "KEYMILL_LOG_LEVEL=info", "KEYMILL_KUBE=")
	cmd.Stdout, cmd.Stderr = results, io.MultiWriter(os.Stderr, &lineWriter{pod: p, add: (*report).addLogLine})
	if req.Transcript {
		cmd.Stdout = io.MultiWriter(os.Stdout, &lineWriter{pod: p, add: (*report).addTranscriptLine})
	}
	defer parallel.Every(time.Second, func() { _ = p.save(ctx) })() // the next tick makes up for a failure
	if err = cmd.Run(); cmd.ProcessState == nil {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), nil
}

// logLine is a line of keymill's JSON log.
type logLine struct {
	Msg, Job, Error string
	// UsualStatus is only in the line that ends a failed command.
	UsualStatus int `json:"usual_status"`
}

// parseLogLine treats a line that is not JSON, such as a panic's, as a message.
func parseLogLine(text string) (l logLine) {
	if json.Unmarshal([]byte(text), &l) != nil {
		return logLine{Msg: text}
	}
	return l
}

// addLogLine adds a line of the command's log to the report. Lines of progress are
// left out, since the laptop draws that from the job's record.
func (r *report) addLogLine(text string) {
	switch l := parseLogLine(text); {
	case l.UsualStatus != 0:
		r.Status, r.Error = l.UsualStatus, l.Msg
	case l.Job != "":
		r.Job = cmp.Or(r.Job, l.Job)
	default:
		r.Lines = append(r.Lines, line{Text: strings.TrimSuffix(l.Msg+": "+l.Error, ": ")})
	}
}

func (r *report) addTranscriptLine(text string) { r.Lines = append(r.Lines, line{text, true}) }

// lineWriter adds each whole line that is written to it to a pod's report.
type lineWriter struct {
	pod     *pod
	add     func(*report, string)
	pending string
}

func (w *lineWriter) Write(data []byte) (int, error) {
	w.pod.mu.Lock()
	defer w.pod.mu.Unlock()
	lines := strings.Split(w.pending+string(data), "\n")
	for _, text := range lines[:len(lines)-1] {
		w.add(&w.pod.report, text)
	}
	w.pending = lines[len(lines)-1]
	return len(data), nil
}

func (p *pod) save(ctx context.Context) error {
	p.mu.Lock()
	now := p.report
	p.mu.Unlock()
	return save(ctx, p.store, reportKey(p.name), now)
}

// storeOutputs names the outputs in the report, which keeps them from gc, and then uploads them.
func (p *pod) storeOutputs(ctx context.Context, req request, stdout string) error {
	var errOutputs, errStdout error
	p.report.Outputs, errOutputs = scan(ctx, req.Outputs, nil)
	p.report.Stdout, errStdout = readFile(ctx, stdout)
	if err := errors.Join(errOutputs, errStdout, p.save(ctx)); err != nil {
		return err
	}
	return upload(ctx, p.store, p.report.files(), func(int) {})
}
