package crf

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"
)

// A stored model is, with numbers as varints and floats little-endian:
//
//	magic, version
//	column count, template, label count, labels
//	attribute count; for each, a byte: the length shared with the one before;
//	    for each, the length of the rest; the rests
//	float32 step
//	step 0:    every weight as a float32, in NewModel's order
//	otherwise: entry count; for each attribute, its entry count; for each entry,
//	    its gap from the index before; for each entry, its weight in steps
//	CRC-32 of all the above
//
// Like things lie together so that the file compresses well.
const (
	magic         = "keymill-crf\n"
	formatVersion = 1
)

var errDamaged = errors.New("the CRF model is truncated or damaged")

// IsModel reports whether data starts as Marshal's output does.
func IsModel(data []byte) bool { return bytes.HasPrefix(data, []byte(magic)) }

// Marshal returns the model's stored form.
func (m *Model) Marshal() []byte {
	b := appendCount([]byte(magic), formatVersion)
	b = appendCount(b, m.Columns)
	b = appendString(b, m.Template.String())
	b = appendCount(b, len(m.Labels))
	for _, label := range m.Labels {
		b = appendString(b, label)
	}
	b = appendAttributes(b, m.Attributes)
	if m.sparse != nil {
		b = appendSparse(b, m.sparse)
	} else {
		b = appendFloat(slices.Grow(b, 4*len(m.dense)+8), 0)
		for _, w := range m.dense {
			b = appendFloat(b, w)
		}
	}
	return binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
}

func appendCount(b []byte, n int) []byte     { return binary.AppendUvarint(b, uint64(n)) }
func appendString(b []byte, s string) []byte { return append(appendCount(b, len(s)), s...) }
func appendFloat(b []byte, f float32) []byte {
	return binary.LittleEndian.AppendUint32(b, math.Float32bits(f))
}

func appendAttributes(b []byte, attributes []string) []byte {
	b = appendCount(b, len(attributes))
	var lengths, rests []byte
	previous := ""
	for _, attribute := range attributes {
		shared, limit := 0, min(len(previous), len(attribute), math.MaxUint8)
		for shared < limit && previous[shared] == attribute[shared] {
			shared++
		}
		b = append(b, byte(shared))
		lengths = appendCount(lengths, len(attribute)-shared)
		rests = append(rests, attribute[shared:]...)
		previous = attribute
	}
	return append(append(b, lengths...), rests...)
}

func appendSparse(b []byte, s *sparseWeights) []byte {
	b = appendCount(appendFloat(b, s.step), len(s.entries))
	var gaps []byte
	for i := range len(s.starts) - 1 {
		b = appendCount(b, len(s.row(i)))
		next := uint32(0)
		for _, e := range s.row(i) {
			gaps = appendCount(gaps, int(e.index-next))
			next = e.index + 1
		}
	}
	b = append(b, gaps...)
	for _, e := range s.entries {
		b = binary.AppendVarint(b, s.steps(e.weight))
	}
	return b
}

// UnmarshalModel reads what Marshal wrote. The model does not refer to data.
func UnmarshalModel(data []byte) (*Model, error) {
	if !IsModel(data) {
		return nil, errors.New("not a keymill CRF model")
	}
	d := &decoder{rest: data[len(magic):]}
	if version := d.number(); version > formatVersion {
		return nil, fmt.Errorf("the CRF model has format version %d, and this program reads %d: upgrade keymill", version, formatVersion)
	}
	end := len(data) - crc32.Size
	if len(d.rest) < crc32.Size || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, errDamaged
	}
	d.rest = d.rest[:len(d.rest)-crc32.Size]
	m, err := d.model()
	if d.failed || err == nil && len(d.rest) > 0 {
		return nil, errDamaged
	}
	return m, err
}

// decoder reads a stored model. After its first failure it returns zeros.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) fail() { d.rest, d.failed = nil, true }

func (d *decoder) number() int {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 || n > math.MaxInt32 {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return int(n)
}

// count reads a number of things that each take a byte or more, which bounds
// what a damaged model can make us allocate.
func (d *decoder) count() int {
	n := d.number()
	if n > len(d.rest) {
		d.fail()
		return 0
	}
	return n
}

func (d *decoder) bytes(n int) []byte {
	if n > len(d.rest) {
		d.fail()
		return nil
	}
	b := d.rest[:n]
	d.rest = d.rest[n:]
	return b
}

func (d *decoder) floats(n int) []float32 {
	b := d.bytes(4 * n)
	floats := make([]float32, len(b)/4)
	for i := range floats {
		floats[i] = math.Float32frombits(binary.LittleEndian.Uint32(b[4*i:]))
	}
	return floats
}

func (d *decoder) model() (*Model, error) {
	m := &Model{Columns: d.number()}
	var err error
	rules := strings.Split(string(d.bytes(d.count())), "\n")
	if m.Template, err = NewTemplate("the model's template", rules); err != nil {
		return nil, err
	}
	m.Labels = make([]string, d.count())
	for i := range m.Labels {
		m.Labels[i] = string(d.bytes(d.count()))
	}
	m.Attributes = d.attributes()
	if err := m.checkNames(); err != nil {
		return nil, err
	}
	step := d.floats(1)
	switch {
	case d.failed:
	case step[0] == 0:
		m.dense = d.floats(m.Size())
		if err := checkWeights(m.dense); err != nil {
			return nil, err
		}
	case step[0] >= finestStep && step[0] <= maxWeight/maxSteps:
		m.sparse = d.sparse(m, step[0])
	default:
		d.fail()
	}
	return m, nil
}

// attributes returns parts of one string, so that loading allocates little.
func (d *decoder) attributes() []string {
	shared := d.bytes(d.count())
	lengths := make([]int32, len(shared))
	sharedBytes, restBytes := 0, 0
	for i := range lengths {
		lengths[i] = int32(d.count())
		sharedBytes += int(shared[i])
		restBytes += int(lengths[i])
	}
	rests := d.bytes(restBytes)
	if d.failed {
		return nil
	}
	var all strings.Builder
	all.Grow(sharedBytes + restBytes)
	attributes := make([]string, len(shared))
	previous := ""
	for i, length := range lengths {
		if int(shared[i]) > len(previous) {
			d.fail()
			return nil
		}
		start := all.Len()
		all.WriteString(previous[:shared[i]])
		all.Write(rests[:length])
		rests, previous = rests[length:], all.String()[start:]
		attributes[i] = previous
	}
	return attributes
}

func (d *decoder) sparse(m *Model, step float32) *sparseWeights {
	s := &sparseWeights{step: step, entries: make([]entry, d.count()), starts: make([]uint32, len(m.Attributes)+1)}
	total := 0
	for i := range m.Attributes {
		total += d.count()
		s.starts[i+1] = uint32(total)
	}
	if total != len(s.entries) {
		d.fail()
		return nil
	}
	for i, attribute := range m.Attributes {
		row, next := s.row(i), 0
		for k := range row {
			next += d.number() + 1
			row[k].index = uint32(next - 1)
		}
		if next > Width(attribute, len(m.Labels)) {
			d.fail()
		}
	}
	for k := range s.entries {
		zigzag := d.number()
		if zigzag > 2*maxSteps {
			d.fail()
		}
		s.entries[k].weight = float32(zigzag>>1^-(zigzag&1)) * step
	}
	return s
}
