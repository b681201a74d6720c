package keys

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"keymill/internal/doc"
	"keymill/internal/format/split"
	"keymill/internal/format/structure"
	"keymill/internal/format/textfile"
)

// parseJSON reads objects that either map IDs to keys, as SemEval-2010's file
// does, or are records with an "id" and "keywords" or "keyphrases". They may
// stand in an array. It does not use split.JSON, which limits the size of one object
// and gives no line within an array: one object may hold a whole corpus's keys.
func (f Form) parseJSON(name string, r io.Reader) (entries []Entry, err error) {
	var uncounted bytes.Buffer
	line, counted := 1, int64(0)
	placeOf := func(offset int64) string {
		passed := uncounted.Next(int(max(offset-counted, 0)))
		line, counted = line+bytes.Count(passed, []byte("\n")), counted+int64(len(passed))
		return fmt.Sprintf("%s:%d", name, line)
	}
	decoder := jsontext.NewDecoder(io.TeeReader(r, &uncounted), jsontext.AllowInvalidUTF8(true))
	for err == nil {
		var raw jsontext.Value
		if kind := decoder.PeekKind(); kind == '[' && decoder.StackDepth() == 0 || kind == ']' {
			_, err = decoder.ReadToken()
		} else if raw, err = decoder.ReadValue(); err == nil {
			place := placeOf(decoder.InputOffset() - int64(len(raw)))
			found, err := f.objectEntries(raw, name, place)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", place, err)
			}
			entries = append(entries, found...)
		}
	}
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return nil, fmt.Errorf("%s: %q stands twice in this object: join its lists", placeOf(syntax.ByteOffset), syntax.JSONPointer.LastToken())
	case isSyntax:
		return nil, fmt.Errorf("%s: %w", placeOf(syntax.ByteOffset), syntax.Err)
	case !errors.Is(err, io.EOF):
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return entries, nil
}

// asRecord finds a record's fields, which may have the names of a table's headings.
func asRecord(object map[string]jsontext.Value) (id string, list jsontext.Value, ok bool) {
	names := slices.Sorted(maps.Keys(object))
	name := "id"
	if at := idColumn(names); isNull(object[name]) && at >= 0 && slices.ContainsFunc(names, isKeyHeading) {
		name = names[at]
	}
	if kind := object[name].Kind(); kind != '"' && kind != '0' {
		return "", nil, false
	}
	for _, field := range append([]string{"keywords", "keyphrases"}, names...) {
		if isNull(list) && isKeyHeading(field) {
			list = object[field]
		}
	}
	return split.Text(object[name]), list, true
}

func isNull(value jsontext.Value) bool { return value == nil || value.Kind() == 'n' }

// objectEntries gives a record's entry its place, and those of a map only the file's name.
func (f Form) objectEntries(raw jsontext.Value, name, place string) (entries []Entry, err error) {
	if err := textfile.Check(string(raw)); err != nil {
		return nil, err
	}
	var object map[string]jsontext.Value
	if raw.Kind() != '{' || json.Unmarshal(raw, &object, jsontext.AllowInvalidUTF8(true)) != nil {
		return nil, errors.New(`expected an object such as {"ID": ["key", "key"]}`)
	}
	if id, list, ok := asRecord(object); ok {
		object, name = map[string]jsontext.Value{id: list}, place
	}
	for _, id := range slices.Sorted(maps.Keys(object)) {
		keys, ok := f.jsonKeys(object[id])
		if !ok {
			return nil, fmt.Errorf("the keys of %q are not a list of phrases, or of lists of variants", id)
		}
		entries = append(entries, Entry{ID: strings.TrimSpace(id), Place: name, Keys: keys})
	}
	return entries, nil
}

func (f Form) jsonKeys(value jsontext.Value) (keys []doc.Key, ok bool) {
	if value.Kind() != '[' {
		return f.parseList(split.Text(value)), value.Kind() == '"' || isNull(value)
	}
	for _, key := range split.Members(value) {
		if key.Value.Kind() == '{' { // as extract writes it
			key.Value = split.Members(key.Value).Get("text")
		}
		variants := split.Object{key}
		if key.Value.Kind() == '[' {
			variants = split.Members(key.Value)
		}
		texts := make([]string, len(variants))
		for i, variant := range variants {
			if variant.Value.Kind() != '"' {
				return nil, false
			}
			texts[i] = structure.WithoutTags(split.Text(variant.Value))
		}
		keys = appendKey(keys, texts...)
	}
	return keys, true
}
