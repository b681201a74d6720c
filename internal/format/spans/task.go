package spans

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"keymill/internal/doc"
	"keymill/internal/format/split"
	"keymill/internal/format/standoff"
)

// isTask recognises a record of Label Studio's full export. Before version 1.0, its
// annotations were called completions. Its "predictions" and "drafts" are not gold, and are not read.
func isTask(record split.Object) bool {
	return record.Get("data").Kind() == '{' && (record.Get("annotations") != nil || record.Get("completions") != nil)
}

// Text returns the text of a record that has it under "data", as Label Studio's
// tasks and some versions of doccano do. Among several strings there, it is the
// one named "text", or else the one in which the most spans lie, and then the
// one with the most words.
func Text(record split.Object) string {
	data := record.Get("data")
	if data.Kind() != '{' {
		return onlyString(data)
	} else if text := record.Get("data.text"); text != nil {
		return onlyString(text)
	}
	labels, _ := taskLabels(record) // Labels reports the error
	if labels == nil {
		labels = &standoff.Labels{}
	}
	const enoughSpans = 20
	best, bestScore := "", []int{0, 0}
	for _, m := range byName(split.Members(data)) {
		text := onlyString(m.Value)
		score := []int{0, len(strings.Fields(text))}
		for _, e := range labels.Entities[:min(len(labels.Entities), enoughSpans)] {
			if start, end := e.Bounds(); e.Surface != "" && strings.Contains(text, e.Surface) {
				score[0]++
				if chars := []rune(text); 0 <= start && start <= end && end <= len(chars) && string(chars[start:end]) == e.Surface {
					score[0]++
				}
			}
		}
		if slices.Compare(score, bestScore) > 0 {
			best, bestScore = text, score
		}
	}
	return best
}

func onlyString(value jsontext.Value) string {
	if value.Kind() != '"' {
		return ""
	}
	return split.Text(value)
}

// address matches what Label Studio exports in place of a text that it loads from a file.
var address = regexp.MustCompile(`^(/data/(upload|local-files)/|/tasks/\d+/|(https?|s3|gs|azure-blob)://\S+$)`)

// CheckText refuses a record of Label Studio that has only the address of its text.
func CheckText(record []byte, text string) error {
	if !address.MatchString(text) || !bytes.Contains(record, []byte(`"annotation`)) && !bytes.Contains(record, []byte(`"completions"`)) {
		return nil
	}
	return fmt.Errorf("the export holds no text, but only the address %.80q: put the file's text in its place, or import the texts into Label Studio as JSON", text)
}

// taskLabels reads one annotation of a task: the one marked as ground truth, or
// else the first that was not skipped.
func taskLabels(task split.Object) (*standoff.Labels, error) {
	annotations, errAnnotations := objects(task, "annotations")
	completions, errCompletions := objects(task, "completions")
	if err := cmp.Or(errAnnotations, errCompletions); err != nil {
		return nil, fmt.Errorf("not a task of Label Studio: %w", err)
	}
	var chosen split.Object
	for _, a := range slices.Concat(annotations, completions) {
		isBetter := chosen == nil || a.Text("ground_truth") == "true" && chosen.Text("ground_truth") != "true"
		if isBetter && a.Text("was_cancelled") != "true" {
			chosen = a
		}
	}
	if chosen == nil {
		return nil, nil
	}
	results, err := objects(chosen, "result")
	if err != nil {
		return nil, err
	}
	labels := &standoff.Labels{}
	for _, result := range results {
		switch result.Text("type") {
		case "labels":
			span := split.Members(result.Get("value"))
			found := entities(span, cmp.Or(scalar(result.Get("id")), spanID(span)))
			if found == nil {
				return nil, fmt.Errorf("the result %.80s is not a span of plain text", doc.OneLine(string(result.Get("value"))))
			}
			labels.Entities = append(labels.Entities, found...)
		case "relation":
			labels.Relations = append(labels.Relations, relations(result, typesOf(result, "label"))...)
		}
	}
	return labels, nil
}
