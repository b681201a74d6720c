package scienceie

import (
	"cmp"
	"slices"

	"keymill/internal/doc"
	"keymill/internal/learn/network"
	"keymill/internal/recipe"
	"keymill/internal/recipe/mention"
)

// typedSpan is a mention whose type may yet change.
type typedSpan struct {
	mention.Range
	span doc.Span
	// probability is that of being a mention, and classes that of each type if it is one.
	probability float64
	classes     []float32
	class       int
}

func (t *typedSpan) score() float64 { return t.probability * float64(t.classes[t.class]) }

// settle rules out every type but one.
func (t *typedSpan) settle(class int) {
	p := t.classes[class]
	clear(t.classes)
	t.class, t.classes[class] = class, p
}

// workspace is what one goroutine needs to extract.
type workspace struct {
	*proposer
	relater *relater // nil if the model has no relations
	features
}

func (*model) Layers() doc.Layers { return layers }

func (m *model) Extract(d *doc.Document, o recipe.Options) doc.Record {
	w := m.workspaces.Get().(*workspace)
	defer m.workspaces.Put(w)
	var given [][]mention.Mention
	if o.Given == recipe.GivenNothing {
		d = m.Prose(d)
	} else {
		given = goldBySentence(d, o.Given)
	}
	var mentions []mention.Mention
	var relations []mention.Relation
	for p := range m.passages(d) {
		var found [][]typedSpan
		if given == nil {
			found = m.find(w, d, p)
		}
		for i := range p.sentences {
			s := &p.sentences[i]
			var spans []typedSpan
			if given == nil {
				spans = found[i]
			} else {
				var foreign []mention.Mention
				spans, foreign = m.classify(w, s, given[s.index])
				mentions = append(mentions, foreign...)
			}
			if w.relater != nil {
				for _, r := range w.relater.relate(s, spans, relationThreshold) {
					r.From, r.To = r.From+len(mentions), r.To+len(mentions)
					relations = append(relations, r)
				}
			}
			for _, t := range spans {
				mentions = append(mentions, mention.Mention{Span: t.span, Type: m.Types[t.class], Score: t.score()})
			}
		}
	}
	return m.Record(d, mentions, relations)
}

// relationThreshold is the score from which a relation is reported.
const relationThreshold = 0.2

// find returns the mentions in each sentence of a passage, in the text's order.
func (m *model) find(w *workspace, d *doc.Document, p *passage) [][]typedSpan {
	found := make([][]typedSpan, len(p.sentences))
	e := gatherEvidence(p, w.propose(p))
	threshold := m.Threshold
	for i, c := range e.candidates {
		w.describeCandidate(e, i)
		probability := float64(1 - m.reranker.Predict(network.Input(w.features))[notAMention])
		if probability < threshold {
			continue
		}
		t := m.typeSpan(w, c.sentence, c.Range)
		if t.span, t.probability = c.Span(d), probability; t.score() >= threshold {
			found[c.sentence.number] = append(found[c.sentence.number], t)
		}
	}
	for i := range found {
		found[i] = withoutOverlaps(found[i])
	}
	return found
}

func (m *model) typeSpan(w *workspace, s *sentence, r mention.Range) typedSpan {
	w.describeSpan(s, r)
	classes := m.typer.Predict(network.Input(w.features))
	return typedSpan{Range: r, probability: 1, classes: classes, class: likeliest(classes)}
}

func likeliest(classes []float32) int { return slices.Index(classes, slices.Max(classes)) }

// withoutOverlaps drops each span that overlaps a likelier one, and sorts the rest.
func withoutOverlaps(spans []typedSpan) []typedSpan {
	slices.SortStableFunc(spans, func(a, b typedSpan) int { return cmp.Compare(b.score(), a.score()) })
	kept := spans[:0]
	for _, t := range spans {
		if !slices.ContainsFunc(kept, func(k typedSpan) bool { return k.Overlaps(t.Range) }) {
			kept = append(kept, t)
		}
	}
	slices.SortFunc(kept, func(a, b typedSpan) int { return a.First - b.First })
	return kept
}

// classify types the given mentions of a sentence that have no type. Those of a
// type that the model does not know are returned apart, as they are.
func (m *model) classify(w *workspace, s *sentence, given []mention.Mention) (spans []typedSpan, foreign []mention.Mention) {
	for _, g := range given {
		var t typedSpan
		if g.Type == "" {
			t = m.typeSpan(w, s, g.Range)
		} else if class := slices.Index(m.Types, g.Type); class >= 0 {
			t = typedSpan{Range: g.Range, probability: 1, classes: make([]float32, len(m.Types)), class: class}
			t.classes[class] = 1
		} else {
			foreign = append(foreign, g)
			continue
		}
		t.span = g.Span
		spans = append(spans, t)
	}
	return spans, foreign
}

// goldBySentence returns as much as is given of each sentence's gold mentions.
func goldBySentence(d *doc.Document, given recipe.Given) [][]mention.Mention {
	bySentence := make([][]mention.Mention, len(d.Sentences))
	for _, m := range mention.Given(d, given) {
		bySentence[m.Sentence] = append(bySentence[m.Sentence], m)
	}
	return bySentence
}
