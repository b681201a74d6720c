package gradient

import (
	"context"
	"sync"
	"time"
)

// idleLimit is how long a worker keeps what no coordinator asks for. A live
// coordinator drops its groups itself, so this only cleans up after dead ones.
const idleLimit = 2 * time.Minute

// residents are the groups that a worker holds.
type residents struct {
	mu   sync.Mutex
	byID map[string]*resident
}

type resident struct {
	mu    sync.Mutex
	group Group // nil once dropped
	used  time.Time
}

func (r *residents) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.byID)
}

func (r *residents) add(id string, g Group) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byID == nil {
		r.byID = map[string]*resident{}
	}
	r.byID[id] = &resident{group: g, used: time.Now()}
}

func (r *residents) evaluate(ctx context.Context, id string, weights []byte) ([]byte, error) {
	r.mu.Lock()
	held := r.byID[id]
	r.mu.Unlock()
	if held == nil {
		return nil, errUnloaded
	}
	held.mu.Lock()
	defer held.mu.Unlock()
	if held.group == nil {
		return nil, errUnloaded
	}
	defer func() { held.used = time.Now() }()
	return held.group.Evaluate(ctx, weights)
}

func (r *residents) drop(id string) {
	r.mu.Lock()
	held := r.byID[id]
	delete(r.byID, id)
	r.mu.Unlock()
	if held != nil {
		held.mu.Lock()
		defer held.mu.Unlock()
		held.close()
	}
}

func (r *residents) dropUnusedSince(t time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, held := range r.byID {
		if !held.mu.TryLock() {
			continue // it is being evaluated
		}
		if held.used.Before(t) {
			held.close()
			delete(r.byID, id)
		}
		held.mu.Unlock()
	}
}

func (r *resident) close() {
	_ = r.group.Close() // all that it can fail to free is a cache
	r.group = nil
}
