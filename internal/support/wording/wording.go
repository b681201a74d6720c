// Package wording words the counts and lists in messages.
package wording

import (
	"fmt"
	"strings"
)

// Count returns "1 shard" or "2 shards".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// MaxListed is the most names that List shows.
const MaxListed = 20

// List returns "a, b and 5 more", given the first of total names.
func List(names []string, total int) string {
	names = names[:min(len(names), MaxListed)]
	if more := total - len(names); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}
