package parallel

import (
	"fmt"
	"slices"
	"testing"
)

func TestForTakesEachStepOnce(t *testing.T) {
	for _, threads := range []int{0, 1, 4} {
		taken := make([][]int, max(threads, 1))
		For(threads, 5, func(thread, i int) { taken[thread] = append(taken[thread], i) })
		if got := slices.Sorted(slices.Values(slices.Concat(taken...))); !slices.Equal(got, []int{0, 1, 2, 3, 4}) {
			t.Errorf("%d threads took %v", threads, taken)
		}
	}
}

func TestTryReportsTheFirstStepAndNotTheFirstToFail(t *testing.T) {
	laterFailed := make(chan struct{})
	err := Try(2, 2, func(i int) error {
		if i == 0 {
			<-laterFailed
		} else {
			defer close(laterFailed)
		}
		return fmt.Errorf("step %d", i)
	})
	if err == nil || err.Error() != "step 0" {
		t.Errorf("got %v", err)
	}
}
