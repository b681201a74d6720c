package parallel

import (
	"sync"
	"time"
)

// Every calls f on a goroutine of its own each time the interval has passed, until
// stop is called. stop waits for a call that is in progress.
func Every(interval time.Duration, f func()) (stop func()) {
	quit := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for tick := time.Tick(interval); ; {
			select {
			case <-quit:
				return
			case <-tick:
				f()
			}
		}
	})
	return sync.OnceFunc(func() {
		close(quit)
		running.Wait()
	})
}
