package terms

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strconv"
)

// Count says how many documents have a term, in all and for each value of the
// field. A document without a value is counted only in the first.
type Count struct {
	Term      string         `json:"term"`
	Documents int            `json:"documents"`
	By        map[string]int `json:"by,omitzero"`
}

// Counts returns the counts of some terms, in their order.
func (x *Index) Counts(ids []ID) []Count {
	counts := make([]Count, len(ids))
	for i, id := range ids {
		counts[i] = Count{Term: x.terms.get(int(id)), Documents: int(*x.counts.at(int(id)))}
		if x.By != "" {
			counts[i].By = map[string]int{}
		}
	}
	if x.By == "" {
		return counts
	}
	for d, i := range x.Having(ids) {
		if value := x.documents.at(d).value; value != 0 {
			counts[i].By[x.values.get(int(value))]++
		}
	}
	return counts
}

// Having yields, in the order of the results, each document that has one of
// the terms, with that term's place among them.
func (x *Index) Having(ids []ID) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		places := make(map[ID]int, len(ids))
		for i, id := range ids {
			places[id] = i
		}
		at := 0
		for d := range x.Len() {
			for ; at < x.documents.at(d).end; at++ {
				if i, wanted := places[*x.postings.at(at)]; wanted && !yield(d, i) {
					return
				}
			}
		}
	}
}

// Document describes a document to someone who looks for it.
type Document struct {
	ID     string `json:"id"`
	Source string `json:"source"`
	Title  string `json:"title,omitempty"`
	Year   int    `json:"year,omitempty"`
}

// Document returns a document by the number that Having gave.
func (x *Index) Document(d int) Document {
	return Document{x.names.get(3 * d), x.names.get(3*d + 1), x.names.get(3*d + 2), int(x.documents.at(d).year)}
}

// Totals returns the number of documents with each value of the field, and of those with none.
func (x *Index) Totals() (totals map[string]int, without int) {
	counts := make([]int, x.values.ends.len)
	for d := range x.Len() {
		counts[x.documents.at(d).value]++
	}
	totals = map[string]int{}
	for value := 1; value < len(counts); value++ {
		totals[x.values.get(value)] = counts[value]
	}
	return totals, counts[0]
}

// Abbreviations returns, for each of the terms, the abbreviations that have stood for it.
func (x *Index) Abbreviations(ids []ID) [][]string {
	shorts := map[ID][]string{}
	for _, short := range slices.Sorted(maps.Keys(x.abbreviations)) {
		for _, id := range x.abbreviations[short] {
			shorts[id] = append(shorts[id], short)
		}
	}
	all := make([][]string, len(ids))
	for i, id := range ids {
		all[i] = shorts[id]
	}
	return all
}

// Values returns the keys of counts in the order for showing them: ascending if
// all are whole numbers, as years are, and otherwise the commonest first.
func Values(counts map[string]int) (values []string, numeric bool) {
	values = slices.Sorted(maps.Keys(counts))
	number := func(value string) int { n, _ := strconv.Atoi(value); return n }
	numeric = !slices.ContainsFunc(values, func(value string) bool { return strconv.Itoa(number(value)) != value })
	slices.SortStableFunc(values, func(a, b string) int {
		if numeric {
			return cmp.Compare(number(a), number(b))
		}
		return cmp.Compare(counts[b], counts[a])
	})
	return values, numeric
}
