package terms

import (
	"iter"
	"slices"
	"strings"

	"keymill/internal/nlp/canonical"
)

// eachName visits each name of each wanted term: its variants, their concepts' IDs, and its synonyms in the lexicons.
func (x *Index) eachName(wanted func(ID) bool, visit func(term ID, name string)) {
	for id, term := range x.term {
		if !wanted(term) {
			continue
		}
		v := x.variant(ID(id))
		for _, name := range append([]string{v.text, v.long, v.concept}, x.synonyms[ID(id)]...) {
			if name != "" {
				visit(term, name)
			}
		}
	}
}

// Names returns, for each of the terms, the spellings by which Find knows it.
func (x *Index) Names(ids []ID) [][]string {
	places, all := placesOf(ids), make([][]string, len(ids))
	isWanted := func(term ID) bool { _, found := places[term]; return found }
	x.eachName(isWanted, func(term ID, name string) { all[places[term]] = append(all[places[term]], name) })
	for i := range all {
		slices.Sort(all[i])
		all[i] = slices.Compact(all[i])
	}
	return all
}

// Find returns the terms of each phrase, the commonest first. An abbreviation has all that it has stood for.
func (x *Index) Find(phrases ...string) [][]ID {
	found := x.find(phrases)
	for i, terms := range found {
		found[i] = slices.Compact(x.ranked(slices.DeleteFunc(terms, func(term ID) bool { return x.counts[term] == 0 })))
	}
	return found
}

// find ignores letter case, unless two terms differ only in that, as "PET" and "pet" do.
func (x *Index) find(phrases []string) [][]ID {
	asking := map[string][]int{}
	for i, phrase := range phrases {
		for _, spelling := range []string{phrase, canonical.InOwnCase(phrase)} {
			asking[canonical.Fold(spelling)] = append(asking[canonical.Fold(spelling)], i)
		}
	}
	inAnyCase, inSameCase := make([][]ID, len(phrases)), make([][]ID, len(phrases))
	x.eachName(func(ID) bool { return len(phrases) > 0 }, func(term ID, name string) {
		for _, i := range asking[canonical.Fold(name)] {
			inAnyCase[i] = append(inAnyCase[i], term)
			if canonical.HasAbbreviation(name) == canonical.HasAbbreviation(phrases[i]) {
				inSameCase[i] = append(inSameCase[i], term)
			}
		}
	})
	for i, terms := range inSameCase {
		if terms != nil {
			inAnyCase[i] = terms
		}
	}
	return inAnyCase
}

// suggestAmong is how many of the commonest terms Suggest looks at.
const suggestAmong = 10_000

// Suggest returns the one common term whose letters an abbreviation could spell, or "". It is a guess, and no match.
func (x *Index) Suggest(short string) string {
	var labels []string
	for _, id := range x.Top(suggestAmong) {
		labels = append(labels, x.Label(id))
	}
	return canonical.GuessLongForm(short, labels)
}

// HavingAll yields each document that has a term of every group, with the first such term of each.
func (x *Index) HavingAll(groups [][]ID) iter.Seq2[int, []ID] {
	return func(yield func(int, []ID) bool) {
		var terms []ID
		for d := range x.Len() {
			terms = slices.AppendSeq(terms[:0], x.termsOf(d))
			var had []ID
			for _, group := range groups {
				if i := slices.IndexFunc(group, func(id ID) bool { return slices.Contains(terms, id) }); i >= 0 {
					had = append(had, group[i])
				}
			}
			if len(had) == len(groups) && !yield(d, had) {
				return
			}
		}
	}
}

// Found is a document that has the terms that were asked for.
type Found struct {
	Document
	Term string `json:"term"`
}

// Documents lists the first n documents of HavingAll, or all if n is 0.
func (x *Index) Documents(groups [][]ID, n int) (found []Found) {
	for d, had := range x.HavingAll(groups) {
		if found = append(found, Found{x.Document(d), x.labelOfAll(had)}); len(found) == n {
			break
		}
	}
	return found
}

func (x *Index) labelOfAll(ids []ID) string {
	labels := make([]string, len(ids))
	for i, id := range ids {
		labels[i] = x.Label(id)
	}
	return strings.Join(labels, " + ")
}
