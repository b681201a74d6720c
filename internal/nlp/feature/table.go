package feature

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strings"
)

// Header starts an encoded table. A line of labels follows, and then rows in key order.
// A row is a little-endian key, a count, and that many pairs of label and weight bytes.
const Header = "keymill weights 1\n"

const rowHeader = 5

// Scores holds a sum of weights for each label. Any byte indexes it.
type Scores [256]int32

// Table maps a feature to its weight for each label. It never changes.
type Table struct {
	Labels []string
	rows   []byte
	// slots is an open-addressed hash table, indexed by a key's top bits.
	slots []slot
	shift uint
}

type slot struct {
	key Key
	// pairs is where the row's pairs start in rows; 0 marks a free slot.
	pairs uint32
}

// Decode reads an encoded table, and keeps data.
func Decode(data []byte) (*Table, error) {
	data, ok := bytes.CutPrefix(data, []byte(Header))
	if !ok {
		return nil, fmt.Errorf("not in the format %q", strings.TrimSpace(Header))
	}
	labels, rows, ok := bytes.Cut(data, []byte("\n"))
	t := &Table{Labels: strings.Fields(string(labels)), rows: rows}
	if !ok || len(t.Labels) == 0 || len(t.Labels) >= len(Scores{}) {
		return nil, errors.New("the list of labels is damaged")
	}
	count := 0
	for i := 0; i != len(rows); i += rowHeader + 2*int(rows[i+4]) {
		if i+rowHeader > len(rows) {
			return nil, errors.New("the weights are cut short")
		}
		count++
	}
	size := bits.Len(uint(count + count/2))
	t.slots, t.shift = make([]slot, 1<<size), uint(32-size)
	for i := 0; i < len(rows); i += rowHeader + 2*int(rows[i+4]) {
		key := Key(binary.LittleEndian.Uint32(rows[i:]))
		*t.find(key) = slot{key, uint32(i + rowHeader)}
	}
	return t, nil
}

// find returns the slot that holds key, or the free one where it would go.
func (t *Table) find(key Key) *slot {
	for i := int(key >> t.shift); ; i = (i + 1) & (len(t.slots) - 1) {
		if s := &t.slots[i]; s.key == key || s.pairs == 0 {
			return s
		}
	}
}

// Add adds the weights of the given features to scores.
func (t *Table) Add(scores *Scores, keys []Key) {
	for _, key := range keys {
		if start := int(t.find(key).pairs); start != 0 {
			pairs := t.rows[start : start+2*int(t.rows[start-1])]
			for i := 1; i < len(pairs); i += 2 {
				scores[pairs[i-1]] += int32(int8(pairs[i]))
			}
		}
	}
}

// Score sets scores to the weights of the given features.
func (t *Table) Score(scores *Scores, keys []Key) {
	clear(scores[:len(t.Labels)])
	t.Add(scores, keys)
}
