// Package shard cuts a stream of items into the units that workers are given.
package shard

import (
	"crypto/sha256"
	"encoding/binary"
	"iter"

	"keymill/internal/doc"
)

// A shard ends after an item with probability weight/meanWeight, decided by
// the hash of its ID. So a boundary stays where it is when documents are added
// elsewhere, and the bounds only trim the tails of the distribution.
const (
	meanWeight = 3 << 19
	minWeight  = meanWeight / 3
	maxWeight  = 3 * meanWeight
)

// weight is an item's share of a shard, which then holds about 700 one-line
// rows, 70 paragraphs, 40 plain papers or 4 PDFs. The first kilobyte counts
// most, so that a small corpus of paragraphs still spreads over several workers.
func weight(item doc.Item) uint64 {
	size := uint64(Size(item))
	return 28*min(max(size, 64), 1024) + size/2
}

// Size returns the bytes of an item's document, wherever they are.
func Size(item doc.Item) int64 {
	switch {
	case item.Object != nil:
		return item.Object.Size
	case item.Row != nil:
		return int64(len(item.Row.Title) + len(item.Row.Abstract) + len(item.Row.Text) + len(item.Data))
	}
	return int64(len(item.Data))
}

// Cut groups items into shards, in order. The boundaries depend on the items
// alone. It stops at the first error, without yielding the unfinished shard.
func Cut(items iter.Seq2[doc.Item, error]) iter.Seq2[[]doc.Item, error] {
	return func(yield func([]doc.Item, error) bool) {
		var shard []doc.Item
		var total uint64
		for item, err := range items {
			if err != nil {
				yield(nil, err)
				return
			}
			w := weight(item)
			shard, total = append(shard, item), total+w
			if total >= maxWeight || total >= minWeight && draw(item.ID) < w {
				if !yield(shard, nil) {
					return
				}
				shard, total = nil, 0
			}
		}
		if len(shard) > 0 {
			yield(shard, nil)
		}
	}
}

// draw maps an ID to a number spread evenly below meanWeight.
func draw(id string) uint64 {
	sum := sha256.Sum256([]byte(id))
	return binary.LittleEndian.Uint64(sum[:]) % meanWeight
}
