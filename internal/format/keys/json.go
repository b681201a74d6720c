package keys

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/structure"
	"keymill/internal/format/textfile"
)

// parseJSON reads objects that either map IDs to keys, as SemEval-2010's file
// does, or are records with an "id" and "keywords" or "keyphrases". They may
// stand in an array. It does not use split.JSON, which limits the size of one object
// and gives no line within an array: one object may hold a whole corpus's keys.
func (f Form) parseJSON(name string, r io.Reader) ([]Entry, error) {
	lines := &lineIndex{r: r}
	in := bufio.NewReader(lines)
	head, _ := in.Peek(in.Size()) // an error comes back with the next read
	decoder := json.NewDecoder(in)
	var entries []Entry
	var err error
	inArray := bytes.HasPrefix(bytes.TrimSpace(head), []byte("["))
	if inArray {
		_, err = decoder.Token()
	}
	for err == nil {
		if inArray && !decoder.More() {
			if _, err = decoder.Token(); errors.Is(err, io.EOF) {
				err = io.ErrUnexpectedEOF
			} else if err == nil {
				_, err = decoder.Token() // the end, or the start of an array that was joined on
			}
			continue
		}
		var raw json.RawMessage
		if err = decoder.Decode(&raw); err != nil {
			break
		}
		line := lines.at(decoder.InputOffset() - int64(len(raw)))
		found, err := f.objectEntries(raw, name, line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, line, err)
		}
		entries = append(entries, found...)
	}
	if errors.Is(err, io.EOF) {
		return entries, nil
	}
	offset := decoder.InputOffset()
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = max(offset, syntax.Offset)
	}
	return nil, fmt.Errorf("%s:%d: %w", name, lines.at(offset), err)
}

// lineIndex notes where the lines of a stream end.
type lineIndex struct {
	r    io.Reader
	read int64
	ends []int64
}

func (x *lineIndex) Read(p []byte) (int, error) {
	n, err := x.r.Read(p)
	for line := range bytes.Lines(p[:n]) {
		if x.read += int64(len(line)); line[len(line)-1] == '\n' {
			x.ends = append(x.ends, x.read)
		}
	}
	return n, err
}

// at returns the number of the line that holds a byte.
func (x *lineIndex) at(offset int64) int {
	before, _ := slices.BinarySearch(x.ends, offset+1)
	return before + 1
}

// members decodes an object. It refuses a name that stands twice, of which
// json.Unmarshal would keep only the last.
func members(raw []byte) (map[string]any, error) {
	if err := textfile.Check(string(raw)); err != nil {
		return nil, err
	}
	if raw[0] != '{' {
		return nil, errors.New(`expected an object such as {"ID": ["key", "key"]}`)
	}
	decoder, object := json.NewDecoder(bytes.NewReader(raw)), map[string]any{}
	decoder.UseNumber()
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		token, _ := decoder.Token() // the object is valid
		name := fmt.Sprint(token)
		if _, seen := object[name]; seen {
			return nil, fmt.Errorf("%q stands twice in this object: join its lists", name)
		}
		var value any
		err = decoder.Decode(&value)
		object[name] = value
	}
	return object, err
}

// asRecord finds a record's fields, which may have the names of a table's headings.
func asRecord(object map[string]any) (id string, list any, ok bool) {
	names := slices.Sorted(maps.Keys(object))
	name := "id"
	if at := idColumn(names); object[name] == nil && at >= 0 && slices.ContainsFunc(names, isKeyHeading) {
		name = names[at]
	}
	switch object[name].(type) {
	case string, json.Number:
	default:
		return "", nil, false
	}
	for _, field := range append([]string{"keywords", "keyphrases"}, names...) {
		if list == nil && isKeyHeading(field) {
			list = object[field]
		}
	}
	return fmt.Sprint(object[name]), list, true
}

func (f Form) objectEntries(raw []byte, place string, line int) ([]Entry, error) {
	object, err := members(raw)
	if err != nil {
		return nil, err
	}
	if id, list, ok := asRecord(object); ok {
		object, place = map[string]any{id: list}, fmt.Sprintf("%s:%d", place, line)
	}
	var entries []Entry
	for _, id := range slices.Sorted(maps.Keys(object)) {
		keys, ok := f.jsonKeys(object[id])
		if !ok {
			return nil, fmt.Errorf("the keys of %q are not a list of phrases, or of lists of variants", id)
		}
		entries = append(entries, Entry{ID: strings.TrimSpace(id), Place: place, Keys: keys})
	}
	return entries, nil
}

func (f Form) jsonKeys(value any) (keys []doc.Key, ok bool) {
	if text, ok := value.(string); ok || value == nil {
		return f.parseList(text), true
	}
	list, ok := value.([]any)
	for _, key := range list {
		if phrase, ok := key.(map[string]any); ok { // as extract writes it
			key = phrase["text"]
		}
		variants, isList := key.([]any)
		if !isList {
			variants = []any{key}
		}
		texts := make([]string, len(variants))
		for i, variant := range variants {
			if texts[i], ok = variant.(string); !ok {
				return nil, false
			}
			texts[i] = structure.WithoutTags(texts[i])
		}
		keys = appendKey(keys, texts...)
	}
	return keys, ok
}
