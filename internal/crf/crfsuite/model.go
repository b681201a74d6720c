// Package crfsuite reads and writes the model files of CRFsuite 0.12, which are
// also those of python-crfsuite and sklearn-crfsuite.
//
// Numbers have 32 bits and are little-endian. A file is:
//
//	"lCRF", size, "FOMC", version 100, 0, number of labels, number of attributes,
//	    and the offset of each of the five parts below
//	"FEAT", size, count; each feature's kind, source and label, and a float64 weight
//	the labels, and then the attributes: see names.go
//	"LFRF", size, count, an offset for each label; there, the features that start from it
//	"AFRF": the same for each attribute
//
// The format has no checksum. We add one after the last part, where CRFsuite never looks.
package crfsuite

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"keymill/internal/crf"
)

const (
	magic        = "lCRF"
	modelType    = "FOMC"
	version      = 100
	headerSize   = 48
	partHeader   = 12
	featureSize  = 20
	checksumMark = "keymill1"
)

// The kinds of feature.
const (
	state = iota
	transition
)

var errDamaged = errors.New("the CRFsuite model is truncated or damaged")

// IsModel reports whether data starts as a CRFsuite model does.
func IsModel(data []byte) bool { return bytes.HasPrefix(data, []byte(magic)) }

func appendNumbers(dst []byte, numbers ...int) []byte {
	for _, n := range numbers {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(n))
	}
	return dst
}

func putNumbers(dst []byte, numbers ...int) { appendNumbers(dst[:0], numbers...) }

// Marshal returns the file of an item model.
func Marshal(m *crf.Model) ([]byte, error) {
	labels, attributes := len(m.Labels), make([]string, m.StateAttributes())
	// Features are in the order of their sources, so a source needs only its count.
	counts, features := [2][]int{state: make([]int, len(attributes)), transition: make([]int, labels)}, 0
	file := make([]byte, headerSize+partHeader)
	for a, name := range m.Attributes {
		for place, weight := range m.Row(a) {
			kind, source := state, a
			if a == len(attributes) {
				kind, source = transition, place/labels
			}
			file = binary.LittleEndian.AppendUint64(appendNumbers(file, kind, source, place%labels), math.Float64bits(float64(weight)))
			counts[kind][source]++
			features++
		}
		if a < len(attributes) {
			attributes[a] = name[len(crf.StatePrefix):]
		}
	}
	copy(file[headerSize:], "FEAT")
	putNumbers(file[headerSize+4:], len(file)-headerSize, features)

	labelsAt := len(file)
	file = appendNames(file, m.Labels)
	attributesAt := len(file)
	file = appendNames(file, attributes)
	file = append(file, make([]byte, -len(file)&3)...)
	labelRefsAt, firstTransition := len(file), features
	for _, n := range counts[transition] {
		firstTransition -= n
	}
	file = appendReferences(file, "LFRF", counts[transition], 2, firstTransition) // CRFsuite leaves two offsets unused
	attributeRefsAt := len(file)
	file = append(appendReferences(file, "AFRF", counts[state], 0, 0), checksumMark...)

	size := len(file) + crc32.Size
	if size > math.MaxUint32 {
		return nil, fmt.Errorf("the model would take %d MiB, and CRFsuite's format holds less than 4096", size>>20)
	}
	header := append(appendNumbers(append(file[:0], magic...), size), modelType...)
	appendNumbers(header, version, 0, labels, len(attributes), headerSize, labelsAt, attributesAt, labelRefsAt, attributeRefsAt)
	return binary.LittleEndian.AppendUint32(file, crc32.ChecksumIEEE(file)), nil
}

// appendReferences appends a part that lists each source's features, which are
// numbered from first on.
func appendReferences(file []byte, name string, counts []int, unused, first int) []byte {
	start := len(file)
	file = append(append(file, name...), make([]byte, 8+4*(len(counts)+unused))...)
	for source, count := range counts {
		putNumbers(file[start+partHeader+4*source:], len(file))
		file = appendNumbers(file, count)
		for end := first + count; first < end; first++ {
			file = appendNumbers(file, first)
		}
	}
	putNumbers(file[start+4:], len(file)-start, len(counts)+unused)
	return file
}

// Unmarshal reads a model file. The model does not refer to data.
func Unmarshal(data []byte) (*crf.Model, error) {
	r := &reader{data: data}
	if !IsModel(data) {
		return nil, errors.New("not a CRFsuite model")
	}
	if v := r.number(12); r.text(8, 4) == modelType && v != version && !r.failed {
		return nil, fmt.Errorf("the CRFsuite model has format version %d, and this program reads %d", v, version)
	}
	r.require(r.text(8, 4) == modelType && r.number(4) == len(data))
	if end := len(data) - crc32.Size; !r.failed && bytes.HasSuffix(data[:end], []byte(checksumMark)) {
		r.require(r.number(end) == int(crc32.ChecksumIEEE(data[:end])))
	}
	labels, attributes := r.names(r.number(32), r.number(20), ""), r.names(r.number(36), r.number(24), crf.StatePrefix)
	weights := r.features(r.number(28), len(labels), len(attributes))
	if r.require(r.text(r.number(40), 4) == "LFRF" && r.text(r.number(44), 4) == "AFRF"); r.failed {
		return nil, errDamaged
	}
	return crf.NewItemModel(labels, append(attributes, crf.Transitions), weights)
}

func (r *reader) features(start, labels, attributes int) (weights []crf.Weight) {
	count := r.number(start + 8)
	r.require(r.text(start, 4) == "FEAT" && r.number(start+4) == partHeader+count*featureSize)
	for at := start + partHeader; count > 0 && !r.failed; at, count = at+featureSize, count-1 {
		kind, source, label := r.number(at), r.number(at+4), r.number(at+8)
		w := crf.Weight{Attribute: source, Place: label, Value: float32(math.Float64frombits(uint64(r.number(at+12)) | uint64(r.number(at+16))<<32))}
		if kind == transition {
			w.Attribute, w.Place = attributes, source*labels+label
		}
		r.require(label < labels && (kind == state && source < attributes || kind == transition && source < labels))
		if w.Value != 0 {
			weights = append(weights, w)
		}
	}
	return weights
}

// reader reads at offsets. After its first failure it returns zeros.
type reader struct {
	data   []byte
	failed bool
}

func (r *reader) require(ok bool) bool {
	r.failed = r.failed || !ok
	return !r.failed
}

func (r *reader) number(at int) int {
	if !r.require(at+4 <= len(r.data)) {
		return 0
	}
	return int(binary.LittleEndian.Uint32(r.data[at:]))
}

func (r *reader) text(at, n int) string {
	if !r.require(at+n <= len(r.data)) {
		return ""
	}
	return string(r.data[at : at+n])
}
