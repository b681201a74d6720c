package crfpp

import (
	"encoding/binary"
	"slices"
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

// readTrie lists a trie's keys. It spells each one from its end up to the root,
// which spares trying every byte at every node.
func readTrie(t trie) ([]key, error) {
	if len(t) == 0 || len(t)%unitBytes != 0 {
		return nil, errDamaged
	}
	holders, ends, err := t.survey()
	if err != nil {
		return nil, err
	}
	// Keys share prefixes, so they can be longer than the trie, but not endlessly.
	budget := 64*len(t) + 1<<20
	text, lengths := make([]byte, 0, len(t)/2), make([]int32, len(ends))
	root, _ := t.unit(0)
	for k, end := range ends {
		start := len(text)
		for node := int(end); node != root; {
			holder := int(holders[node])
			if holder == 0 || len(text) > budget {
				return nil, errDamaged
			}
			_, node = t.unit(holder)
			text = append(text, byte(holder-node-1))
		}
		slices.Reverse(text[start:])
		lengths[k] = int32(len(text) - start)
	}
	keys, all := make([]key, len(ends)), string(text)
	for k, end := range ends {
		base, _ := t.unit(int(end))
		keys[k], all = key{all[:lengths[k]], -base - 1}, all[lengths[k]:]
	}
	return keys, nil
}

// survey returns the unit that holds each node's base, and the units where keys end.
func (t trie) survey() (holders, ends []int32, err error) {
	holders = make([]int32, t.units())
	for i := 1; i < t.units(); i++ {
		switch base, check := t.unit(i); {
		case check == 0 && base == 0: // free
		case check == i && base < 0:
			ends = append(ends, int32(i))
		case check < i && i-check < codes && base > 0 && base < t.units() && holders[base] == 0:
			holders[base] = int32(i)
		default:
			return nil, nil, errDamaged
		}
	}
	return holders, ends, nil
}
