// Package spans reads the labels that annotation tools export as JSON beside a
// text: those of doccano, Prodigy and Label Studio.
package spans

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"keymill/internal/doc"
	"keymill/internal/format/split"
	"keymill/internal/format/standoff"
)

// listNames are the members that hold spans even when they are empty. Label
// Studio's short export may use any other name too.
var listNames = []string{"spans", "entities", "label", "labels", "annotations"}

// Labels returns the labels of one record, or nil if it has none: nobody
// labelled it, or its annotator rejected or skipped it.
func Labels(record split.Object) (*standoff.Labels, error) {
	if isTask(record) {
		return taskLabels(record)
	}
	// Prodigy's binary interface asks about one span, and says nothing of the rest of the text.
	isBinary := record.Text("_view_id") == "ner"
	// Label Studio's short export also has the tasks that nobody has done.
	isUndone := record.Get("annotation_id") != nil && record.Text("annotation_id") == "" || record.Text("was_cancelled") == "true"
	if isRejected(record) || isBinary || isUndone {
		return nil, nil
	}
	labels := &standoff.Labels{}
	// Prodigy and Label Studio write no list for a text that has no spans.
	labelled := record.Text("answer") == "accept" || record.Get("annotation_id") != nil && record.Get("annotator") != nil
	for _, m := range byName(record) {
		if m.Name == "label" && m.Value.Kind() == '{' { // doccano's projects for intents and slots
			m.Value = record.Get("label.entities")
		}
		found, isList, err := readList(m)
		if err != nil {
			return nil, err
		}
		labels.Entities, labelled = append(labels.Entities, found...), labelled || isList
	}
	if !labelled {
		return nil, nil
	}
	list, err := objects(record, "relations")
	if err != nil {
		return nil, err
	}
	for _, relation := range list {
		types := typesOf(relation, "type")
		if types == nil {
			return nil, errors.New(`a label in "relations" is not a text or a number`)
		}
		labels.Relations = append(labels.Relations, relations(relation, types)...)
	}
	return labels, nil
}

// objects returns the elements of a member that must be a list of objects, null or absent.
// Anything else, such as a list that was saved as a text, may hold labels that would be lost.
func objects(parent split.Object, name string) (list []split.Object, err error) {
	value := parent.Get(name)
	elements := split.Members(value)
	isList := value == nil || value.Kind() == 'n' || value.Kind() == '[' && (elements != nil || len(value) <= split.MaxMembers)
	if !isList || slices.ContainsFunc(elements, func(m split.Member) bool { return m.Value.Kind() != '{' }) {
		return nil, fmt.Errorf("%q is not a list of objects", name)
	}
	for _, element := range elements {
		list = append(list, split.Members(element.Value))
	}
	return list, nil
}

// isRejected reports whether Prodigy's annotator has turned down a record or, in merged records, a span.
func isRejected(o split.Object) bool {
	return o.Text("answer") == "reject" || o.Text("answer") == "ignore"
}

func byName(o split.Object) split.Object {
	return slices.SortedStableFunc(slices.Values(o), func(a, b split.Member) int { return cmp.Compare(a.Name, b.Name) })
}

// readList reads a member that is a list of spans. Others are not, such as
// Prodigy's tokens or the classes of a whole text.
func readList(m split.Member) (list []standoff.Entity, isList bool, err error) {
	if m.Name == "tokens" || m.Value.Kind() != '[' {
		return nil, false, nil
	}
	usual, elements := slices.Contains(listNames, m.Name), split.Members(m.Value)
	if usual && elements == nil && len(m.Value) > split.MaxMembers {
		return nil, false, fmt.Errorf("%q has more than the limit of %d members", m.Name, split.MaxMembers)
	}
	for i, element := range elements {
		span := split.Members(element.Value)
		if element.Value.Kind() == '[' { // as doccano and spaCy write it
			span.Name("start", "end", "label")
		}
		found := entities(span, spanID(span))
		switch isSpan := found != nil && (usual || span.Get("labels").Kind() == '['); {
		case isSpan && !isRejected(span):
			list = append(list, found...)
		case isSpan:
		case i > 0 || usual && (element.Value.Kind() == '[' || bytes.Contains(element.Value, []byte(`"start`))):
			return nil, false, fmt.Errorf("%.80s in %.40q is not a span with a start, an end and a label", doc.OneLine(string(element.Value)), m.Name)
		default:
			return nil, false, nil
		}
	}
	return list, usual || elements != nil, nil
}

// bounds returns a span's offsets. They are whole numbers, which pandas may write as 5.0 and a spreadsheet as "5".
func bounds(span split.Object) (offsets [2]int, ok bool) {
	for i, name := range []string{"start", "end"} {
		n, err := strconv.ParseFloat(cmp.Or(span.Text(name), span.Text(name+"_offset")), 64)
		if offsets[i] = int(int32(n)); err != nil || float64(offsets[i]) != n {
			return offsets, false
		}
	}
	return offsets, true
}

// spanID is the span's own, or else its offsets, by which Prodigy's relations name it.
func spanID(span split.Object) string {
	if offsets, ok := bounds(span); ok && span.Text("id") == "" {
		return fmt.Sprintf("%d-%d", offsets[0], offsets[1])
	}
	return scalar(span.Get("id"))
}

var escapedBreaks = strings.NewReplacer(`\n`, "\n", `\r`, "\r")

// entities returns one for each of a span's labels, or nil if it is no span.
func entities(span split.Object, id string) (found []standoff.Entity) {
	offsets, ok := bounds(span)
	if !ok {
		return nil
	}
	surface := span.Text("text")
	if span.Get("labels") != nil && utf8.RuneCountInString(surface) > offsets[1]-offsets[0] {
		surface = escapedBreaks.Replace(surface) // Label Studio writes a line break as a backslash and an "n"
	}
	for _, typ := range typesOf(span, "type") {
		found = append(found, standoff.Entity{ID: id, Type: typ, Fragments: [][2]int{offsets}, Surface: surface})
	}
	return found
}

// relations returns one for each of the types.
func relations(relation split.Object, types []string) (found []standoff.Relation) {
	members := []string{
		cmp.Or(scalar(relation.Get("from_id")), spanID(split.Members(relation.Get("head_span")))),
		cmp.Or(scalar(relation.Get("to_id")), spanID(split.Members(relation.Get("child_span")))),
	}
	if relation.Text("direction") == "left" {
		slices.Reverse(members)
	}
	for _, typ := range types {
		found = append(found, standoff.Relation{Type: typ, Members: members, Symmetric: relation.Text("direction") == "bi"})
	}
	return found
}

// typesOf returns the "labels" of a span or a relation, or else its one "label", for which
// other may be another name. It returns nil if they are not texts or numbers.
func typesOf(o split.Object, other string) (types []string) {
	for _, label := range split.Members(o.Get("labels")) {
		types = append(types, scalar(label.Value))
	}
	if types == nil && o.Text("labels") == "" && split.Members(o.Get("label")) == nil {
		return []string{cmp.Or(scalar(o.Get("label")), scalar(o.Get(other)))}
	}
	return types
}

// scalar returns a string, or a number without the ".0" that pandas adds.
func scalar(value jsontext.Value) string {
	if value.Kind() == '0' {
		return strings.TrimSuffix(string(value), ".0")
	}
	return split.Text(value)
}
