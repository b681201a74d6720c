package results

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func leaseTest(t *testing.T, test func(t *testing.T, p storage, take func(context.Context) (storage, func(), error))) {
	synctest.Test(t, func(t *testing.T) {
		p, err := openStorage(t.Context(), t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		defer p.close()
		test(t, p, func(ctx context.Context) (storage, func(), error) {
			return takeLease(ctx, func(context.Context) storage { return p })
		})
	})
}

func TestASilentRunLosesItsLease(t *testing.T) {
	leaseTest(t, func(t *testing.T, p storage, take func(context.Context) (storage, func(), error)) {
		ctx, freeze := context.WithCancel(t.Context())
		frozen, releaseFrozen, err := take(ctx)
		if err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Minute)
		if _, _, err := take(t.Context()); !errors.Is(err, errBusy) {
			t.Fatalf("beside a live run: %v", err)
		}
		freeze()
		synctest.Wait() // for a beat that was being written
		next, release, err := take(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, err := range []error{frozen.write("a", nil, true), frozen.remove("a")} {
			if !errors.Is(err, errTakenOver) {
				t.Errorf("the frozen run woke and got %v", err)
			}
		}
		releaseFrozen()
		if err := next.write("a", nil, true); err != nil {
			t.Error(err)
		}
		release()
		if left, _ := p.list(indexFolder, false); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	})
}

func TestOneOfManySimultaneousRunsGetsTheLease(t *testing.T) {
	leaseTest(t, func(t *testing.T, _ storage, take func(context.Context) (storage, func(), error)) {
		var runs sync.WaitGroup
		holders := make(chan func(), 8)
		for range cap(holders) {
			runs.Go(func() {
				if _, release, err := take(t.Context()); err == nil {
					holders <- release
				}
			})
		}
		runs.Wait()
		if close(holders); len(holders) != 1 {
			t.Errorf("%d runs hold the lease", len(holders))
		}
		for release := range holders {
			release()
		}
	})
}
