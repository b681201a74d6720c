package telemetry

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"go.uber.org/automaxprocs/maxprocs"
)

const maxThreads = 1024

// FitContainer keeps the process within its container's limits. Both calls
// fail where there are no cgroups, and so no limits.
func FitContainer() {
	_, _ = memlimit.Set() // 90% of the limit, unless GOMEMLIMIT is set
	// The runtime obeys a limit on CPUs by itself, but never goes below two threads.
	if runtime.GOMAXPROCS(0) == 2 {
		_, _ = maxprocs.Set(maxprocs.RoundQuotaFunc(func(cpus float64) int { return min(int(math.Ceil(cpus)), 2) }))
	}
}

// UseThreads limits the process to n threads, unless n is 0, and returns how many it has.
func UseThreads(n int) (int, error) {
	if n < 0 || n > maxThreads {
		return 0, fmt.Errorf("the number of threads is %d, and must be from 1 to %d", n, maxThreads)
	}
	runtime.GOMAXPROCS(n)
	return runtime.GOMAXPROCS(0), nil
}

// UsableMemory returns how many bytes this process may fill: the limit that
// FitContainer or GOMEMLIMIT set, or 90% of the machine's memory if that is less.
func UsableMemory() int64 {
	limit := debug.SetMemoryLimit(-1)
	if machine, err := memlimit.FromSystem(); err == nil {
		return min(limit, int64(min(machine/10*9, math.MaxInt64)))
	}
	return limit
}
