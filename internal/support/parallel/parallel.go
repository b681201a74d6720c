// Package parallel runs the steps of a loop on several goroutines, or in the background.
package parallel

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// For calls step once for each i below n, on at most the given number of threads, which are
// numbered from 0 so that each can have a workspace. The caller is thread 0.
// Steps start in order.
func For(threads, n int, step func(thread, i int)) {
	var next atomic.Int64
	run := func(thread int) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			step(thread, i)
		}
	}
	var others sync.WaitGroup
	for thread := 1; thread < min(threads, n); thread++ {
		others.Go(func() { run(thread) })
	}
	run(0)
	others.Wait()
}

// Try is For with steps that can fail. It starts no step beyond one that failed,
// and returns the error of the first, however the threads were scheduled.
func Try(threads, n int, step func(i int) error) error {
	errs := make([]error, n)
	var failed atomic.Int64
	failed.Store(int64(n))
	For(threads, n, func(_, i int) {
		if int64(i) < failed.Load() {
			if errs[i] = step(i); errs[i] != nil {
				failed.Store(int64(i))
			}
		}
	})
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// Map returns f of each input, in order. It makes at most limit calls at once, or
// any number if limit is negative. The first error cancels the other calls' context.
func Map[T, R any](ctx context.Context, limit int, inputs []T, f func(context.Context, T) (R, error)) ([]R, error) {
	results := make([]R, len(inputs))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(limit)
	for i, input := range inputs {
		g.Go(func() (err error) {
			results[i], err = f(ctx, input)
			return err
		})
	}
	return results, g.Wait()
}

// Await returns what f returns or, as soon as ctx ends, the cause. It is for work
// that cannot be interrupted, such as a read from a pipe: f is then left running.
func Await[T any](ctx context.Context, f func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = f()
		done <- err
	}()
	select {
	case err := <-done:
		if ctx.Err() == nil {
			return value, err
		}
	case <-ctx.Done():
	}
	return none, context.Cause(ctx)
}
