package terms

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Count says how many documents have a term, in all and for each value of the
// field. A document counts for each of its values, and without one only in all.
type Count struct {
	Term      string         `json:"term"`
	Documents int            `json:"documents"`
	By        map[string]int `json:"by,omitzero"`
}

// Counts returns the counts of some terms, in their order.
func (x *Index) Counts(ids []ID) []Count {
	counts := make([]Count, len(ids))
	for i, id := range ids {
		counts[i].Term = x.Label(id)
	}
	for d, i := range x.Having(ids) {
		x.count(&counts[i], d)
	}
	return counts
}

// CountsOfAll returns the counts of the documents that have a term of every group, for each choice of terms.
func (x *Index) CountsOfAll(groups [][]ID) (counts []Count) {
	if len(groups) == 1 {
		return x.Counts(groups[0])
	}
	for d, had := range x.HavingAll(groups) {
		label := x.labelOfAll(had)
		i := slices.IndexFunc(counts, func(c Count) bool { return c.Term == label })
		if i < 0 {
			i, counts = len(counts), append(counts, Count{Term: label})
		}
		x.count(&counts[i], d)
	}
	return counts
}

func (x *Index) count(c *Count, d int) {
	if c.Documents++; x.By == "" {
		return
	}
	if c.By == nil {
		c.By = map[string]int{}
	}
	for value := range strings.FieldsFuncSeq(x.documents.at(d).field.Value(), func(r rune) bool { return r == ';' }) {
		c.By[value]++
	}
}

// Having yields each document that has one of the terms, with that term's index
// in ids. The documents come in the order of the results.
func (x *Index) Having(ids []ID) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		places := placesOf(ids)
		for d := range x.Len() {
			for id := range x.termsOf(d) {
				if i, wanted := places[id]; wanted && !yield(d, i) {
					return
				}
			}
		}
	}
}

func placesOf(ids []ID) map[ID]int {
	places := make(map[ID]int, len(ids))
	for i, id := range ids {
		places[id] = i
	}
	return places
}

// Document describes a document to someone who looks for it.
type Document struct {
	ID     string `json:"id"`
	Source string `json:"source,omitempty"`
	Title  string `json:"title,omitempty"`
	DOI    string `json:"doi,omitempty"`
	Year   int    `json:"year,omitempty"`
}

// Document returns a document by the number that Having gave.
func (x *Index) Document(d int) Document {
	detail := func(i int) string { return x.details.get(4*d + i) }
	return Document{detail(0), detail(1), detail(2), detail(3), x.documents.at(d).year}
}

// Totals returns the number of documents with each value of the field, and of those with none.
func (x *Index) Totals() (totals map[string]int, without int) {
	var all Count
	for d := range x.Len() {
		if x.count(&all, d); x.documents.at(d).field.Value() == "" {
			without++
		}
	}
	return all.By, without
}

// Fields returns the names of the kept fields that the records have.
func (x *Index) Fields() []string { return slices.Sorted(maps.Keys(x.fields)) }

// ValuesIn returns the values that occur in some counts, in the order of Values.
func ValuesIn(counts []Count) []string {
	totals := map[string]int{}
	for _, c := range counts {
		for value, n := range c.By {
			totals[value] += n
		}
	}
	values, _ := Values(totals)
	return values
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
