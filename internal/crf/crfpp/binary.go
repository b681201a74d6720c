// Package crfpp reads and writes CRF++'s files: its binary model, its text
// model, and the output of crf_test.
package crfpp

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"strings"

	"keymill/internal/crf"
	"keymill/internal/support/wire"
)

// version is that of CRF++'s model format. Its hundreds must match.
const version = 100

// header starts a binary model. After it come the labels and the templates, each
// a length and NUL-ended strings, then the trie and the float32 weights. All is
// little-endian.
type header struct {
	Version uint32
	Type    int32
	// CostFactor is always 1: crf_test replaces it with its -c.
	CostFactor                  float64
	Weights, Columns, TrieBytes uint32
}

// CRF++'s format has no checksum, so the models that we write end their trie with
// a seal: one more unit, which no search reaches. It holds the CRC-32 of the rest
// of the file, and then sealMark.
const sealMark = "kmil"

// ErrNotModel is returned for a file that does not even start as a model does.
var ErrNotModel = errors.New("not a CRF++ model")

var errDamaged = errors.New("the CRF++ model is truncated or damaged")

// IsModel reports whether a file starts as one of the models that Read takes.
func IsModel(head []byte) bool {
	isText := bytes.Contains(head, []byte("version:")) && bytes.Contains(head, []byte("\ncost-factor:"))
	return isText || len(head) >= 4 && binary.LittleEndian.Uint32(head)/100 == version/100 || crf.IsModel(head)
}

// Read reads a model file: CRF++'s binary or text model, or a part of one of
// keymill's bundles. Errors cite name.
func Read(name string, data []byte) (*crf.Model, error) {
	if text := bytes.TrimPrefix(data, []byte("\xef\xbb\xbf")); bytes.HasPrefix(text, []byte("version:")) {
		return readText(name, text)
	}
	read := readBinary
	if crf.IsModel(data) {
		read = crf.UnmarshalModel
	}
	m, err := read(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}

func checkVersion(v int) error {
	if v/100 != version/100 {
		return fmt.Errorf("the CRF++ model has format version %d, and this program reads %d", v, version)
	}
	return nil
}

func readBinary(file []byte) (*crf.Model, error) {
	if len(file) < 4 || binary.LittleEndian.Uint32(file) > math.MaxUint16 {
		return nil, ErrNotModel
	}
	var h header
	size, err := binary.Decode(file, binary.LittleEndian, &h)
	if err != nil {
		return nil, errDamaged
	}
	if err := checkVersion(int(h.Version)); err != nil {
		return nil, err
	}
	labels, data := cutStrings(file[size:])
	rules, data := cutStrings(data)
	if len(labels) == 0 || len(rules) == 0 || uint64(len(data)) != uint64(h.TrieBytes)+4*uint64(h.Weights) {
		return nil, errDamaged
	}
	units, err := unseal(file, len(file)-len(data), int(h.TrieBytes))
	if err != nil {
		return nil, err
	}
	keys, err := readTrie(units)
	if err != nil {
		return nil, err
	}
	weights := make([]float32, h.Weights)
	copy(wire.Bytes(weights), data[h.TrieBytes:])
	return assemble(rules, labels, int(h.Columns), keys, weights)
}

// unseal returns the trie that lies at start, after checking its seal if it has one.
func unseal(file []byte, start, size int) (trie, error) {
	units, end := file[start:][:size], start+size
	if size < unitBytes || !bytes.HasSuffix(units, []byte(sealMark)) {
		return units, nil
	}
	if checksum(file[:end-unitBytes], file[end:]) != binary.LittleEndian.Uint32(file[end-unitBytes:]) {
		return nil, errDamaged
	}
	return units[:size-unitBytes], nil
}

// cutStrings reads a length and that many bytes of NUL-ended strings. It returns
// none if they are cut short.
func cutStrings(data []byte) (list []string, rest []byte) {
	if len(data) < 4 || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-4) {
		return nil, nil
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	if data[end-1] != 0 {
		return nil, nil
	}
	return strings.Split(strings.TrimRight(string(data[4:end]), "\x00"), "\x00"), data[end:]
}

// key is an attribute and the index of its first weight.
type key struct {
	attribute string
	offset    int
}

func keysOf(m *crf.Model) []key {
	keys, offset := make([]key, len(m.Attributes)), 0
	for i, attribute := range m.Attributes {
		keys[i] = key{attribute, offset}
		offset += crf.Width(attribute, len(m.Labels))
	}
	return keys
}

// assemble puts the attributes in the order of their weights. It checks that each weight
// has exactly one attribute, which finds most damage in files that have no checksum.
func assemble(rules, labels []string, columns int, keys []key, weights []float32) (*crf.Model, error) {
	template, err := crf.NewTemplate("the model's template", rules)
	if err != nil {
		return nil, err
	}
	n := len(labels)
	byRow := make([]string, len(weights)/n)
	for _, k := range keys {
		if k.offset%n != 0 || k.offset/n >= len(byRow) {
			return nil, errDamaged
		}
		byRow[k.offset/n] = k.attribute
	}
	attributes := make([]string, 0, len(keys))
	for row := 0; row < len(byRow); row += crf.Width(byRow[row], n) / n {
		if byRow[row] == "" {
			return nil, errDamaged
		}
		attributes = append(attributes, byRow[row])
	}
	if len(attributes) != len(keys) {
		return nil, errDamaged
	}
	return crf.NewModel(template, labels, columns, attributes, weights)
}

// columnsOf returns CRF++'s xsize, which is the fewest columns that crf_test takes.
func columnsOf(m *crf.Model) int {
	if used := m.Template.Columns(); used > 0 {
		return used
	}
	return m.Columns
}

// Write writes the binary model that crf_test and libcrfpp load.
func Write(w io.Writer, m *crf.Model) error {
	trie, err := buildTrie(keysOf(m))
	if err != nil {
		return err
	}
	head, weights := encodeHead(m, len(trie)+unitBytes), wire.Bytes(m.Weights())
	seal := append(binary.LittleEndian.AppendUint32(nil, checksum(head, trie, weights)), sealMark...)
	_, err = io.Copy(w, io.MultiReader(bytes.NewReader(head), bytes.NewReader(trie), bytes.NewReader(seal), bytes.NewReader(weights)))
	return err
}

func checksum(parts ...[]byte) (sum uint32) {
	for _, part := range parts {
		sum = crc32.Update(sum, crc32.IEEETable, part)
	}
	return sum
}

// encodeHead returns all that comes before the trie.
func encodeHead(m *crf.Model, trieBytes int) []byte {
	labels := strings.Join(m.Labels, "\x00") + "\x00"
	rules := strings.ReplaceAll(m.Template.String(), "\n", "\x00")
	rules += strings.Repeat("\x00", -(len(labels)+len(rules))&3) // CRF++ maps the rest in place
	b, _ := binary.Append(nil, binary.LittleEndian, header{      // values of a fixed size cannot fail
		Version: version, CostFactor: 1,
		Weights: uint32(m.Size()), Columns: uint32(columnsOf(m)), TrieBytes: uint32(trieBytes),
	})
	for _, list := range []string{labels, rules} {
		b = append(binary.LittleEndian.AppendUint32(b, uint32(len(list))), list...)
	}
	return b
}
