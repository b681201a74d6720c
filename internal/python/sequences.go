package python

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/tinylib/msgp/msgp"

	"keymill/crf"
)

const (
	// vectorExtension is the MessagePack extension that holds a dense vector, as little-endian float32.
	vectorExtension = 1
	// maxNesting is the deepest that dicts of features may lie inside one another.
	maxNesting = 32
)

// sequenceReader turns sequences of Python's features, in MessagePack, into
// numbered attributes. It names them as python-crfsuite does:
//
//	["a", "b"]          a and b, with the value 1
//	{"a": 2.5}          a, with that value; True is 1 and False is 0
//	{"a": "b"}          a:b
//	{"a": ["b", "c"]}   a:b and a:c
//	{"a": {"b": ...}}   as above, with a: before each name
type sequenceReader struct {
	// number gives an attribute's ID, and must not keep the name.
	number func(name []byte) uint32
	crf.Numbered

	rest []byte
	// name is the name so far of the feature that is being read, and depth counts the dicts around it.
	name  []byte
	depth int
	// recent may be nil.
	recent *[1 << recentBits]recent
}

// sequence reads a list of tokens from the start of data, and returns what follows it.
func (r *sequenceReader) sequence(data []byte) ([]byte, error) {
	r.Ends, r.IDs, r.Values, r.Vectors = r.Ends[:0], r.IDs[:0], r.Values[:0], r.Vectors[:0]
	tokens, rest, err := msgp.ReadArrayHeaderBytes(data)
	if err != nil {
		return nil, fmt.Errorf("it must be a list of tokens, not %s", typeName(data))
	}
	r.rest = rest
	width := 0
	for t := range int(tokens) {
		r.name, r.depth = r.name[:0], 0
		err := r.token()
		if t == 0 {
			width = len(r.Vectors)
		}
		if err == nil && len(r.Vectors) != (t+1)*width {
			err = fmt.Errorf("it has a vector of %d numbers, and the first token has one of %d", len(r.Vectors)-t*width, width)
		}
		if err != nil {
			return nil, fmt.Errorf("token %d: %w", t, err)
		}
		r.Ends = append(r.Ends, uint32(len(r.IDs)))
	}
	return r.rest, nil
}

// labelled reads a pair of a sequence and its labels.
func (r *sequenceReader) labelled(data []byte, intern func([]byte) string) (rest []byte, err error) {
	if _, data, err = msgp.ReadArrayHeaderBytes(data); err != nil {
		return nil, err
	}
	if data, err = r.sequence(data); err != nil {
		return nil, err
	}
	var labels uint32
	if labels, r.rest, err = msgp.ReadArrayHeaderBytes(data); err != nil {
		return nil, err
	}
	if int(labels) != len(r.Ends) {
		return nil, fmt.Errorf("it has %d tokens and %d labels", len(r.Ends), labels)
	}
	r.Labels = r.Labels[:0]
	for t := range labels {
		if msgp.IsNil(r.rest) { // None, for a label that is not known
			r.Labels, r.rest = append(r.Labels, crf.AnyLabel), r.rest[msgp.NilSize:]
			continue
		}
		label, err := r.text()
		if err != nil {
			return nil, fmt.Errorf("token %d: its label %w", t, err)
		}
		r.Labels = append(r.Labels, intern(label))
	}
	return r.rest, nil
}

func (r *sequenceReader) token() error {
	switch msgp.NextType(r.rest) {
	case msgp.MapType:
		return r.dict()
	case msgp.ArrayType:
		return r.list()
	case msgp.ExtensionType:
		return r.vector()
	case msgp.StrType: // a list of its characters, as Python would iterate it
		word, err := r.text()
		for len(word) > 0 {
			_, size := utf8.DecodeRune(word)
			r.add(word[:size], 1)
			word = word[size:]
		}
		return err
	}
	return fmt.Errorf("it must be a dict or a list of features, not %s", typeName(r.rest))
}

func (r *sequenceReader) dict() (err error) {
	if r.depth++; r.depth > maxNesting {
		return fmt.Errorf("its dicts lie deeper than the limit of %d", maxNesting)
	}
	var entries uint32
	entries, r.rest, err = msgp.ReadMapHeaderBytes(r.rest)
	for prefix := len(r.name); entries > 0 && err == nil; entries-- {
		err = r.recentFeature(true, prefix)
	}
	r.depth--
	return err
}

func (r *sequenceReader) list() (err error) {
	var items uint32
	items, r.rest, err = msgp.ReadArrayHeaderBytes(r.rest)
	for prefix := len(r.name); items > 0 && err == nil; items-- {
		err = r.recentFeature(false, prefix)
	}
	return err
}

