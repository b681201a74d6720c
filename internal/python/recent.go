package python

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
)

// Most features come back again and again. So a reader remembers recent ones by their bytes
// in MessagePack, and need not take them apart, spell their names or look those up.
const (
	recentBits  = 13 // 8,192 features, in 384 KiB
	recentBytes = 32 // a longer feature is not remembered
)

type recent struct {
	// words holds the feature's bytes, and then zeros.
	words    [recentBytes / 8]uint64
	size, id uint32
	value    float64
}

// newSequenceReader returns a reader that remembers recent features, so number must always give a name the same ID.
func newSequenceReader(number func(name []byte) uint32) sequenceReader {
	return sequenceReader{number: number, recent: new([1 << recentBits]recent)}
}

// MessagePack's first bytes. A short text's also holds its length.
const shortTextMark, shortTextLength, falseMark, trueMark, floatMark = 0xa0, 0x1f, 0xc2, 0xc3, 0xcb

// valueSizes gives, by a value's first byte, how many of its bytes are remembered. Floats
// seldom come back, so they are left out but for that byte. Other values make a feature too long.
var valueSizes = func() (sizes [256]uint8) {
	for first := range sizes {
		switch {
		case first&^shortTextLength == shortTextMark:
			sizes[first] = uint8(1 + first&shortTextLength)
		case first <= math.MaxInt8 || first == falseMark || first == trueMark || first == floatMark:
			sizes[first] = 1
		default:
			sizes[first] = recentBytes
		}
	}
	return sizes
}()

// From place recentBytes-n on, firstBytes is a mask that keeps n bytes.
var firstBytes = append(bytes.Repeat([]byte{0xff}, recentBytes), make([]byte, recentBytes)...)

// recentFeature is like feature, but quicker for one that came recently.
func (r *sequenceReader) recentFeature(inDict bool, prefix int) error {
	data := r.rest
	if r.recent == nil || prefix > 0 || len(data) < 2*recentBytes || data[0]&^shortTextLength != shortTextMark {
		return r.feature(inDict, prefix)
	}
	size, isFloat := 1+int(data[0]&shortTextLength), false
	if inDict {
		size, isFloat = size+int(valueSizes[data[size]]), data[size] == floatMark
	}
	if size > recentBytes {
		return r.feature(inDict, prefix)
	}
	mask, le := firstBytes[recentBytes-size:][:recentBytes], binary.LittleEndian
	a, b := le.Uint64(data)&le.Uint64(mask), le.Uint64(data[8:])&le.Uint64(mask[8:])
	c, d := le.Uint64(data[16:])&le.Uint64(mask[16:]), le.Uint64(data[24:])&le.Uint64(mask[24:])
	const spread = 0x9E3779B97F4A7C15 // 2⁶⁴ over the golden ratio
	high, low := bits.Mul64(a^bits.RotateLeft64(c, 29)^spread, b^bits.RotateLeft64(d, 29)^spread>>1)
	f := &r.recent[(high^low)*spread>>(64-recentBits)]
	if (f.words[0]^a)|(f.words[1]^b)|(f.words[2]^c)|(f.words[3]^d) != 0 || f.size != uint32(size) {
		err := r.feature(inDict, prefix)
		if last := len(r.IDs) - 1; err == nil {
			*f = recent{[...]uint64{a, b, c, d}, uint32(size), r.IDs[last], r.Values[last]}
		}
		return err
	}
	value := f.value
	if isFloat {
		value, size = math.Float64frombits(binary.BigEndian.Uint64(data[size:])), size+8
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return r.feature(inDict, prefix) // for its error
		}
	}
	r.IDs, r.Values, r.rest = append(r.IDs, f.id), append(r.Values, value), data[size:]
	return nil
}
