// Package huge allocates long vectors. Training reads them at random, and with
// small pages most of those reads would also miss the address cache.
package huge

import "keymill/internal/support/wire"

// pageSize is the size of a huge page.
const pageSize = 2 << 20

// Make returns n zeros, in huge pages where the system grants them.
func Make[T wire.Number](n int) []T {
	vector := make([]T, n)
	if memory := wire.Bytes(vector); len(memory) >= pageSize {
		advise(memory)
	}
	return vector
}