// feature reads an entry of a dict or an item of a list. Its name follows the first prefix bytes of r.name.
func (r *sequenceReader) feature(inDict bool, prefix int) error {
	key, err := r.text()
	switch r.name = append(r.name[:prefix], key...); {
	case err != nil && inDict:
		return fmt.Errorf("a feature's name %w", err)
	case err != nil:
		return fmt.Errorf("an item of a list %w; numbers go in a dict or a NumPy array", err)
	case !inDict:
		r.add(r.name, 1)
	default:
		if err := r.value(); err != nil {
			return fmt.Errorf("feature %.80q: %w", key, err)
		}
	}
	return nil
}

// value reads the value of the feature r.name.
func (r *sequenceReader) value() (err error) {
	var number float64
	switch msgp.NextType(r.rest) {
	case msgp.StrType, msgp.BinType:
		text, err := r.text()
		r.name = append(append(r.name, ':'), text...)
		r.add(r.name, 1)
		return err
	case msgp.MapType:
		r.name = append(r.name, ':')
		return r.dict()
	case msgp.ArrayType:
		r.name = append(r.name, ':')
		return r.list()
	case msgp.ExtensionType:
		return r.vector()
	case msgp.BoolType:
		var set bool
		if set, r.rest, err = msgp.ReadBoolBytes(r.rest); set {
			number = 1
		}
	case msgp.Float64Type, msgp.Float32Type:
		number, r.rest, err = msgp.ReadFloat64Bytes(r.rest)
	case msgp.IntType, msgp.UintType:
		var whole int64
		whole, r.rest, err = msgp.ReadInt64Bytes(r.rest)
		number = float64(whole)
	default:
		return fmt.Errorf("its value must be a text, a number, a list or a dict, not %s", typeName(r.rest))
	}
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return fmt.Errorf("its value is %v", number)
	}
	r.add(r.name, number)
	return err
}

func (r *sequenceReader) vector() (err error) {
	raw := msgp.RawExtension{Type: vectorExtension}
	if r.rest, err = msgp.ReadExtensionBytes(r.rest, &raw); err != nil {
		return errors.New("it is of a type that is no feature")
	}
	for data := raw.Data; len(data) >= 4; data = data[4:] {
		r.Vectors = append(r.Vectors, math.Float32frombits(binary.LittleEndian.Uint32(data)))
	}
	return nil
}

// text reads a str or bytes.
func (r *sequenceReader) text() (text []byte, err error) {
	var rest []byte
	if msgp.NextType(r.rest) == msgp.BinType {
		text, rest, err = msgp.ReadBytesZC(r.rest)
	} else {
		text, rest, err = msgp.ReadStringZC(r.rest)
	}
	if err != nil {
		return nil, fmt.Errorf("must be a text, not %s", typeName(r.rest))
	}
	r.rest = rest
	return text, nil
}

func (r *sequenceReader) add(name []byte, value float64) {
	r.IDs, r.Values = append(r.IDs, r.number(name)), append(r.Values, value)
}

// beforeNUL cuts a name where CRFsuite does, which keeps names as C strings.
func beforeNUL(name []byte) []byte {
	if end := bytes.IndexByte(name, 0); end >= 0 {
		return name[:end]
	}
	return name
}

// items sends each token's attributes, as pairs of a name in base64 and a value.
func (s *session) items(_ context.Context, _ struct{}, sequence []byte) error {
	var names [][]byte
	r := sequenceReader{number: func(name []byte) uint32 {
		names = append(names, append([]byte{}, name...))
		return 0
	}}
	if _, err := r.sequence(sequence); err != nil {
		return badInput{err}
	}
	tokens, i := make([][][2]any, len(r.Ends)), 0
	for token, end := range r.Ends {
		for tokens[token] = [][2]any{}; i < int(end); i++ {
			tokens[token] = append(tokens[token], [2]any{names[i], r.Values[i]})
		}
	}
	return s.sendJSON(tokens)
}

// typeName says in Python's words what data starts with.
func typeName(data []byte) string {
	switch msgp.NextType(data) {
	case msgp.NilType:
		return "None"
	case msgp.MapType:
		return "a dict"
	case msgp.ArrayType:
		return "a list"
	case msgp.StrType, msgp.BinType:
		return "a text"
	case msgp.ExtensionType:
		return "an array of numbers"
	case msgp.BoolType, msgp.IntType, msgp.UintType, msgp.Float32Type, msgp.Float64Type:
		return "a number"
	}
	return "a value of this type"
}
