package pipeline

import (
	"sync"
	"time"
)

// keepFor is how long a worker keeps a decoded object that no task asks for.
const keepFor = 20 * time.Second

// recent keeps what was decoded from the store for the tasks that follow.
type recent[T any] struct {
	mu      sync.Mutex
	entries map[string]*recentEntry[T]
}

type recentEntry[T any] struct {
	mu     sync.Mutex
	value  T
	loaded bool
	expiry *time.Timer
}

// get returns the value at key, calling load unless an earlier call succeeded.
func (r *recent[T]) get(key string, load func() (T, error)) (T, error) {
	entry := r.entry(key)
	entry.mu.Lock()
	defer entry.mu.Unlock()
	if !entry.loaded {
		value, err := load()
		if err != nil {
			return value, err
		}
		entry.value, entry.loaded = value, true
	}
	return entry.value, nil
}

func (r *recent[T]) entry(key string) *recentEntry[T] {
	r.mu.Lock()
	defer r.mu.Unlock()
	if entry := r.entries[key]; entry != nil {
		entry.expiry.Reset(keepFor)
		return entry
	}
	if r.entries == nil {
		r.entries = map[string]*recentEntry[T]{}
	}
	r.entries[key] = &recentEntry[T]{expiry: time.AfterFunc(keepFor, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.entries, key)
	})}
	return r.entries[key]
}
