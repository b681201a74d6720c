package scienceie

import (
	"cmp"
	"math"
	"slices"

	"keymill/internal/crf"
	"keymill/internal/doc"
	"keymill/internal/recipe/mention"
)

const unrelated = "O"

// pairLabel is a class of the pair classifier: a relation, and which way it runs.
type pairLabel struct {
	typ mention.RelationType
	// backward is set when the later mention is the first argument.
	backward bool
}

func (l pairLabel) String() string {
	switch {
	case l.typ.Symmetric:
		return crf.CleanCell(l.typ.Name + "(a=b)")
	case l.backward:
		return crf.CleanCell(l.typ.Name + "(b,a)")
	}
	return crf.CleanCell(l.typ.Name + "(a,b)")
}

// allows reports whether the corpus has the relation between mentions of these
// types, which are given in the order of the text.
func (l pairLabel) allows(a, b string) bool {
	if l.backward {
		a, b = b, a
	}
	return l.typ.Joins(a, b)
}

func pairLabels(s *mention.Scheme) []pairLabel {
	var labels []pairLabel
	for _, typ := range s.Relations {
		labels = append(labels, pairLabel{typ, false})
		if !typ.Symmetric {
			labels = append(labels, pairLabel{typ, true})
		}
	}
	return labels
}

// appendPairs appends the pair classifier's training rows for a document: every
// pair of gold mentions whose types some relation could join.
func (r *reader) appendPairs(file []byte, d *doc.Document, scheme *mention.Scheme) []byte {
	gold := mention.Gold(d)
	related := map[[2]int]string{}
	for _, g := range d.Relations {
		if i := scheme.Relation(g.Type); i >= 0 {
			related[[2]int{g.From, g.To}] = pairLabel{scheme.Relations[i], false}.String()
			if back := [2]int{g.To, g.From}; related[back] == "" {
				related[back] = pairLabel{scheme.Relations[i], true}.String()
			}
		}
	}
	labels, bySentence := pairLabels(scheme), mention.BySentence(d, gold)
	for p := range r.passages(d) {
		for _, s := range p.sentences {
			for _, i := range bySentence[s.index] {
				for _, j := range bySentence[s.index] {
					a, b := gold[i], gold[j]
					if pairable(a.Range, b.Range) && slices.ContainsFunc(labels, func(l pairLabel) bool { return l.allows(a.Type, b.Type) }) {
						cells := describePair(&s, a.Range, b.Range, a.Type, b.Type)
						file = crf.AppendRows(file, oneRow(append(cells[:], cmp.Or(related[[2]int{i, j}], unrelated))))
					}
				}
			}
		}
	}
	return file
}

// oneRow returns cells as the columns of a sequence.
func oneRow(cells []string) [][]string {
	columns := make([][]string, len(cells))
	for i := range cells {
		columns[i] = cells[i : i+1]
	}
	return columns
}

// relater finds relations. It serves one goroutine.
type relater struct {
	*crf.Tagger
	types  []string
	labels []pairLabel
	ids    []int // the model's index of each of labels
	// signatures are the pairs of types, in the text's order, that some relation joins.
	signatures [][2]int
}

// link is a likely relation between an earlier mention and a later one.
type link struct {
	a, b  int
	label pairLabel
	score float64
}

// relate returns the relations among the mentions of one sentence, by their
// index in found. Since a relation joins only certain types, a likely one
// settles the types of its mentions: an abbreviation takes its long form's.
func (r *relater) relate(s *sentence, found []typedSpan, threshold float64) []mention.Relation {
	var links []link
	for i := range found {
		for j := i + 1; j < len(found); j++ {
			if !pairable(found[i].Range, found[j].Range) {
				continue
			}
			if l := r.bestLink(s, &found[i], &found[j]); l.score >= threshold {
				l.a, l.b = i, j
				links = append(links, l)
			}
		}
	}
	slices.SortStableFunc(links, func(x, y link) int { return cmp.Compare(y.score, x.score) })

	var relations []mention.Relation
	settled := make([]bool, len(found))
	for _, l := range links {
		a, b := &found[l.a], &found[l.b]
		if settled[l.a] {
			a.settle(a.class)
		}
		if settled[l.b] {
			b.settle(b.class)
		}
		signature, fit := r.bestSignature(a, b, l.label.allows)
		if fit == 0 {
			continue
		}
		a.class, b.class, settled[l.a], settled[l.b] = signature[0], signature[1], true, true
		if l.label.backward {
			l.a, l.b = l.b, l.a
		}
		relations = append(relations, mention.Relation{Type: l.label.typ, From: l.a, To: l.b, Score: l.score})
	}
	slices.SortFunc(relations, func(x, y mention.Relation) int { return cmp.Or(x.From-y.From, x.To-y.To) })
	return relations
}

func (r *relater) bestLink(s *sentence, a, b *typedSpan) link {
	signature, fit := r.bestSignature(a, b, func(string, string) bool { return true })
	if fit == 0 {
		return link{}
	}
	typeA, typeB := r.types[signature[0]], r.types[signature[1]]
	cells := describePair(s, a.Range, b.Range, typeA, typeB)
	r.Set(oneRow(cells[:]))
	var best link
	for i, label := range r.labels {
		if p := r.Marginal(0, r.ids[i]); p > best.score && label.allows(typeA, typeB) {
			best = link{label: label, score: p}
		}
	}
	// Related mentions are right or wrong together, so the plain product is too low.
	best.score *= math.Pow(fit*a.probability*b.probability, 0.25)
	return best
}

// bestSignature returns the likeliest allowed types of a pair, with their probability.
func (r *relater) bestSignature(a, b *typedSpan, allowed func(a, b string) bool) (best [2]int, fit float64) {
	for _, s := range r.signatures {
		if p := float64(a.classes[s[0]] * b.classes[s[1]]); p > fit && allowed(r.types[s[0]], r.types[s[1]]) {
			best, fit = s, p
		}
	}
	return best, fit
}
