package keys

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/structure"
)

// parseJSON reads objects that either map IDs to keys, as SemEval-2010's file
// does, or are records with an "id" and "keywords" or "keyphrases". They may
// stand in an array.
func parseJSON(name, text string) ([]Entry, error) {
	var entries []Entry
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	line, counted := 1, 0
	for {
		start := len(text) - len(strings.TrimLeft(text[decoder.InputOffset():], " \t\n"))
		line, counted = line+strings.Count(text[counted:start], "\n"), start
		var value any
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			return entries, nil
		}
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line = 1 + strings.Count(text[:min(int(syntax.Offset), len(text))], "\n")
		}
		if _, isObject := value.(map[string]any); isObject && err == nil {
			err = refuseRepeats(text[start:decoder.InputOffset()])
		}
		var found []Entry
		if err == nil {
			found, err = valueEntries(value, name, line)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, line, err)
		}
		entries = append(entries, found...)
	}
}

// refuseRepeats checks a valid object for a name that stands twice, of which
// decoding would keep only the last.
func refuseRepeats(object string) error {
	decoder, seen := json.NewDecoder(strings.NewReader(object)), map[json.Token]bool{}
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		name, _ := decoder.Token()
		if seen[name] {
			return fmt.Errorf("%q stands twice in this object: join its lists", name)
		}
		seen[name], err = true, decoder.Decode(new(json.RawMessage))
	}
	return err
}

func valueEntries(value any, place string, line int) ([]Entry, error) {
	values, isArray := value.([]any)
	if !isArray {
		values = []any{value}
	}
	var entries []Entry
	for _, value := range values {
		object, ok := value.(map[string]any)
		if !ok {
			return nil, errors.New(`expected an object such as {"ID": ["key", "key"]}`)
		}
		found, err := objectEntries(object, place, line)
		if err != nil {
			return nil, err
		}
		entries = append(entries, found...)
	}
	return entries, nil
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

func objectEntries(object map[string]any, place string, line int) ([]Entry, error) {
	if id, list, ok := asRecord(object); ok {
		object, place = map[string]any{id: list}, fmt.Sprintf("%s:%d", place, line)
	}
	var entries []Entry
	for _, id := range slices.Sorted(maps.Keys(object)) {
		keys, ok := jsonKeys(object[id])
		if !ok {
			return nil, fmt.Errorf("the keys of %q are not a list of phrases, or of lists of variants", id)
		}
		entries = append(entries, Entry{ID: strings.TrimSpace(id), Place: place, Keys: keys})
	}
	return entries, nil
}

func jsonKeys(value any) (keys []doc.Key, ok bool) {
	if text, ok := value.(string); ok || value == nil {
		return parseList(text), true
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
