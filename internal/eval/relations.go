package eval

import (
	"slices"
	"strconv"

	"keymill/internal/doc"
)

// The official scorer treats these two types of relation specially.
const (
	synonym = "Synonym-of"
	hyponym = "Hyponym-of"
)

// argument is a mention as a relation sees it.
type argument struct {
	typ        string
	start, end int
}

type typedPair struct {
	typ      string
	from, to argument
}

// symmetricTypes are the relations whose direction does not count.
func symmetricTypes(gold doc.Record) map[string]bool {
	types := map[string]bool{synonym: true}
	for _, r := range gold.Relations {
		types[r.Type] = types[r.Type] || r.Symmetric
	}
	return types
}

// pairTypes gives each related pair of mentions one type, after the official
// scorer's two rewritings. A symmetric pair is ordered by its start offsets,
// compared as text. The first member of a synonym pair is replaced by the
// second wherever it is an argument of a hyponym.
func pairTypes(r doc.Record, symmetric map[string]bool) map[[2]argument]string {
	arguments := make(map[string]argument, len(r.Mentions))
	for _, m := range r.Mentions {
		arguments[m.ID] = argument{m.Type, m.Start, m.End}
	}
	pairs := make([]typedPair, len(r.Relations))
	for i, rel := range r.Relations {
		from, to := arguments[rel.From], arguments[rel.To]
		if symmetric[rel.Type] && strconv.Itoa(from.start) > strconv.Itoa(to.start) {
			from, to = to, from
		}
		pairs[i] = typedPair{rel.Type, from, to}
	}

	replaced := map[argument]argument{}
	final := func(a argument) argument {
		if b, ok := replaced[a]; ok {
			return b
		}
		return a
	}
	// Replacements apply in order, so a later one may replace the result of an earlier one.
	for _, p := range slices.Backward(pairs) {
		if p.typ == synonym {
			replaced[p.from] = final(p.to)
		}
	}

	types := make(map[[2]argument]string, len(pairs))
	for _, p := range slices.Backward(pairs) {
		if p.typ == hyponym {
			p.from, p.to = final(p.from), final(p.to)
		}
		types[[2]argument{p.from, p.to}] = p.typ
	}
	return types
}
