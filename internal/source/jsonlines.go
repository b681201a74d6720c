package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"keymill/internal/format/keys"
	"keymill/internal/format/textfile"
)

// probeRows is how many rows may show no sign of the wanted fields before the
// whole file is judged, so that a wrong name is one failure and not a million.
const probeRows = 1000

var errNoFields = errors.New("the row has no title, abstract or text")

// jsonLines lists the rows of a JSON Lines file, of a JSON array, or of indented objects.
func (l *lister) jsonLines(f file, r io.Reader) error {
	decoded, err := textfile.NewReader(r, l.Encoding)
	if err != nil {
		return err
	}
	rows := jsonReader{lines: splitJSON(decoded), names: l.Fields.names()}
	first, err := l.probe(&rows)
	if err != nil && !errors.Is(err, io.EOF) && len(first) == 0 {
		return err
	}
	switch {
	case len(first) == 0:
		return nil
	case !rows.parsedAny:
		return fmt.Errorf("not JSON Lines, which has one object on each line: line %d: %w", first[0].line, first[0].problem)
	case !rows.foundText():
		return l.textless(f)
	}
	if err := l.Fields.checkGiven(rows.has); err != nil {
		return err
	}
	for _, next := range first {
		if err := l.emitRow(f, next); err != nil {
			return err
		}
	}
	for err == nil {
		var next row
		if next, err = rows.next(); err == nil {
			err = l.emitRow(f, next)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// probe reads rows until it has met the wanted fields.
func (l *lister) probe(rows *jsonReader) (first []row, err error) {
	for len(first) < probeRows && (!rows.foundText() || l.Fields.checkGiven(rows.has) != nil) {
		next, err := rows.next()
		if err != nil {
			return first, err
		}
		first = append(first, next)
	}
	return first, nil
}

type jsonReader struct {
	lines     splitter
	names     [parts][]string
	found     [parts]bool
	parsedAny bool
	number    int
}

func (r *jsonReader) has(part int) bool { return r.found[part] }

func (r *jsonReader) foundText() bool {
	return r.found[titlePart] || r.found[abstractPart] || r.found[textPart]
}

// next returns the next row that is not blank, or the error that ended the file.
func (r *jsonReader) next() (row, error) {
	for {
		line, tooLong, err := r.lines.next()
		if err != nil {
			return row{}, err
		}
		r.number++
		parsed := row{line: r.number}
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte(textfile.BOM))) // joined files have a mark each
		switch {
		case tooLong:
			parsed.problem = errTooLarge("row", textfile.MaxRowBytes)
		case len(line) == 0:
			continue
		default:
			parsed.problem = r.parse(line, &parsed)
		}
		return parsed, nil
	}
}

func (r *jsonReader) parse(line []byte, into *row) error {
	if err := textfile.Check(string(line)); err != nil {
		return err
	}
	if line[0] != '{' {
		return errors.New("the line is not a JSON object")
	}
	var object map[string]json.RawMessage
	if err := json.Unmarshal(line, &object); err != nil {
		return fmt.Errorf("the line is not valid JSON: %w", err)
	}
	r.parsedAny = true
	var values [parts]json.RawMessage
	for part, names := range r.names {
		values[part] = member(object, names)
		r.found[part] = r.found[part] || values[part] != nil
	}
	for part, field := range []*string{&into.id, &into.Title, &into.Abstract, &into.Text} {
		list, ok := texts(values[part])
		if !ok {
			return fmt.Errorf("the field %s is neither text nor a list of texts", r.names[part][0])
		}
		*field = strings.Join(list, "\n\n")
	}
	into.id = strings.TrimSpace(into.id)
	// Identifiers and keywords of another shape are no reason to lose the document.
	into.DOI, into.PMCID = loneText(values[doiPart]), loneText(values[pmcidPart])
	keywords, _ := texts(values[keywordsPart])
	if len(keywords) > 0 && values[keywordsPart][0] == '[' {
		keywords = append(keywords, ";") // so that commas part nothing
	}
	into.Keywords = keys.Split(strings.Join(keywords, ";"))
	if values[titlePart] == nil && values[abstractPart] == nil && values[textPart] == nil {
		return errNoFields
	}
	return nil
}

// member returns the value of the first of the folded names that an object
// has. A dot in a name steps into a nested object.
func member(object map[string]json.RawMessage, names []string) json.RawMessage {
	for _, name := range names {
		if value := foldedMember(object, name); value != nil {
			return value
		}
		var nested map[string]json.RawMessage
		if outer, inner, ok := strings.Cut(name, "."); ok && json.Unmarshal(foldedMember(object, outer), &nested) == nil {
			return member(nested, []string{inner})
		}
	}
	return nil
}

func foldedMember(object map[string]json.RawMessage, name string) json.RawMessage {
	if value, ok := object[name]; ok {
		return value
	}
	var least string // of several spellings, one is chosen whatever the map's order
	var value json.RawMessage
	for key, v := range object {
		if fold(key) == name && (value == nil || key < least) {
			least, value = key, v
		}
	}
	return value
}

// texts reads null, a string, a number as it is written, or a list of strings.
func texts(value json.RawMessage) (list []string, ok bool) {
	switch {
	case value == nil || value[0] == 'n':
		return nil, true
	case value[0] == '"':
		list = []string{""}
		return list, json.Unmarshal(value, &list[0]) == nil
	case value[0] == '-' || '0' <= value[0] && value[0] <= '9':
		return []string{string(value)}, true
	case json.Unmarshal(value, &list) == nil:
		return list, true
	}
	return nil, false
}

func loneText(value json.RawMessage) string {
	if list, ok := texts(value); ok && len(list) == 1 {
		return strings.TrimSpace(list[0])
	}
	return ""
}
