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
	found, votes := make([][]typedSpan, len(d.Sentences)), votes{}
	for p := range m.passages(d) {
		if given == nil {
			m.find(w, d, p, found)
		}
		for i := range p.sentences {
			s := &p.sentences[i]
			if given != nil {
				found[s.index] = m.classify(w, s, given[s.index])
			}
			if m.OneTypeAPhrase && o.Given != recipe.GivenMentions {
				votes.cast(s, found[s.index])
			}
		}
	}

	// Passages are read twice, since a long document's would not fit in memory.
	var mentions []mention.Mention
	var relations []mention.Relation
	for p := range m.passages(d) {
		for i := range p.sentences {
			s := &p.sentences[i]
			spans := found[s.index]
			votes.apply(s, spans)
			if given == nil {
				spans = withoutOverlaps(slices.DeleteFunc(spans, func(t typedSpan) bool { return t.score() < m.Threshold }))
			} else {
				mentions = append(mentions, m.foreign(given[s.index])...)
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

// find adds a passage's likely mentions to found, which is by sentence. They may overlap.
func (m *model) find(w *workspace, d *doc.Document, p *passage, found [][]typedSpan) {
	e := gatherEvidence(p, w.propose(p))
	for i, c := range e.candidates {
		w.describeCandidate(e, i)
		if probability := float64(1 - m.reranker.Predict(network.Input(w.features))[notAMention]); probability >= m.Threshold {
			t := m.typeSpan(w, c.sentence, c.Range)
			t.span, t.probability = c.Span(d), probability
			found[c.Sentence] = append(found[c.Sentence], t)
		}
	}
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

// classify types those given mentions of a sentence that have no type. It leaves
// out the foreign ones.
func (m *model) classify(w *workspace, s *sentence, given []mention.Mention) []typedSpan {
	var spans []typedSpan
	for _, g := range given {
		var t typedSpan
		if g.Type == "" {
			t = m.typeSpan(w, s, g.Range)
		} else if class := slices.Index(m.Types, g.Type); class >= 0 {
			t = typedSpan{Range: g.Range, probability: 1, classes: make([]float32, len(m.Types)), class: class}
			t.classes[class] = 1
		} else {
			continue
		}
		t.span = g.Span
		spans = append(spans, t)
	}
	return spans
}

// foreign returns the given mentions of a type that the model does not know.
func (m *model) foreign(given []mention.Mention) []mention.Mention {
	return slices.DeleteFunc(slices.Clone(given), func(g mention.Mention) bool { return g.Type == "" || slices.Contains(m.Types, g.Type) })
}

// goldBySentence returns as much as is given of each sentence's gold mentions.
func goldBySentence(d *doc.Document, given recipe.Given) [][]mention.Mention {
	bySentence := make([][]mention.Mention, len(d.Sentences))
	for _, m := range mention.Given(d, given) {
		bySentence[m.Sentence] = append(bySentence[m.Sentence], m)
	}
	return bySentence
}
