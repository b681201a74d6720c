package child

import (
	"context"
	"errors"
	"runtime"
	"runtime/debug"

	"golang.org/x/sync/semaphore"
)

// The bytes of memory for one document. Few need more than the usual.
const (
	UsualMemory = 256 << 20
	MaxMemory   = 1 << 30
)

// Available returns the bytes of memory that children may take together. That is
// half of this process's limit, since a container's limit counts them too.
func Available() int { return int(max(debug.SetMemoryLimit(-1)/2, UsualMemory)) }

// Budget shares the Available memory among the children at work.
type Budget struct {
	total int
	free  *semaphore.Weighted
}

// NewBudget returns a budget of all that is Available now.
func NewBudget() *Budget {
	total := Available()
	return &Budget{total, semaphore.NewWeighted(int64(total))}
}

// Run waits until UsualMemory is free, and calls read with it. If that is too little, or
// the document is large, it calls read with as much memory as one child may have.
func (b *Budget) Run(ctx context.Context, size int, read func(memory int) error) error {
	if size < UsualMemory/8 {
		if err := b.run(ctx, UsualMemory, read); !errors.Is(err, ErrMemory) {
			return err
		}
	}
	return b.run(ctx, min(MaxMemory, b.total), read)
}

func (b *Budget) run(ctx context.Context, memory int, read func(memory int) error) error {
	share := b.share(memory)
	if err := b.free.Acquire(ctx, share); err != nil {
		return err
	}
	defer b.free.Release(share)
	return read(memory)
}

// share is what a child takes out of the budget. Even with no limit on the memory,
// it lets no more children work than there are cores, and only one with more than the usual.
func (b *Budget) share(memory int) int64 {
	share := max(memory, b.total/runtime.GOMAXPROCS(0))
	if memory > UsualMemory {
		share = max(share, b.total/2+1)
	}
	return int64(share)
}
