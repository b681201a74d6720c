// Package cache keeps values that are slow to load, such as models.
package cache

import (
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"
	"golang.org/x/sync/singleflight"
)

// Cache keeps the values that were used last. It is safe for concurrent use.
type Cache[T any] struct {
	values *expirable.LRU[string, T]
	loads  singleflight.Group
}

// New returns a cache of at most size values, which drops one that nobody has
// asked for during idle. With an idle of 0, only newer values push one out.
func New[T any](size int, idle time.Duration) *Cache[T] {
	return &Cache[T]{values: expirable.NewLRU[string, T](size, nil, idle)}
}

// Get returns the value at key. If there is none, one caller runs load for all
// who are waiting. A failure is not kept.
func (c *Cache[T]) Get(key string, load func() (T, error)) (T, error) {
	value, err, _ := c.loads.Do(key, func() (_ any, err error) {
		value, found := c.values.Get(key)
		if !found {
			if value, err = load(); err != nil {
				return value, err
			}
		}
		c.values.Add(key, value) // also restarts the idle time
		return value, nil
	})
	return value.(T), err
}
