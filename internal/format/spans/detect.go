package spans

import (
	"slices"
	"strconv"

	"keymill/internal/format/split"
)

// Detect reports whether a JSON record comes from an annotation tool.
func Detect(record split.Object) (id string, ok bool) {
	hasText := record.Get("text") != nil || record.Get("data").Kind() == '"'
	for _, m := range record {
		switch kind := m.Value.Kind(); {
		case m.Name == "_input_hash", m.Name == "annotation_id" && record.Get("annotator") != nil:
			return "", true
		case m.Name == "label" && kind == '{' && hasText && record.Get("label.entities").Kind() == '[':
			return "", true
		case kind != '[' || m.Name == "tokens":
		case (m.Name == "annotations" || m.Name == "completions") && isTask(record):
			return "", true
		case slices.Contains(listNames, m.Name):
			if list := split.Members(m.Value); len(list) == 0 && hasText || len(list) > 0 && isSpan(list[0]) {
				return "", true
			}
		}
	}
	return "", false
}

func isNumber(m split.Member) bool {
	_, err := strconv.ParseFloat(split.Text(m.Value), 64)
	return err == nil
}

func isSpan(element split.Member) bool {
	parts := split.Members(element.Value)
	if element.Value.Kind() == '[' {
		return len(parts) >= 3 && isNumber(parts[0]) && isNumber(parts[1])
	}
	return parts.Get("start") != nil || parts.Get("start_offset") != nil
}

// AsCopy describes a record of a tool that writes each text once for every annotator: doccano
// in a file for each member, and Label Studio in its short export. It returns nil for any other.
func AsCopy(record []byte) *split.Copy {
	object := split.Members(record)
	if object.Get("id") == nil || object.Get("_input_hash") != nil || object.Get("answer") != nil || object.Get("data").Kind() == '{' {
		return nil
	}
	c := &split.Copy{Text: object.Text("data")}
	labels, err := Labels(object)
	confirmed, _ := strconv.ParseBool(object.Text("is_confirmed"))
	switch {
	case err != nil, labels != nil && object.Get("annotation_id") != nil: // the first annotation counts, as in the full export
		c.Rank = 1
	case labels != nil && (confirmed || len(labels.Entities) > 0):
		c.Rank = 1 + len(labels.Entities)
	}
	return c
}
