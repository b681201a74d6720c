package index

import "math/bits"

// pairTally counts an attribute with a label, or a label with the next. In that case
// the attribute is firstTransition plus the first label.
type pairTally struct {
	attribute uint32
	// label is the label plus one, and 0 in a free slot.
	label uint32
	// sum adds up the values, which is what CRFsuite calls a feature's frequency, and
	// count is how many of them are not 0.
	sum   float64
	count int
}

// firstTransition is above the ID of any attribute.
const firstTransition = 1 << 31

func (p *pairTally) key() uint64 { return uint64(p.attribute)<<32 | uint64(p.label) }

// pairTable is a hash table, at most half full. It is looked up for every attribute of
// every token, so a tally lies in its slot, where one read from memory finds it.
type pairTable struct {
	slots []pairTally
	used  int
}

func (t *pairTable) add(attribute, label uint32, value float64) {
	if 2*t.used >= len(t.slots) {
		t.grow()
	}
	p := t.find(attribute, label+1)
	if p.label == 0 {
		p.attribute, p.label, t.used = attribute, label+1, t.used+1
	}
	if p.sum += value; value != 0 {
		p.count++
	}
}

func (t *pairTable) find(attribute, label uint32) *pairTally {
	i, _ := bits.Mul64(splitMix(uint64(attribute)<<32|uint64(label)), uint64(len(t.slots)))
	for ; ; i = (i + 1) & uint64(len(t.slots)-1) {
		if p := &t.slots[i]; p.attribute == attribute && p.label == label || p.label == 0 {
			return p
		}
	}
}

func (t *pairTable) grow() {
	old := t.slots
	t.slots = make([]pairTally, max(64, 2*len(old)))
	for _, p := range old {
		if p.label != 0 {
			*t.find(p.attribute, p.label) = p
		}
	}
}

// sorted returns the tallies by attribute and then by label, with the labels as they were given.
func (t *pairTable) sorted() []pairTally {
	all := make([]pairTally, 0, t.used)
	for _, p := range t.slots {
		if p.label != 0 {
			p.label--
			all = append(all, p)
		}
	}
	sorted := make([]pairTally, len(all))
	for i, from := range sortedOrder(len(all), func(i int) uint64 { return all[i].key() }) {
		sorted[i] = all[from]
	}
	return sorted
}
