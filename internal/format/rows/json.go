package rows

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"keymill/internal/format/split"
)

// probeRows is how many rows may show no sign of the wanted fields before the
// whole file is judged, so that a wrong name is one failure and not a million.
const probeRows = 1000

var errNoFields = errors.New("the row has no title, abstract or text")

// JSON splits a file of JSON records.
func JSON(r io.Reader, o split.Options, emit func(split.Record) error) error {
	j := jsonRows{Options: o, emit: emit}
	err := split.JSON(r, o.Encoding, j.add)
	if len(j.held) > 0 && len(j.held) < probeRows {
		return cmp.Or(j.release(), err)
	}
	return err
}

type jsonRows struct {
	split.Options
	emit func(split.Record) error
	// held has the first records, until they show the wanted fields.
	held               []split.Record
	found              found
	anyValid, released bool
}

func (j *jsonRows) add(raw split.Record) error {
	r := raw
	if r.Err == nil {
		r = j.parse(raw.Data)
		r.Line = raw.Line
	}
	if j.released {
		return j.emit(r)
	}
	r.Data = bytes.Clone(r.Data)
	if j.held = append(j.held, r); len(j.held) == probeRows || j.found.check(j.Fields) == nil {
		return j.release()
	}
	return nil
}

func (j *jsonRows) release() error {
	held := j.held
	j.held, j.released = nil, true
	if !j.anyValid {
		return fmt.Errorf("not JSON Lines, which has one object on each line: line %d: %w", held[0].Line, held[0].Err)
	}
	err := j.found.check(j.Fields)
	for i := 0; i < len(held) && err == nil; i++ {
		err = j.emit(held[i])
	}
	return err
}

func (j *jsonRows) parse(data []byte) split.Record {
	object, err := split.ParseObject(data)
	if err != nil {
		return split.Record{Err: err}
	}
	j.anyValid = true
	schema := usual.with(j.Fields)
	r, has := schema.record(func(name string) []string {
		values, ok := texts(object.Get(name))
		// Identifiers and keywords of another shape are no reason to lose the document.
		if !ok && slices.Contains(slices.Concat(schema[Title], schema[Abstract], schema[Text]), name) {
			err = fmt.Errorf("the field %s is neither text nor a list of texts", name)
		}
		return values
	})
	if format, id, ok := j.Dialect(object); ok {
		r.Format, r.Data, has[Text], err = format, data, true, nil
		if j.Fields.ID == "" {
			r.ID = cmp.Or(id, r.ID)
		}
	}
	for part := range has {
		j.found[part] = j.found[part] || has[part]
	}
	if r.Err = err; !has.text() {
		r.Err = errNoFields
	}
	return r
}

// texts reads null, a string, a number, or a list of them. A list ends with an
// empty text, so that the commas in a list of one keyword part nothing.
func texts(value jsontext.Value) (list []string, ok bool) {
	switch value.Kind() {
	case 0:
		return nil, true
	case '{':
		return []string{}, false
	case '[':
		for _, element := range split.Members(value) {
			more, ok := texts(element.Value)
			if !ok {
				return []string{}, false
			}
			list = append(list, more...)
		}
		return append(list, ""), true
	}
	return []string{split.Text(value)}, true
}
