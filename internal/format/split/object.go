package split

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"keymill/internal/format/textfile"
)

// Object is the members of a JSON object, in order, with their values unparsed.
type Object []Member

// MaxMembers bounds an object or array that is taken apart.
const MaxMembers = 1_000_000

// Member is a name and its value, or an array's element, which has no name.
type Member struct {
	Name  string
	Value jsontext.Value
	// heading is Name as textfile.Heading gives it.
	heading string
}

var stringOrNaN = regexp.MustCompile(`"(\\.|[^"\\])*"?|NaN`)

// ParseObject checks a JSON record. The values point into data.
func ParseObject(data []byte) (Object, error) {
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		if err := textfile.Check(string(data)); err != nil {
			return nil, err
		}
	}
	if jsontext.Value(data).Kind() != '{' {
		return nil, errors.New("the record is not a JSON object")
	}
	object, err := members(data)
	if err != nil && bytes.Contains(data, []byte("NaN")) {
		object, err = members(WithoutNaN(data))
	}
	if err != nil {
		return nil, fmt.Errorf("the record is not valid JSON: %w", err)
	}
	return object, nil
}

// WithoutNaN puts null for the NaN that Python writes for a missing value.
func WithoutNaN(data []byte) []byte {
	if !bytes.Contains(data, []byte("NaN")) {
		return data
	}
	return stringOrNaN.ReplaceAllFunc(data, func(token []byte) []byte {
		if token[0] == '"' {
			return token
		}
		return []byte("null")
	})
}

// Members returns those of an object or array that has been checked, or nil if
// it is neither or has too many.
func Members(value jsontext.Value) Object {
	if kind := value.Kind(); kind != '{' && kind != '[' {
		return nil
	}
	object, _ := members(value)
	return object
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

func members(data []byte) (Object, error) {
	d, _ := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(d)
	// A decoder reads a Buffer in place. Python writes lone surrogates, which are not UTF-8.
	d.Reset(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	open, err := d.ReadToken()
	named := open.Kind() == '{'
	var object Object
	for err == nil && d.PeekKind() != '}' && d.PeekKind() != ']' {
		if len(object) == MaxMembers {
			return nil, fmt.Errorf("it has more than the limit of %d members", MaxMembers)
		}
		var m Member
		if named {
			if m.Value, err = d.ReadValue(); err != nil {
				return nil, err
			}
			m.Name = Text(m.Value)
			m.heading = textfile.Heading(m.Name)
		}
		m.Value, err = d.ReadValue()
		end := int(d.InputOffset())
		m.Value = data[end-len(m.Value) : end]
		object = append(object, m)
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	if err == nil && len(bytes.TrimSpace(data[d.InputOffset():])) > 0 {
		err = errors.New("more follows the object")
	}
	return object, err
}

// Name gives names, in lower case, to the first elements of an array.
func (o Object) Name(names ...string) {
	for i := range min(len(o), len(names)) {
		o[i].Name, o[i].heading = names[i], names[i]
	}
}

// All returns the values that a name leads to. Names are compared as a table's
// headings are, and a dot steps into an object, or into each one in an array.
func (o Object) All(name string) (values []jsontext.Value) {
	name = textfile.Heading(name)
	if value := o.member(name); value != nil {
		return []jsontext.Value{value}
	}
	outer, inner, nested := strings.Cut(name, ".")
	if !nested {
		return nil
	}
	value := o.member(outer)
	if value.Kind() != '[' {
		return Members(value).All(inner)
	}
	for _, element := range Members(value) {
		values = append(values, Members(element.Value).All(inner)...)
	}
	return values
}

// member returns the value under a heading. If several names have that heading, one that is spelt exactly so wins.
func (o Object) member(heading string) (value jsontext.Value) {
	for i := range o {
		if m := &o[i]; m.heading == heading && (value == nil || m.Name == heading) {
			value = m.Value
		}
	}
	return value
}

// Get returns the first of All, or nil.
func (o Object) Get(name string) jsontext.Value {
	if values := o.All(name); len(values) > 0 {
		return values[0]
	}
	return nil
}

// Text returns the Text of a member's value.
func (o Object) Text(name string) string { return Text(o.Get(name)) }

// Text returns a string's text, or a number or boolean as it is written. Any other value gives "".
func Text(value jsontext.Value) string {
	switch value.Kind() {
	case '"':
		if bytes.IndexByte(value, '\\') < 0 {
			return string(value[1 : len(value)-1])
		}
		text, _ := jsontext.AppendUnquote(nil, value) // a lone surrogate becomes U+FFFD
		return string(text)
	case '0', 't', 'f':
		return string(value)
	}
	return ""
}
