package scienceie

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"keymill/internal/crf"
	"keymill/internal/doc"
	"keymill/internal/recipe"
	"keymill/internal/recipe/mention"
)

const unrelated = "O"

// relationThreshold is the lowest score of a reported relation.
const relationThreshold = 0.2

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

// pair is two mentions of one sentence, the earlier first, with the cells that describe them.
type pair struct {
	a, b  mention.Range
	cells [pairColumns]string
}

// goldPairs lists, for each sentence of a document, the pairs of gold mentions
// that are put to the classifiers.
type goldPairs struct {
	labels     []pairLabel
	mentions   []mention.Mention
	bySentence [][]int
	// classes holds one more than the index of a related pair's label.
	classes map[[2]int]int
}

func newGoldPairs(d *doc.Document, scheme *mention.Scheme) *goldPairs {
	g := &goldPairs{labels: pairLabels(scheme), mentions: mention.Gold(d), classes: map[[2]int]int{}}
	if !d.Annotated { // nobody has looked for its relations
		g.mentions = nil
	}
	g.bySentence = mention.BySentence(d, g.mentions)
	for _, r := range d.Relations {
		if i := slices.IndexFunc(g.labels, func(l pairLabel) bool { return l.typ.Name == r.Type }); i >= 0 {
			g.classes[[2]int{r.From, r.To}] = 1 + i
			if back := [2]int{r.To, r.From}; g.classes[back] == 0 {
				g.classes[back] = 1 + i + one(!g.labels[i].typ.Symmetric)
			}
		}
	}
	return g
}

// in yields each pair of a passage whose types some relation could join, with
// its class: 0 if it is unrelated, and otherwise one more than its label's index.
func (g *goldPairs) in(p *passage) iter.Seq2[*pair, int] {
	return func(yield func(*pair, int) bool) {
		for _, s := range p.sentences {
			var all []mention.Range
			for _, i := range g.bySentence[s.index] {
				all = append(all, g.mentions[i].Range)
			}
			for _, i := range g.bySentence[s.index] {
				for _, j := range g.bySentence[s.index] {
					a, b := &g.mentions[i], &g.mentions[j]
					if pairable(a.Range, b.Range) && slices.ContainsFunc(g.labels, func(l pairLabel) bool { return l.allows(a.Type, b.Type) }) &&
						!yield(&pair{a.Range, b.Range, describePair(&s, a.Range, b.Range, a.Type, b.Type, all)}, g.classes[[2]int{i, j}]) {
						return
					}
				}
			}
		}
	}
}

// pairClasses names the classes of pairs, in order.
func pairClasses(scheme *mention.Scheme) []string {
	names := []string{unrelated}
	for _, l := range pairLabels(scheme) {
		names = append(names, l.String())
	}
	return names
}

// relater finds relations. It serves one goroutine.
type relater struct {
	*crf.Tagger
	scorer scorer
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
func (r *relater) relate(p *passage, found []typedSpan) []mention.Relation {
	var links []link
	all := make([]mention.Range, len(found))
	for i, t := range found {
		all[i] = t.Range
	}
	for i := range found {
		for j := i + 1; j < len(found); j++ {
			if !pairable(found[i].Range, found[j].Range) {
				continue
			}
			if l := r.bestLink(p, &found[i], &found[j], all); l.score >= relationThreshold {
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

func (r *relater) bestLink(p *passage, a, b *typedSpan, all []mention.Range) link {
	signature, fit := r.bestSignature(a, b, func(string, string) bool { return true })
	if fit == 0 {
		return link{}
	}
	typeA, typeB := r.types[signature[0]], r.types[signature[1]]
	both := &pair{a.Range, b.Range, describePair(p.sentence(a.Range), a.Range, b.Range, typeA, typeB, all)}
	r.Set(recipe.OneRow(both.cells[:]))
	second := r.scorer.relations(p, both)
	var best link
	for i, label := range r.labels {
		probability := r.Marginal(0, r.ids[i])
		if second != nil {
			probability = (probability + float64(second[1+i])) / 2
		}
		if probability > best.score && label.allows(typeA, typeB) {
			best = link{label: label, score: probability}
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
