package crf

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"

	"keymill/internal/support/wire"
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
// Values of one kind lie together, so that the file compresses well. Marshal always writes
// step 0. Earlier versions stored pruned models in steps, and those still open.
const magic = "keymill-crf\n"

// The bounds of a pruned model's step, and of a weight's size in steps.
const (
	finestStep = 1.0 / 4096
	maxSteps   = 1 << 20
)

var modelFormat = wire.Format{Name: "CRF model", Magic: magic, Version: 1}

// IsModel reports whether data starts as Marshal's output does.
func IsModel(data []byte) bool { return bytes.HasPrefix(data, []byte(magic)) }

// Marshal returns the stored form of a model that has a template.
func (m *Model) Marshal() []byte {
	b := wire.AppendString(wire.AppendInts(modelFormat.Start(4*m.Size()), m.Columns), m.Template.String())
	b = wire.AppendString(wire.AppendInts(b, len(m.Labels)), m.Labels...)
	b = binary.LittleEndian.AppendUint32(appendAttributes(b, m.Attributes), 0) // the step
	return wire.Seal(append(b, wire.Bytes(m.Weights())...))
}

func appendAttributes(b []byte, attributes []string) []byte {
	b = wire.AppendInts(b, len(attributes))
	var lengths, rests []byte
	previous := ""
	for _, attribute := range attributes {
		shared, limit := 0, min(len(previous), len(attribute), math.MaxUint8)
		for shared < limit && previous[shared] == attribute[shared] {
			shared++
		}
		b = append(b, byte(shared))
		lengths = wire.AppendInts(lengths, len(attribute)-shared)
		rests = append(rests, attribute[shared:]...)
		previous = attribute
	}
	return append(append(b, lengths...), rests...)
}

// UnmarshalModel reads what Marshal wrote. The model does not refer to data.
func UnmarshalModel(data []byte) (*Model, error) {
	if !IsModel(data) {
		return nil, errors.New("not a keymill CRF model")
	}
	r := modelFormat.OpenSealed(data)
	columns, rules, labels := r.Int(math.MaxInt32), strings.Split(r.Text(), "\n"), make([]string, r.Count())
	for i := range labels {
		labels[i] = r.Text()
	}
	m := &Model{Columns: columns, Labels: labels, Attributes: readAttributes(r)}
	step := wire.Take[float32](r, 1)
	if r.Failed() {
		return nil, r.Close()
	}
	var err error
	if m.Template, err = NewTemplate("the model's template", rules); err != nil {
		return nil, err
	}
	if err := m.checkNames(); err != nil {
		return nil, err
	}
	if step[0] == 0 {
		m.dense = slices.Clone(wire.Take[float32](r, m.Size()))
	} else if r.Require(step[0] >= finestStep && step[0] <= maxWeight/maxSteps) {
		m.sparse = readSparse(r, m, step[0])
	}
	if err := cmp.Or(r.Close(), checkWeights(m.dense)); err != nil {
		return nil, err
	}
	return m, nil
}

// readAttributes returns parts of one string, so that loading allocates little.
func readAttributes(r *wire.Reader) []string {
	shared := wire.Array[byte](r)
	lengths := make([]int32, len(shared))
	sharedBytes, restBytes := 0, 0
	for i := range lengths {
		lengths[i] = int32(r.Count())
		sharedBytes += int(shared[i])
		restBytes += int(lengths[i])
	}
	rests := wire.Take[byte](r, restBytes)
	if len(rests) < restBytes {
		return nil
	}
	var all strings.Builder
	all.Grow(sharedBytes + restBytes)
	attributes := make([]string, len(shared))
	previous := ""
	for i, length := range lengths {
		if !r.Require(int(shared[i]) <= len(previous)) {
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

func readSparse(r *wire.Reader, m *Model, step float32) *sparseWeights {
	s := &sparseWeights{entries: make([]entry, r.Count()), starts: make([]uint32, len(m.Attributes)+1)}
	total := 0
	for i := range m.Attributes {
		total += r.Count()
		s.starts[i+1] = uint32(total)
	}
	if !r.Require(total == len(s.entries)) {
		return nil
	}
	for i, attribute := range m.Attributes {
		row, next := s.row(i), 0
		for k := range row {
			next += r.Int(math.MaxInt32) + 1
			row[k].index = uint32(next - 1)
		}
		r.Require(next <= Width(attribute, len(m.Labels)))
	}
	for k := range s.entries {
		zigzag := r.Int(2 * maxSteps)
		s.entries[k].weight = float32(zigzag>>1^-(zigzag&1)) * step
	}
	return s
}
