package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"keymill/internal/jobs"
	"keymill/internal/jobs/progress"
	"keymill/internal/support/retry"
)

const (
	pollEvery = time.Second
	// Asking kubectl costs more than asking the store, so it is done only once in this many polls.
	podPolls, eventPolls = 3, 15
)

// Failure is the end of a command that did not succeed.
type Failure struct {
	Status  int
	Message string
}

func (f Failure) Error() string { return f.Message }

// Follow shows the job until it ends, and fetches what it wrote. It outlasts any outage.
// The command's own error is a Failure.
func (r *Run) Follow(ctx context.Context, stdout, stderr io.Writer) error {
	f := &follower{Run: r, stdout: stdout, stderr: stderr, told: map[string]bool{}}
	if r.plan.request.Transcript {
		f.stderr = progress.Plain(stderr) // bars would overwrite the transcript
	}
	defer f.endProgress()
	for poll := 0; ctx.Err() == nil; poll++ {
		// The Job is looked at first, so that the report is no older than its end.
		var ended error
		if poll%podPolls == 1 {
			ended = f.checkJob(ctx, poll%eventPolls == 4)
		}
		rep, err := load[report](ctx, r.store, reportKey(r.Name()))
		if err == nil && rep.Owner == r.owner {
			f.show(ctx, rep)
			if rep.Done {
				return r.collect(ctx, rep, stdout)
			}
		}
		if err != nil {
			f.tellOnce(ctx, "store", err)
		} else if ended != nil {
			return ended
		}
		retry.Sleep(ctx, pollEvery)
	}
	return ctx.Err()
}

// follower shows a run's reports.
type follower struct {
	*Run
	stdout, stderr io.Writer
	told           map[string]bool

	// last is the latest report, and shown counts its lines that have been printed.
	last  report
	shown int
	// record is the job whose progress is on show, until stopProgress is called.
	record       atomic.Pointer[jobs.Record]
	stopProgress func()
}

// tellOnce reports the first trouble of each kind.
func (f *follower) tellOnce(ctx context.Context, kind string, trouble error) {
	if trouble != nil && ctx.Err() == nil && !f.told[kind] {
		f.told[kind] = true
		f.tell("%v", trouble)
	}
}

// checkJob tells the user what keeps the pods from running. It returns an error if the Job will do no more.
func (f *follower) checkJob(ctx context.Context, withEvents bool) error {
	found, err := f.get(ctx, "jobs,pods", "--selector="+jobLabel+"="+f.Name())
	if err != nil {
		f.tellOnce(ctx, "kubectl", fmt.Errorf("%w; the job goes on, and so does this command", err))
		return nil
	}
	job := find(found, "Job", f.Name())
	if job.Metadata.UID != f.owner {
		return fmt.Errorf("the Job %s was cancelled or deleted, or it failed and has expired: 'coordinator jobs list' may say more", f.Name())
	}
	var own []object
	for _, pod := range found {
		if pod.Kind != "Pod" {
			continue
		}
		kind := "worker"
		if !strings.HasPrefix(pod.Metadata.Name, workersOf(f.Name(), "")) {
			kind, own = "pod", append(own, pod)
		}
		// Once work has begun, the trouble may be one node's, and the work is worth waiting for.
		if err := trouble(pod); errors.Is(err, errCannotStart) && f.last.Pod == "" {
			return errors.Join(err, f.abandon(ctx, f.Name()))
		} else if err != nil {
			f.tellOnce(ctx, kind, err)
		}
	}
	if !job.running() {
		return errors.Join(failure(job, own), f.release(ctx))
	}
	if withEvents && (len(own) == 0 || len(found)-1 < len(own)+f.plan.Workers) {
		f.tellOnce(ctx, "refusal", f.refusal(ctx, f.Name()))
	}
	return nil
}

func (f *follower) show(ctx context.Context, rep report) {
	if f.last.Pod != "" && f.last.Pod != rep.Pod {
		f.endProgress()
		f.tell("the Job's pod has ended (%s), and %s goes on from where it was", cmp.Or(f.last.Error, "it was deleted or killed"), rep.Pod)
		f.shown = 0
	}
	f.last = rep
	if rep.Job != "" {
		f.showProgress(ctx, rep.Job)
	}
	if rep.Done {
		f.endProgress()
	} else if rep.Job == "" || f.plan.request.Transcript {
		f.showLines()
	}
}

func (f *follower) showProgress(ctx context.Context, id string) {
	_, top, err := jobs.Find(ctx, f.store, id)
	if err != nil || top.State == jobs.Interrupted { // another pod will follow, or this machine's clock is ahead
		return
	}
	if f.record.Store(&top); f.stopProgress == nil {
		f.stopProgress = progress.Follow(func() jobs.Record { return *f.record.Load() }, f.stderr)
	}
}

// endProgress takes the bars away, and shows the lines that had to wait for that.
func (f *follower) endProgress() {
	if f.stopProgress != nil {
		f.stopProgress()
		f.stopProgress = nil
	}
	f.showLines()
}

func (f *follower) showLines() {
	for ; f.shown < len(f.last.Lines); f.shown++ {
		if l := f.last.Lines[f.shown]; l.Stdout {
			fmt.Fprintln(f.stdout, l.Text)
		} else {
			f.tell("%s", l.Text)
		}
	}
}
