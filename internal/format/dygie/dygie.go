// Package dygie reads the JSON of DyGIE++, in which SciERC comes. A document
// has "sentences" of tokens. Its "ner" and "relations" number the tokens through
// the whole document, and a span includes its last token.
package dygie

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"keymill/internal/doc"
	"keymill/internal/format/split"
	"keymill/internal/format/standoff"
)

type document struct {
	Sentences [][]string
	NER       [][]entry
	Relations [][]entry
}

// entry is some token numbers and then a type. Any scores after it are dropped.
type entry struct {
	numbers []int
	typ     string
}

func (e *entry) UnmarshalJSON(data []byte) error {
	var values []any
	if err := json.Unmarshal(data, &values); err != nil {
		return err
	}
	for _, value := range values {
		switch v := value.(type) {
		case float64:
			e.numbers = append(e.numbers, int(v))
		case string:
			e.typ = v
			return nil
		}
	}
	return nil
}

// Detect reports whether a JSON record has sentences of tokens, and gives its ID.
func Detect(record split.Object) (id string, ok bool) {
	sentences := split.Members(record.Get("sentences"))
	hasText := record.Get("text") != nil || record.Get("abstract") != nil
	return record.Text("doc_key"), len(sentences) > 0 && sentences[0].Value.Kind() == '[' && (!hasText || record.Get("ner") != nil)
}

// Parse reads one document. The labels are nil if it has no "ner".
func Parse(record []byte) (*doc.Document, *standoff.Labels, error) {
	var in document
	if err := json.Unmarshal(record, &in); err != nil {
		return nil, nil, fmt.Errorf("not a document in DyGIE's JSON: %w", err)
	}
	if in.Sentences == nil {
		return nil, nil, errors.New(`the document has no "sentences"`)
	}
	words := standoff.Join(in.Sentences)
	if in.NER == nil {
		return words.Document(), nil, nil
	}
	labels := &standoff.Labels{}
	for _, e := range slices.Concat(in.NER...) {
		if len(e.numbers) != 2 || e.numbers[0] < 0 || e.numbers[1] < e.numbers[0] || e.numbers[1] >= words.Len() {
			return nil, nil, fmt.Errorf(`the entry %v of "ner" is not a first and a last token among the document's %d`, e.numbers, words.Len())
		}
		labels.Entities = append(labels.Entities, words.Entity(spanID(e.numbers), e.typ, e.numbers[0], e.numbers[1]+1))
	}
	for _, r := range slices.Concat(in.Relations...) {
		if len(r.numbers) != 4 {
			return nil, nil, fmt.Errorf(`the entry %v of "relations" is not the first and last tokens of two spans`, r.numbers)
		}
		labels.Relations = append(labels.Relations, standoff.Relation{
			Type: r.typ, Members: []string{spanID(r.numbers[:2]), spanID(r.numbers[2:])}, Symmetric: symmetric[r.typ],
		})
	}
	return words.Document(), labels, nil
}

// symmetric holds the two relations of SciERC that have no direction (Luan et
// al., 2018). The format has no way to say so.
var symmetric = map[string]bool{"COMPARE": true, "CONJUNCTION": true}

func spanID(tokens []int) string { return fmt.Sprintf("tokens %d-%d", tokens[0], tokens[1]) }
