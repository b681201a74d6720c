package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"keymill/internal/store"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func newStore(t *testing.T) store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), t.TempDir())
	check(t, err)
	return s
}

func start(t *testing.T, ctx context.Context, s store.Store, args ...string) *Job {
	t.Helper()
	job, err := Start(ctx, s, Request{Kind: "train", Name: "sci", Args: args})
	check(t, err)
	t.Cleanup(func() { _ = job.Finish(nil) })
	return job
}

func find(t *testing.T, s store.Store, id string) Record {
	t.Helper()
	r, _, err := Find(t.Context(), s, id)
	check(t, err)
	return r
}

func TestAFamilyIsRecorded(t *testing.T) {
	s := newStore(t)
	first := start(t, t.Context(), s)
	job := start(t, t.Context(), s)
	good, bad, unfinished := job.Child("fit", "Task"), job.Child("fit", "Process"), job.Child("fit", "Material")
	good.Iterated(1, math.NaN())
	good.Iterated(2, 7.5)
	check(t, good.Finish(nil))
	cause := errors.New("one label only")
	wantError(t, job.Finish(bad.Finish(cause)), cause)
	<-unfinished.Context().Done()

	records, err := List(t.Context(), s, 0)
	check(t, err)
	var rows []string
	for _, top := range records {
		for depth, r := range top.All() {
			rows = append(rows, fmt.Sprintf("%d %s %s %q %v", depth, r.Name, r.State, r.Error, r.Status.Curve))
		}
	}
	want := []string{`0 sci failed "one label only" []`, `1 Task done "" [{2 7.5}]`, `1 Process failed "one label only" []`,
		`1 Material cancelled "" []`, `0 sci running "" []`}
	if !slices.Equal(rows, want) {
		t.Errorf("got %q\nwant %q", rows, want)
	}
	for _, id := range []string{first.ID(), job.ID(), good.ID()} {
		for _, part := range []string{id[:30], id[28:], strings.ToUpper(id)} {
			if r := find(t, s, part); r.ID != id {
				t.Errorf("%s finds %s", part, r.ID)
			}
		}
	}
	if _, _, err := Find(t.Context(), s, "0"); err == nil || !strings.Contains(err.Error(), "matches 2 jobs") {
		t.Errorf("an ambiguous ID gives %v", err)
	}
	for _, id := range []string{"", "../models"} {
		_, _, err = Find(t.Context(), s, id)
		wantError(t, err, ErrNoJob)
	}
}

func TestACancelledJobStopsAndCannotPublish(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	job := start(t, t.Context(), s)
	child := job.Child("fit", "Task")
	_, err := Cancel(t.Context(), s, job.ID())
	check(t, err)
	wantError(t, job.Commit(t.Context()), ErrCancelled) // before any heartbeat has noticed
	<-child.Context().Done()
	wantError(t, job.Finish(child.Context().Err()), ErrCancelled)
	if r := find(t, s, child.ID()); r.State != Cancelled {
		t.Errorf("the child is %s", r.State)
	}
}

func TestACommittedJobCannotBeCancelled(t *testing.T) {
	s := newStore(t)
	job := start(t, t.Context(), s)
	check(t, job.Commit(t.Context()))
	_, err := Cancel(t.Context(), s, job.ID())
	wantError(t, err, ErrTooLate)
	check(t, job.Commit(t.Context()))
}

func TestASignalInterrupts(t *testing.T) {
	s := newStore(t)
	ctx, signal := context.WithCancel(t.Context())
	job := start(t, ctx, s)
	signal()
	wantError(t, job.Finish(fmt.Errorf("annotate: %w", ctx.Err())), ErrInterrupted)
	if r := find(t, s, job.ID()); r.State != Interrupted {
		t.Errorf("the job is %s", r.State)
	}
}

func TestRecordsThatNoProcessKeeps(t *testing.T) {
	s := newStore(t)
	put := func(change func(*Record), cut int) string {
		r := newRecord(Request{Kind: "train"})
		r.Format, r.Run, r.Heartbeat = recordFormat, 1, time.Now()
		change(&r)
		data, err := json.Marshal(r)
		check(t, err)
		check(t, s.Put(t.Context(), r.run().recordKey(), data[:len(data)-cut]))
		return r.ID
	}
	stale := put(func(r *Record) {
		r.Heartbeat, r.Children = time.Now().Add(-time.Minute), []Record{newRecord(Request{})}
	}, 0)
	if r := find(t, s, stale); r.State != Interrupted || r.Children[0].State != Interrupted {
		t.Errorf("with no heartbeat: %+v", r)
	}
	_, err := Cancel(t.Context(), s, stale)
	if r := find(t, s, stale); err != nil || r.State != Cancelled {
		t.Errorf("after a cancel: %s, %v", r.State, err)
	}
	if r := find(t, s, put(func(r *Record) { r.Format++ }, 0)); !strings.Contains(r.Error, "newer") {
		t.Errorf("a newer record: %+v", r)
	}
	if r := find(t, s, put(func(*Record) {}, 9)); !strings.Contains(r.Error, "damaged") {
		t.Errorf("a truncated record: %+v", r)
	}
}

