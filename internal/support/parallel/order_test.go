package parallel

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestInOrderKeepsTheOrderOfAnEndlessInputAndLeavesNothingRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		taken := 0
		endless := func(yield func(int) bool) {
			for ; yield(taken); taken++ {
			}
		}
		slowFirst := func(i int) int {
			time.Sleep(time.Duration(10-i%10) * time.Second)
			return i
		}
		start, want := time.Now(), 0
		for got := range InOrder(4, endless, slowFirst) {
			if got != want {
				t.Fatalf("got %d, want %d", got, want)
			}
			if want++; want == 100 {
				break
			}
		}
		// The clock is synctest's: one thread would take 550 of its seconds.
		if elapsed := time.Since(start); taken > 150 || elapsed > 200*time.Second {
			t.Errorf("it took %d inputs and %v", taken, elapsed)
		}
	})
}
