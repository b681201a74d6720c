package terms

import (
	"hash/maphash"
	"iter"
)

// texts is a list of strings that costs eight bytes each beside their own. It
// holds no pointer for each string, so the garbage collector has nothing to trace.
type texts struct {
	blocks [][]byte
	// ends holds each string's block in its upper half, and its end there in the lower.
	ends list[uint64]
}

const blockBytes = 1 << 20

func (t *texts) add(s string) {
	if n := len(t.blocks); n == 0 || len(t.blocks[n-1])+len(s) > blockBytes {
		t.blocks = append(t.blocks, make([]byte, 0, max(blockBytes, len(s))))
	}
	last := len(t.blocks) - 1
	t.blocks[last] = append(t.blocks[last], s...)
	t.ends.add(uint64(last)<<32 | uint64(len(t.blocks[last])))
}

func (t *texts) bytes(i int) []byte {
	end, start := *t.ends.at(i), uint32(0)
	if i > 0 && *t.ends.at(i - 1)>>32 == end>>32 {
		start = uint32(*t.ends.at(i - 1))
	}
	return t.blocks[end>>32][start:uint32(end)]
}

func (t *texts) get(i int) string { return string(t.bytes(i)) }

// dictionary numbers distinct strings from 0. A million records have millions of
// variants, for which a map by the strings themselves would need twice the memory.
type dictionary struct {
	texts
	byHash map[uint64]int32
}

// hash has 64 bits, so among six million strings two share one only once in a million runs.
func hash(s string) uint64 { return maphash.String(hashSeed, s) }

var hashSeed = maphash.MakeSeed()

// number returns the number of s, which it adds if it is new.
func (d *dictionary) number(s string) int32 {
	number, found := d.byHash[hash(s)]
	if !found {
		number = int32(d.ends.len)
		d.byHash[hash(s)] = number
		d.add(s)
	}
	return number
}

// list grows without copying, so that its peak memory is its size.
type list[T any] struct {
	chunks []*[chunkLen]T
	len    int
}

const chunkLen = 1 << 14

func (l *list[T]) add(v T) {
	if l.len%chunkLen == 0 {
		l.chunks = append(l.chunks, new([chunkLen]T))
	}
	*l.at(l.len) = v
	l.len++
}

func (l *list[T]) at(i int) *T { return &l.chunks[i/chunkLen][i%chunkLen] }

func (l *list[T]) between(start, end int) iter.Seq[T] {
	return func(yield func(T) bool) {
		for i := start; i < end; i++ {
			if !yield(*l.at(i)) {
				return
			}
		}
	}
}
