package ntnu

import (
	"errors"
	"slices"
	"sync"

	"keymill/internal/crf"
	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/recipe"
	"keymill/internal/recipe/mention"
)

type extractor struct {
	config
	lexicons []*featurize.Matcher
	// taggers holds a *[]tagger for each goroutine, in the order of config.models.
	taggers sync.Pool
}

// tagger is one model, with the index of its inside label.
type tagger struct {
	*crf.Tagger
	inside int
}

func open(parts recipe.Parts) (recipe.Extractor, error) {
	x := &extractor{}
	if err := mention.OpenJSON(parts, configPart, configVersion, &x.config); err != nil {
		return nil, err
	}
	x.lexicons = recipe.Matchers(x.Lexicons)
	names := x.models()
	models, insides := make([]*crf.Model, len(names)), make([]int, len(names))
	for i, name := range names {
		m, err := recipe.OpenCRF(parts, name, len(columnNames(x.Lexicons)))
		if err != nil {
			return nil, err
		}
		models[i], insides[i] = m, slices.Index(m.Labels, inside(name))
	}
	if len(x.Types) == 0 || slices.Contains(insides, -1) {
		return nil, errors.New("the model's parts do not fit its types")
	}
	x.taggers.New = func() any {
		taggers := make([]tagger, len(models))
		for i, m := range models {
			taggers[i] = tagger{m.NewTagger(), insides[i]}
		}
		return &taggers
	}
	return x, nil
}

func (*extractor) Layers() doc.Layers { return layers }

func (x *extractor) Extract(d *doc.Document, o recipe.Options) doc.Record {
	pooled := x.taggers.Get().(*[]tagger)
	defer x.taggers.Put(pooled)
	byType, byRelation := (*pooled)[:len(x.Types)], (*pooled)[len(x.Types):]

	var mentions []mention.Mention
	if o.Given != recipe.GivenNothing {
		mentions = mention.Given(d, o.Given)
	}
	given := mention.BySentence(d, mentions)
	var relations []mention.Relation
	for i, s := range d.Sentences {
		columns := features(s, x.lexicons)
		for _, t := range *pooled {
			t.Set(columns)
		}
		here := given[i]
		if o.Given == recipe.GivenNothing {
			for _, m := range x.find(d, i, byType) {
				here, mentions = append(here, len(mentions)), append(mentions, m)
			}
		}
		for _, m := range here {
			if mentions[m].Type == "" {
				x.classify(&mentions[m], byType)
			}
		}
		for r, t := range byRelation {
			relations = append(relations, pair(x.Relations[r], t, mentions, here)...)
		}
	}
	return x.Record(d, mentions, relations)
}

// find returns each run of tokens that a type's model labels. As in the paper,
// the models' conflicts are left as they are.
func (x *extractor) find(d *doc.Document, sentence int, byType []tagger) []mention.Mention {
	var found []mention.Mention
	for i, t := range byType {
		labels := t.Viterbi()
		for first := 0; first < len(labels); first++ {
			limit := first
			for limit < len(labels) && labels[limit] == t.inside {
				limit++
			}
			if limit > first {
				r := mention.Range{Sentence: sentence, First: first, Limit: limit}
				found = append(found, mention.Mention{Range: r, Span: r.Span(d), Type: x.Types[i], Score: t.confidence(r)})
				first = limit
			}
		}
	}
	mention.Sort(found)
	return found
}

// classify gives a span the type whose model is surest of its tokens.
func (x *extractor) classify(m *mention.Mention, byType []tagger) {
	for i, t := range byType {
		if score := t.confidence(m.Range); i == 0 || score > m.Score {
			m.Type, m.Score = x.Types[i], score
		}
	}
}

// confidence is the mean probability that a token of the range is inside.
func (t tagger) confidence(r mention.Range) float64 {
	sum := 0.0
	for token := r.First; token < r.Limit; token++ {
		sum += t.Marginal(token, t.inside)
	}
	return sum / float64(max(1, r.Len()))
}

// pair relates the mentions of one sentence that a relation's model has tagged.
// The paper does not say how. Symmetric relations join them two by two, as in
// "X (x) and Y (y)". Directed ones join the first to each later one, as in
// "X such as a, b and c".
func pair(typ mention.RelationType, t tagger, mentions []mention.Mention, here []int) []mention.Relation {
	labels := t.Viterbi()
	var tagged []int
	for _, i := range here {
		m := mentions[i]
		overlaps := len(tagged) > 0 && mentions[tagged[len(tagged)-1]].Overlaps(m.Range)
		if !overlaps && slices.Contains(labels[m.First:m.Limit], t.inside) {
			tagged = append(tagged, i)
		}
	}
	var relations []mention.Relation
	for i := 1; i < len(tagged); i++ {
		from, to := tagged[0], tagged[i]
		switch {
		case typ.Symmetric && i%2 == 0:
			continue
		case typ.Symmetric:
			from = tagged[i-1]
		case typ.Backward:
			from, to = to, from
		}
		score := min(t.confidence(mentions[from].Range), t.confidence(mentions[to].Range))
		relations = append(relations, mention.Relation{Type: typ, From: from, To: to, Score: score})
	}
	return relations
}
