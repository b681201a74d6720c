package scienceie

import (
	"cmp"
	"slices"

	"keymill/internal/doc"
	"keymill/internal/recipe"
	"keymill/internal/recipe/mention"
)

// scorer gives probabilities to the spans and pairs of a passage. It serves one goroutine.
type scorer interface {
	// read takes in a passage, to which find and types then refer.
	read(p *passage)
	// find returns the spans whose probability of being a mention is least or more, in order. They may overlap.
	find(p *passage, least float64) []typedSpan
	// types returns the probability of each type, given that the range is a mention.
	types(s *sentence, r mention.Range) []float32
	// relations returns the probability of each class of a pair in any passage
	// that has been read, or nil if it leaves pairs to the linear classifier.
	relations(p *passage, both *pair) []float32
}

// typedSpan is a mention whose type may yet change.
type typedSpan struct {
	mention.Range
	span doc.Span
	// probability is that of being a mention, and classes that of each type if it is one.
	probability float64
	classes     []float32
	class       int
}

func newTypedSpan(r mention.Range, probability float64, classes []float32) typedSpan {
	return typedSpan{Range: r, probability: probability, classes: classes, class: likeliest(classes)}
}

func likeliest(classes []float32) int { return slices.Index(classes, slices.Max(classes)) }

func (t *typedSpan) score() float64 { return t.probability * float64(t.classes[t.class]) }

// settle rules out every type but one.
func (t *typedSpan) settle(class int) {
	p := t.classes[class]
	clear(t.classes)
	t.class, t.classes[class] = class, p
}

// workspace is what one goroutine needs to extract.
type workspace struct {
	scorer
	relater *relater // nil if the model has no relations
}

// extraction is the work on one document.
type extraction struct {
	*model
	*workspace
	d     *doc.Document
	given recipe.Given
	// gold is nil unless something is given. It and found are indexed by sentence.
	gold       [][]mention.Mention
	found      [][]typedSpan
	votes      votes
	shortForms shortForms

	mentions  []mention.Mention
	relations []mention.Relation
}

// maxWaiting limits how many passages are kept until later ones have voted on their types. A paper has fewer.
const maxWaiting = 100

func (*model) Layers() doc.Layers { return layers }

func (m *model) Extract(d *doc.Document, o recipe.Options) doc.Record {
	x := m.extract(d, o.Given)
	return m.Record(x.d, x.mentions, x.relations)
}

// extract returns a finished extraction.
func (m *model) extract(d *doc.Document, given recipe.Given) *extraction {
	x := &extraction{model: m, workspace: m.workspaces.Get().(*workspace), d: d, given: given, votes: votes{}, shortForms: shortForms{}}
	defer m.workspaces.Put(x.workspace)
	if given == recipe.GivenNothing {
		x.d = m.Prose(d)
	} else {
		x.gold = goldBySentence(d, given)
	}
	x.found = make([][]typedSpan, len(x.d.Sentences))
	var waiting []*passage
	for p := range m.passages(x.d, nil) {
		x.findSpans(p)
		if waiting = append(waiting, p); len(waiting) == maxWaiting {
			x.report(waiting)
			waiting = nil
		}
	}
	x.report(waiting)
	return x
}

// findSpans fills in found for a passage, and casts its votes.
func (x *extraction) findSpans(p *passage) {
	x.scorer.read(p)
	if x.gold == nil {
		for _, t := range x.find(p, x.Threshold) {
			t.span = t.Span(x.d)
			x.found[t.Sentence] = append(x.found[t.Sentence], t)
		}
	}
	for i := range p.sentences {
		s := &p.sentences[i]
		if x.gold != nil {
			x.found[s.index] = x.classify(s, x.gold[s.index])
		}
		if x.OneTypePerPhrase && x.given != recipe.GivenMentions {
			x.votes.cast(s, x.found[s.index])
		}
	}
}

// report settles the mentions of some passages, and relates them.
func (x *extraction) report(passages []*passage) {
	for _, p := range passages {
		for i := range p.sentences {
			s := &p.sentences[i]
			if x.votes.apply(s, x.found[s.index]); x.gold == nil {
				x.found[s.index] = x.choose(x.found[s.index])
			}
			if x.FollowsAbbreviations && x.OneTypePerPhrase {
				x.shortForms.define(s, x.found[s.index], x.Corrected)
			}
		}
	}
	for _, p := range passages {
		for i := range p.sentences {
			s := &p.sentences[i]
			spans := x.found[s.index]
			if x.gold == nil {
				spans = x.shortForms.addUses(x.d, s, spans)
			} else {
				x.mentions = append(x.mentions, x.ofOtherTypes(x.gold[s.index])...)
			}
			if x.relater != nil {
				for _, r := range x.relater.relate(p, spans) {
					r.From, r.To = r.From+len(x.mentions), r.To+len(x.mentions)
					x.relations = append(x.relations, r)
				}
			}
			for _, t := range spans {
				x.mentions = append(x.mentions, mention.Mention{Span: t.span, Type: x.Types[t.class], Score: t.score()})
			}
			x.found[s.index] = nil
		}
	}
}

// Two nested spans are both reported if their probabilities add up to
// bothMentions. Below that, they are more likely two guesses at one mention's edges.
const bothMentions = 1

// choose keeps the spans that reach the threshold and conflict with no likelier one, in order.
func (m *model) choose(spans []typedSpan) []typedSpan {
	slices.SortStableFunc(spans, func(a, b typedSpan) int { return cmp.Compare(b.score(), a.score()) })
	kept := spans[:0]
	for _, t := range spans {
		conflicts := func(k typedSpan) bool {
			nests := m.Nested && (k.Contains(t.Range) || t.Contains(k.Range)) && k.probability+t.probability >= bothMentions
			return k.Overlaps(t.Range) && !nests
		}
		if t.score() >= m.Threshold && !slices.ContainsFunc(kept, conflicts) {
			kept = append(kept, t)
		}
	}
	slices.SortFunc(kept, inTextOrder)
	return kept
}

func inTextOrder(a, b typedSpan) int { return cmp.Or(a.First-b.First, b.Limit-a.Limit) }

// classify types those given mentions of a sentence that have no type. It leaves
// out those of a type that the model does not know.
func (x *extraction) classify(s *sentence, given []mention.Mention) []typedSpan {
	var spans []typedSpan
	for _, g := range given {
		var classes []float32
		if g.Type == "" {
			classes = x.types(s, g.Range)
		} else if class := slices.Index(x.Types, g.Type); class >= 0 {
			classes = make([]float32, len(x.Types))
			classes[class] = 1
		} else {
			continue
		}
		t := newTypedSpan(g.Range, 1, classes)
		t.span = g.Span
		spans = append(spans, t)
	}
	return spans
}

// ofOtherTypes returns the given mentions of a type that the model does not know.
func (m *model) ofOtherTypes(given []mention.Mention) []mention.Mention {
	return slices.DeleteFunc(slices.Clone(given), func(g mention.Mention) bool { return g.Type == "" || slices.Contains(m.Types, g.Type) })
}

// goldBySentence groups the result of mention.Given by sentence.
func goldBySentence(d *doc.Document, given recipe.Given) [][]mention.Mention {
	bySentence := make([][]mention.Mention, len(d.Sentences))
	for _, m := range mention.Given(d, given) {
		bySentence[m.Sentence] = append(bySentence[m.Sentence], m)
	}
	return bySentence
}
