package crf

// hashBase is odd, so that its powers never vanish modulo 2^64.
const hashBase = 0x9e3779b97f4a7c15

// digest is a string's polynomial hash, with hashBase to the power of its
// length. The hash of a concatenation follows from the digests of its parts, so
// a cell is read once however many rules use it, and no attribute is ever built.
//
// Only hashes are compared. An unknown attribute is mistaken for one of a
// million known ones about once in 10^13 lookups.
type digest struct{ hash, power uint64 }

// after returns the hash of a concatenation: the string that has the given hash, and then d's string.
func (d digest) after(hash uint64) uint64 { return hash*d.power + d.hash }

func hashOf(s string) uint64 {
	hash := uint64(0)
	for i := range len(s) {
		hash = (hash + uint64(s[i])) * hashBase
	}
	return hash
}

func digestOf(s string) digest {
	d := digest{hashOf(s), 1}
	for range len(s) {
		d.power *= hashBase
	}
	return d
}

// cellDigest is digestOf(CleanCell(cell)), in one pass for a clean cell.
func cellDigest(cell string) digest {
	if cell == "" {
		return digestOf(CleanCell(cell))
	}
	d := digest{0, 1}
	for i := range len(cell) {
		if cell[i] <= ' ' {
			return digestOf(CleanCell(cell))
		}
		d = digest{(d.hash + uint64(cell[i])) * hashBase, d.power * hashBase}
	}
	return d
}

// hashedRule is a Rule with the digests of its Text.
type hashedRule struct {
	text  []digest
	cells []Cell
}

func hashRule(rule Rule) hashedRule {
	h := hashedRule{cells: rule.Cells}
	for _, text := range rule.Text {
		h.text = append(h.text, digestOf(text))
	}
	return h
}

// apply fills hashes with the hash of the rule's attribute at each token from
// first on. Each of views has MaxRow boundary cells before its first token.
func (r *hashedRule) apply(hashes []uint64, views [][]digest, first int) {
	for t := range hashes {
		hashes[t] = r.text[0].hash
	}
	for i, cell := range r.cells {
		cells, text := views[cell.View.Number][MaxRow+first+cell.Row:][:len(hashes)], r.text[i+1]
		for t, d := range cells {
			hashes[t] = text.after(d.after(hashes[t]))
		}
	}
}
