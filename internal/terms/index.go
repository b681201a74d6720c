package terms

import (
	"bytes"
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"keymill/internal/lexicon"
)

// Index is a Collector whose variants have been joined. Its postings hold terms.
type Index struct {
	*Collector
	// term has each variant's term, and counts each term's documents.
	term   []ID
	counts []int32
	// labels holds a term's label, unless that is the text of its only variant.
	labels map[ID]string
	// synonyms holds the names that the user's lexicons have for a term.
	synonyms map[ID][]string
	filler   map[ID]bool
}

// Index joins the variants into terms, and ends the collector's use. The names of a concept
// in lexicons are one term. The phrases in stop, and those that a lexicon ignores, are left out.
func (c *Collector) Index(lexicons, stop []lexicon.Lexicon) *Index {
	j := newJoiner(c)
	j.joinSpellings()
	j.joinByName(func(v variant) string { return v.concept })
	x := &Index{Collector: c, term: j.parent, counts: make([]int32, j.variantCount()), labels: map[ID]string{}, synonyms: map[ID][]string{}}
	named := x.joinByLexicons(j, lexicons)

	variants := map[ID][]ID{} // leaves out the many terms of one plain variant
	for id := range j.variantCount() {
		if x.term[id] = j.root(id); x.term[id] != id {
			variants[x.term[id]] = append(variants[x.term[id]], id)
		} else if bytes.ContainsRune(c.variants.bytes(int(id)), '\t') {
			variants[id] = nil
		}
	}
	for term, others := range variants {
		x.labels[term] = j.label(append(others, term))
	}
	maps.Copy(x.labels, named)
	x.countTerms(x.stopped(lexicons, stop))
	x.filler = x.findFiller(j.uses)
	for term := range named {
		delete(x.filler, term)
	}
	return x
}

// joinByLexicons joins the terms that are names of one concept, and returns each one's preferred name.
func (x *Index) joinByLexicons(j *joiner, lexicons []lexicon.Lexicon) map[ID]string {
	if len(lexicons) == 0 {
		return nil
	}
	finder, synonyms := lexicon.NewFinder(lexicons), map[string][]string{}
	named := j.joinByName(func(v variant) string {
		entry, found := finder.Lookup(v.phrase())
		if !found {
			return ""
		}
		concept := finder.Concept(entry)
		synonyms[concept.Name] = concept.Synonyms
		return concept.Name
	})
	for term, name := range named {
		x.synonyms[term] = append([]string{name}, synonyms[name]...)
	}
	return named
}

// stopped returns the terms that Find gives for any phrase that is to be left out.
func (x *Index) stopped(lexicons, stop []lexicon.Lexicon) map[ID]bool {
	var phrases []string
	for _, l := range slices.Concat(lexicons, stop) {
		phrases = append(phrases, l.Ignored...)
	}
	for _, l := range stop {
		phrases = append(phrases, l.Phrases()...)
	}
	stopped := map[ID]bool{}
	for _, found := range x.find(phrases) {
		for _, term := range found {
			stopped[term] = true
		}
	}
	return stopped
}

// countTerms turns the postings' variants into terms, each once in a document.
func (x *Index) countTerms(stopped map[ID]bool) {
	var terms []ID
	read, written := 0, 0
	for d := range x.Len() {
		document := x.documents.at(d)
		for terms = terms[:0]; read < document.end; read++ {
			if term := x.term[*x.postings.at(read)]; !stopped[term] {
				terms = append(terms, term)
			}
		}
		slices.Sort(terms)
		for _, term := range slices.Compact(terms) {
			*x.postings.at(written) = term
			x.counts[term]++
			written++
		}
		document.end = written
	}
}

func (x *Index) terms() iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for id, n := range x.counts {
			if n > 0 && !yield(ID(id)) {
				return
			}
		}
	}
}

// Terms returns the number of distinct terms.
func (x *Index) Terms() (n int) {
	for range x.terms() {
		n++
	}
	return n
}

// Label returns the spelling under which a term is shown.
func (x *Index) Label(id ID) string {
	if label, found := x.labels[id]; found {
		return label
	}
	return x.variants.get(int(id))
}

// Top returns the n commonest terms, or all if n is 0. Filler comes after all other terms.
func (x *Index) Top(n int) []ID {
	var top []ID
	for id := range x.terms() {
		if n == 0 || len(top) < n || x.compare(id, top[n-1]) < 0 {
			top = append(top, id)
		}
		if n > 0 && (len(top) == n || len(top)-n > max(n, 1<<12)) { // top[n-1] is always the one to beat
			top = x.ranked(top)[:n]
		}
	}
	return firstN(x.ranked(top), n)
}

// topics returns the commonest n terms that are no filler and that two documents have.
func (x *Index) topics(n int) []ID {
	return slices.DeleteFunc(x.Top(n), func(id ID) bool { return x.filler[id] || x.counts[id] < 2 })
}

// PassedOver returns the labels of the filler that is commoner than the last of the Top terms.
func (x *Index) PassedOver(top []ID) (labels []string) {
	if len(top) == 0 || x.filler[top[len(top)-1]] { // the list has reached the filler
		return nil
	}
	for _, id := range x.ranked(slices.Collect(maps.Keys(x.filler))) {
		if x.counts[id] > x.counts[top[len(top)-1]] {
			labels = append(labels, x.Label(id))
		}
	}
	return labels
}

func (x *Index) ranked(ids []ID) []ID {
	slices.SortFunc(ids, x.compare)
	return ids
}

// compare puts filler last, and otherwise the commoner term first. Ties are in alphabetical order.
func (x *Index) compare(a, b ID) int {
	switch isFiller := x.filler[a]; {
	case isFiller && !x.filler[b]:
		return 1
	case !isFiller && x.filler[b]:
		return -1
	case x.counts[a] != x.counts[b]:
		return cmp.Compare(x.counts[b], x.counts[a])
	}
	first, second := x.Label(a), x.Label(b)
	return cmp.Or(strings.Compare(strings.ToLower(first), strings.ToLower(second)), strings.Compare(first, second))
}
