package gradient

import (
	"math/bits"
	"slices"
)

// cutting says how a Vector is cut into blocks, each of which fits in a message.
type cutting struct {
	// Wide weights have 64-bit sums, and the Narrow ones after them 32-bit sums.
	Wide, Narrow int
	// BlockSize is the most weights in a block.
	BlockSize int
}

// block is a stretch of the whole vector whose sums are all of one width.
type block struct {
	Start int  `json:"start"`
	Size  int  `json:"size"`
	Wide  bool `json:"wide,omitempty"`
}

func (c cutting) blocks() (blocks []block) {
	for start := 0; start < c.Wide+c.Narrow; {
		b := block{start, min(c.BlockSize, c.Wide+c.Narrow-start), start < c.Wide}
		if b.Wide {
			b.Size = min(b.Size, c.Wide-start)
		}
		blocks, start = append(blocks, b), start+b.Size
	}
	return blocks
}

// sumBytes is the size of all the sums.
func (c cutting) sumBytes() int { return 8*c.Wide + 4*c.Narrow }

// mask has a bit for each weight of a block, which is set if a group uses the weight.
type mask []uint64

// fits reports whether m is the mask of a block of that size.
func (m mask) fits(size int) bool {
	return len(m) == (size+63)/64 && (size%64 == 0 || m[len(m)-1]>>(size%64) == 0)
}

func (m mask) count() (n int) {
	for _, word := range m {
		n += bits.OnesCount64(word)
	}
	return n
}

// pick copies the marked weights of a block to packed.
func (m mask) pick(packed, block []float32) {
	n := 0
	for i, word := range m {
		for ; word != 0; word &= word - 1 {
			packed[n] = block[64*i+bits.TrailingZeros64(word)]
			n++
		}
	}
}

// addMarked adds packed sums to the marked sums of a block.
func addMarked[T int32 | int64](block, packed []T, m mask) {
	n := 0
	for i, word := range m {
		for ; word != 0; word &= word - 1 {
			block[64*i+bits.TrailingZeros64(word)] += packed[n]
			n++
		}
	}
}

// usedBlock is a block of which a group uses some weights.
type usedBlock struct {
	block
	number int
	mask   mask
	// They are the group's packed weights from first to end.
	first, end int
}

// usedBlocks takes the rising positions of a group's weights.
func usedBlocks(blocks []block, positions []uint32) (used []usedBlock) {
	first := 0
	for number, b := range blocks {
		end, _ := slices.BinarySearch(positions, uint32(b.Start+b.Size))
		if end == first {
			continue
		}
		m := make(mask, (b.Size+63)/64)
		for _, position := range positions[first:end] {
			i := int(position) - b.Start
			m[i/64] |= 1 << (i % 64)
		}
		used, first = append(used, usedBlock{b, number, m, first, end}), end
	}
	return used
}

func (b block) sumBytes() int {
	if b.Wide {
		return 8 * b.Size
	}
	return 4 * b.Size
}
