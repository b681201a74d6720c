// Package cache keeps values that are slow to load, such as models.
package cache

import (
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"
)

// Cache keeps the values that were used last. It is safe for concurrent use.
type Cache[T any] struct {
	values *lru.Cache[string, T]
	loads  singleflight.Group
	idle   time.Duration
	expiry *time.Timer
}

// New returns a cache of at most size values, which empties itself when nobody
// has asked for one during idle.
func New[T any](size int, idle time.Duration) *Cache[T] {
	values, _ := lru.New[string, T](max(size, 1)) // fails only for a size below 1
	return &Cache[T]{values: values, idle: idle, expiry: time.AfterFunc(idle, values.Purge)}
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
			c.values.Add(key, value)
		}
		c.expiry.Reset(c.idle)
		return value, nil
	})
	return value.(T), err
}
