package crfpp

import (
	"errors"
	"fmt"
	"math"
	"math/bits"

	"keymill/internal/doc"
)

// lookBack is how far below the highest base so far a node may be placed. Gaps
// further back are given up, which keeps building linear.
const lookBack = 128

// trieBuilder sorts the keys as it goes, one byte at each node, as a radix sort does.
type trieBuilder struct {
	trie            trie
	occupied, bases bitset
	highest         int
	pending         []node

	codes   []int // of the current node's edges
	scratch []key
}

// node holds the keys that share their first depth bytes, and the unit that leads to them.
type node struct {
	keys        []key
	depth, unit int
}

// buildTrie reorders the keys, and returns their trie.
func buildTrie(keys []key) (trie, error) {
	b := &trieBuilder{scratch: make([]key, len(keys)), pending: []node{{keys: keys}}}
	b.trie = make(trie, 0, (6*len(keys)+4*codes)*unitBytes)
	b.reserve()
	b.occupied.add(0) // the root's unit
	b.bases.add(0)    // every free unit has check 0
	for len(b.pending) > 0 {
		n := b.pending[len(b.pending)-1]
		b.pending = b.pending[:len(b.pending)-1]
		if err := b.add(n); err != nil {
			return nil, err
		}
	}
	// CRF++ checks no bounds, so every byte from every node must lead to a unit.
	size := (b.highest + codes) * unitBytes
	if size+unitBytes > math.MaxUint32 {
		return nil, doc.Advise(errors.New("the attributes do not fit CRF++'s model format, which allows them 4 GiB"), doc.SettingCutoff)
	}
	return b.trie[:size], nil
}

func (k key) code(depth int) int {
	if depth == len(k.attribute) {
		return 0
	}
	return int(k.attribute[depth]) + 1
}

// add places a node and queues its children.
func (b *trieBuilder) add(n node) error {
	if len(n.keys) == 1 {
		b.addTail(n)
		return nil
	}
	b.sortByCode(n.keys, n.depth)
	b.codes = b.codes[:0]
	children := len(b.pending)
	for rest := n.keys; len(rest) > 0; {
		code, count := rest[0].code(n.depth), 1
		for count < len(rest) && rest[count].code(n.depth) == code {
			count++
		}
		if code == 0 && count > 1 {
			return fmt.Errorf("the model has the attribute %.40q twice", rest[0].attribute)
		}
		if code > 0 {
			b.pending = append(b.pending, node{rest[:count], n.depth + 1, code})
		}
		b.codes, rest = append(b.codes, code), rest[count:]
	}
	base := b.place(n.unit, b.codes...)
	for i := children; i < len(b.pending); i++ {
		b.pending[i].unit += base
	}
	if len(b.codes) > 0 && b.codes[0] == 0 {
		b.trie.setBase(base, -n.keys[0].offset-1)
	}
	return nil
}

// addTail places the rest of a key that no other shares. Most nodes are in such tails.
func (b *trieBuilder) addTail(n node) {
	k, unit := n.keys[0], n.unit
	for depth := n.depth; depth <= len(k.attribute); depth++ {
		unit = b.place(unit, k.code(depth)) + k.code(depth)
	}
	b.trie.setBase(unit, -k.offset-1)
}

// sortByCode orders keys by one byte: by insertion if they are few, else by counting.
func (b *trieBuilder) sortByCode(keys []key, depth int) {
	if len(keys) <= 24 {
		for i, k := range keys {
			for code := k.code(depth); i > 0 && keys[i-1].code(depth) > code; i-- {
				keys[i] = keys[i-1]
			}
			keys[i] = k
		}
		return
	}
	var starts [codes + 1]int
	for _, k := range keys {
		starts[k.code(depth)+1]++
	}
	if starts[keys[0].code(depth)+1] == len(keys) {
		return
	}
	for code := range codes {
		starts[code+1] += starts[code]
	}
	for _, k := range b.scratch[:copy(b.scratch, keys)] {
		code := k.code(depth)
		keys[starts[code]] = k
		starts[code]++
	}
}

// place gives the node that a unit leads to an unused base at which the units of
// all its edges are free, and takes them. It tries 64 bases at a time.
func (b *trieBuilder) place(unit int, edges ...int) int {
	base := max(0, b.highest-lookBack)
	for ; ; base += 64 {
		taken := b.bases.window(base)
		for _, code := range edges {
			taken |= b.occupied.window(base + code)
		}
		if taken != math.MaxUint64 {
			base += bits.TrailingZeros64(^taken)
			break
		}
	}
	b.highest = max(b.highest, base)
	b.reserve()
	b.bases.add(base)
	b.trie.setBase(unit, base)
	for _, code := range edges {
		b.occupied.add(base + code)
		b.trie.setCheck(base+code, base)
	}
	return base
}

// reserve makes room for wherever the next node may land.
func (b *trieBuilder) reserve() {
	const more = 1024
	for b.trie.units() < b.highest+3*codes {
		b.trie = append(b.trie, make(trie, more*unitBytes)...)
		b.occupied = append(b.occupied, make(bitset, more/64)...)
		b.bases = append(b.bases, make(bitset, more/64)...)
	}
}

type bitset []uint64

func (s bitset) add(i int) { s[uint(i)/64] |= 1 << (uint(i) % 64) }

// window returns the 64 bits from i on.
func (s bitset) window(i int) uint64 {
	word, shift := uint(i)/64, uint(i)%64
	return s[word]>>shift | s[word+1]<<1<<(63-shift)
}