func TestAFrozenCoordinatorCannotUndoItsSuccessor(t *testing.T) {
	s := newStore(t)
	frozen := start(t, t.Context(), s, "train", "corpus")
	earlier := find(t, s, frozen.ID())
	successor := start(t, Resuming(t.Context(), earlier), s, "jobs", "resume")
	_, err := Start(Resuming(t.Context(), earlier), s, Request{})
	wantError(t, err, ErrSuperseded)
	check(t, s.Put(t.Context(), successor.Temp()+"/x", nil))

	wantError(t, frozen.Finish(frozen.Commit(t.Context())), ErrSuperseded)
	_, err = s.Get(t.Context(), successor.Temp()+"/x")
	check(t, err)
	check(t, successor.Finish(successor.Commit(t.Context())))
	if r := find(t, s, frozen.ID()); r.State != Done || r.Run != 2 || !slices.Equal(r.Args, earlier.Args) {
		t.Errorf("got %+v", r)
	}
}

// repeating is a store whose every Create is sent twice, as after a lost answer.
type repeating struct{ store.Store }

func (r repeating) Create(ctx context.Context, key string, data []byte) error {
	_ = r.Store.Create(ctx, key, data)
	return r.Store.Create(ctx, key, data)
}

func TestARepeatedWriteIsNotTakenForARival(t *testing.T) {
	s := repeating{newStore(t)}
	earlier := find(t, s, start(t, t.Context(), s).ID())
	successor := start(t, Resuming(t.Context(), earlier), s)
	check(t, successor.Finish(successor.Commit(t.Context())))
}

func TestARetryDoesNotUndoACancel(t *testing.T) {
	s := newStore(t)
	try := func(owner string) (*Job, error) {
		job, err := Start(t.Context(), s, Request{Kind: "train", Owner: owner})
		if err == nil {
			_ = job.Finish(ErrInterrupted)
		}
		return job, err
	}
	for _, owner := range []string{"a", "a", "", "b"} {
		job, err := try(owner)
		check(t, err)
		if owner != "a" {
			_, err = Cancel(t.Context(), s, job.ID())
			check(t, err)
		}
	}
	for owner, want := range map[string]error{"a": nil, "": nil, "b": ErrCancelled} {
		_, err := try(owner)
		wantError(t, err, want)
	}
}

func TestAnEphemeralJobLeavesNothing(t *testing.T) {
	s := newStore(t)
	job, err := Start(t.Context(), s, Request{Kind: "learn", Ephemeral: true})
	check(t, err)
	check(t, s.Put(t.Context(), job.Temp()+"/columns", nil))
	check(t, job.Finish(job.Commit(t.Context())))
	for info := range s.List(t.Context(), "") {
		t.Errorf("left %s", info.Key)
	}
}

func TestARecordHoldsNoPassword(t *testing.T) {
	s := newStore(t)
	job := start(t, t.Context(), s, "https://me:hunter2@host/x", "s3://bucket/a@b", "--model", "sci@2")
	_ = job.Finish(errors.New("get nats://me:hunter2@a:1: refused"))
	r := find(t, s, job.ID())
	got := strings.Join(r.Args, " ") + " " + r.Error
	if want := "https://host/x s3://bucket/a@b --model sci@2 get nats://a:1: refused"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAStatusStaysSmall(t *testing.T) {
	job := start(t, t.Context(), nil)
	for i := 1; i <= 5000; i++ {
		job.Iterated(i, 1/float64(i))
		job.DocumentFailed(fmt.Sprint(i), "encrypted")
		job.Note("the same note")
	}
	s := job.Record().Status
	if s.Failed != 5000 || len(s.Failures) != MaxFailures || len(s.Notes) != 1 {
		t.Errorf("%d failed, %d listed, %d notes", s.Failed, len(s.Failures), len(s.Notes))
	}
	if n := len(s.Curve); n > maxPoints || n < maxPoints/8 || s.Curve[0].Iteration != 1 || s.Curve[n-1].Iteration != 5000 {
		t.Errorf("the curve is %v", s.Curve)
	}
}

func TestTheRateForgetsACachedStart(t *testing.T) {
	var m rateMeter
	var rate float64
	began := time.Now()
	m.rate("extract", reading{began, 0})
	for second := 1; second <= 40; second++ {
		rate = m.rate("extract", reading{began.Add(time.Duration(second) * time.Second), 1e6 + 10*second})
	}
	if left := (Status{Done: 400, Total: 1000, Rate: rate}).Remaining(); rate != 10 || left != time.Minute {
		t.Errorf("%v a second, %v left", rate, left)
	}
}

func FuzzRedactURL(f *testing.F) {
	for _, password := range []string{"", "a/b", "a@b", "a,b", "a b\n", "%", "a://b"} {
		f.Add(password)
	}
	f.Fuzz(func(t *testing.T, password string) {
		if nextServer.MatchString(password) {
			t.Skip("that is a list of servers")
		}
		if got := RedactURL("nats://me:" + password + "@host:4222"); got != "nats://host:4222" {
			t.Errorf("got %q", got)
		}
	})
}

func TestAStageThatHasJustBegunHasNoRate(t *testing.T) {
	var m rateMeter
	start := time.Now()
	m.rate("tag", reading{start, 0})
	if rate := m.rate("tag", reading{start.Add(time.Microsecond), 60}); rate != 0 {
		t.Errorf("the rate is %g", rate)
	}
}

func TestARecordedCommandHoldsNoNATSPassword(t *testing.T) {
	args := strings.Fields("--nats me:hunter2@a:1 --nats=nats://me:hun/ter2@x@a:1,tls://hunter2@b:2,c:3 --model sci@2")
	if got := strings.Join(redactArgs(args), " "); got != "--nats a:1 --nats=nats://a:1,tls://b:2,c:3 --model sci@2" {
		t.Errorf("got %s", got)
	}
}
