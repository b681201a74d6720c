package crfpp

import (
	"encoding/binary"
	"strings"
)

// A trie is a double array in the layout of Darts, the library that CRF++ uses.
// It is a run of units, each an int32 base and a uint32 check. Every node has a
// base b of its own; the root's is in unit 0. Byte c leads from a node to unit
// b+c+1, which holds the next node's base. A key ends at unit b, whose base is
// -value-1. Either unit belongs to the node only if its check is b.
type trie []byte

const (
	unitBytes = 8
	// codes is how many units a node spans: the end of a key, then each byte.
	codes = 257
)

func (t trie) units() int { return len(t) / unitBytes }

func (t trie) unit(i int) (base, check int) {
	u := binary.LittleEndian.Uint64(t[i*unitBytes:])
	return int(int32(u)), int(u >> 32)
}

func (t trie) setBase(i, base int)   { binary.LittleEndian.PutUint32(t[i*unitBytes:], uint32(base)) }
func (t trie) setCheck(i, check int) { binary.LittleEndian.PutUint32(t[i*unitBytes+4:], uint32(check)) }

// readTrie lists a trie's keys.
func readTrie(t trie) ([]key, error) {
	if len(t) == 0 || len(t)%unitBytes != 0 {
		return nil, errDamaged
	}
	links, count, err := t.link()
	if err != nil {
		return nil, err
	}
	// Keys share prefixes, so they can be longer than the trie, but not endlessly.
	budget := 64*len(t) + 1<<20
	var text strings.Builder
	text.Grow(len(t) / 2)
	keys := make([]key, 0, count)

	type visit struct{ unit, depth int }
	var prefix []byte
	for pending := []visit{{}}; len(pending) > 0; {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		base, check := t.unit(v.unit)
		prefix = prefix[:v.depth]
		if v.unit > 0 && v.unit == check {
			if text.Write(prefix); text.Len() > budget {
				return nil, errDamaged
			}
			keys = append(keys, key{text.String()[text.Len()-len(prefix):], -base - 1})
			continue
		}
		if base <= 0 || base >= len(links) || links[base].visited {
			return nil, errDamaged
		}
		links[base].visited = true
		if v.unit > 0 {
			prefix = append(prefix, byte(v.unit-check-1))
		}
		for edge := links[base].first; edge > 0; edge = links[base+int(edge)-1].next {
			pending = append(pending, visit{base + int(edge) - 1, len(prefix)})
		}
	}
	if len(keys) != count {
		return nil, errDamaged
	}
	return keys, nil
}

// link chains the units of each node, which spares trying every byte at every
// node. An edge is a unit's distance from its node's base, plus 1; 0 ends the chain.
type link struct {
	first   uint16 // of the node with this base
	next    uint16 // after this unit
	visited bool
}

// link returns a link for each unit, and the number of keys.
func (t trie) link() (links []link, keys int, err error) {
	links = make([]link, t.units())
	for i := 1; i < len(links); i++ {
		base, check := t.unit(i)
		switch {
		case check == 0 && base == 0: // free
			continue
		case check == 0 || check > i || i-check >= codes || (base < 0) != (check == i):
			return nil, 0, errDamaged
		case check == i:
			keys++
		}
		links[i].next, links[check].first = links[check].first, uint16(i-check+1)
	}
	return links, keys, nil
}
