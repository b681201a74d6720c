package jobs

import (
	"fmt"
	"slices"
	"testing"
)

func wantCondition(t *testing.T, r Record, want Condition) {
	t.Helper()
	if got := r.Condition(); got != want {
		t.Errorf("the job is %q, want %q", got, want)
	}
}

func TestOnlyTheCancelledRunIsCancelling(t *testing.T) {
	s := newStore(t)
	job := start(t, t.Context(), s)
	_, err := Cancel(t.Context(), s, job.ID())
	check(t, err)
	wantCondition(t, find(t, s, job.ID()), Cancelling)
	wantError(t, job.Finish(job.Commit(t.Context())), ErrCancelled)
	start(t, Resuming(t.Context(), find(t, s, job.ID())), s)
	wantCondition(t, find(t, s, job.ID()), "running")
}

func TestAJobWaitsWhileItsChildDoes(t *testing.T) {
	job := start(t, t.Context(), nil)
	child := job.Child("fit", "Task")
	child.Update(func(s *Status) { s.Waiting = "waiting for a worker" })
	wantCondition(t, job.Record(), Waiting)
	check(t, child.Finish(nil))
	wantCondition(t, job.Record(), "running")
}

func TestFailedDocumentsAreNoPlainSuccess(t *testing.T) {
	s := newStore(t)
	for failed, want := range []Condition{"done", DoneWithFailures, "failed"} {
		job := start(t, t.Context(), s)
		job.Stage("extract", "documents", 2)
		job.Advance(2)
		for range failed {
			job.DocumentFailed("a.pdf", "encrypted")
		}
		check(t, job.Finish(nil))
		wantCondition(t, find(t, s, job.ID()), want)
	}
}

func TestARunThatReadNoDocumentIsNoPlainSuccess(t *testing.T) {
	for skipped, want := range []Condition{"done", "done", AllSkipped} {
		wantCondition(t, Record{State: Done, Status: Status{Done: 2, Skipped: skipped}}, want)
	}
}

func TestAResumedJobKeepsItsCurves(t *testing.T) {
	s := newStore(t)
	job := start(t, t.Context(), s)
	fit := job.Child("fold", "1/2").Child("fit", "spans")
	for iteration := range 3 {
		fit.Iterated(iteration, 9)
	}
	wantError(t, job.Finish(ErrInterrupted), ErrInterrupted)
	resumed := start(t, Resuming(t.Context(), find(t, s, job.ID())), s)
	fit = resumed.Child("fold", "1/2").Child("fit", "spans")
	if got, want := fit.Record().Status, []Point{{0, 9}, {1, 9}, {2, 9}}; !slices.Equal(got.Curve, want) || got.Iteration != 2 {
		t.Errorf("a fit that is not run again has the curve %v up to iteration %d, want %v", got.Curve, got.Iteration, want)
	}
	fit.Iterated(1, 5)
	if got, want := fit.Record().Status.Curve, []Point{{0, 9}, {1, 5}}; !slices.Equal(got, want) {
		t.Errorf("a fit that goes on from iteration 1 has the curve %v, want %v", got, want)
	}
	if got := resumed.Child("fold", "2/2").Child("fit", "spans").Record().Status.Curve; got != nil {
		t.Errorf("another fold starts with %v", got)
	}
}

func TestEveryFailureCanBeFound(t *testing.T) {
	s := newStore(t)
	job := start(t, t.Context(), s)
	const failed = MaxFailures + 2*failuresPerPage + 7
	for i := range failed {
		job.DocumentFailed(fmt.Sprint(i), "encrypted")
		if i%777 == 0 {
			check(t, job.saveFailures(t.Context())) // as a heartbeat does
		}
	}
	check(t, job.Finish(nil))
	top := find(t, s, job.ID())
	for _, skip := range []int{0, MaxFailures - 1, MaxFailures, MaxFailures + failuresPerPage + 1, failed} {
		next := skip
		for f, err := range Failures(t.Context(), s, top, skip) {
			if check(t, err); f.Document != fmt.Sprint(next) {
				t.Fatalf("failure %d is %v", next, f)
			}
			next++
		}
		if next != failed {
			t.Errorf("after %d, the list ends at %d", skip, next)
		}
	}
}

func TestOverlappingStagesAreCountedTogether(t *testing.T) {
	job := start(t, t.Context(), nil)
	want := func(want string) {
		t.Helper()
		s := job.Record().Status
		if got := fmt.Sprintf("%s %d/%d", s.Stage, s.Done, s.Total); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	counted, endCount := job.Tasks("count", 3)
	counted()
	merged, endMerge := job.Tasks("merge", 1)
	merged()
	endMerge()
	counted()
	want("merge 3/4")
	job.Stage("fit", "", 0)
	counted()
	want("count 4/4")
	endCount()
	job.Tasks("compile", 2)
	want("compile 0/2")
}
