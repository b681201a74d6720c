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
)

// parseJSON reads objects that either map IDs to keys, as SemEval-2010's file
// does, or are records with an "id" and "keywords" or "keyphrases".
func parseJSON(name, text string) ([]Entry, error) {
	var entries []Entry
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	line, counted := 1, 0
	for {
		start := len(text) - len(strings.TrimLeft(text[decoder.InputOffset():], " \t\n"))
		line, counted = line+strings.Count(text[counted:start], "\n"), start
		var object map[string]any
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return entries, nil
		}
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line = 1 + strings.Count(text[:min(int(syntax.Offset), len(text))], "\n")
		} else if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = errors.New(`expected an object such as {"ID": ["key", "key"]}`)
		}
		var found []Entry
		if err == nil {
			found, err = objectEntries(object, name, line)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, line, err)
		}
		entries = append(entries, found...)
	}
}

func objectEntries(object map[string]any, place string, line int) ([]Entry, error) {
	switch id := object["id"].(type) {
	case string, json.Number:
		list := object["keywords"]
		if list == nil {
			list = object["keyphrases"]
		}
		object, place = map[string]any{fmt.Sprint(id): list}, fmt.Sprintf("%s:%d", place, line)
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
		}
		keys = appendKey(keys, texts...)
	}
	return keys, ok
}
