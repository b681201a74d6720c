package scienceie

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/nlp/encoder"
	"keymill/internal/recipe"
	"keymill/internal/recipe/mention"
	"keymill/internal/recipe/scienceie/spannet"
	"keymill/internal/recipe/words"
)

// The CRF has no types, so it cannot learn from a document that labels only some.
// A teacher therefore fills in what the labels leave open, before the model is
// trained. It is the model to adapt, or else a network that has learned what is known.

const (
	// A teacher learns from at most teacherShards of the unlabelled text.
	teacherShards = 120
	// A network that is to teach makes teacherPasses, and has teacherThreshold.
	teacherPasses, teacherThreshold = 6, 0.4
	// A teacher's mention becomes a label if its score is sureFactor times the threshold
	// or more. It becomes an unknown span if its score is only doubtFactor times that.
	sureFactor, doubtFactor = 1.2, 0.25
)

// completeLabels returns the labelled documents and then the unlabelled ones, with all
// types labelled. With unlabelled documents each lexicon is a type, and its
// matches are labels unless the corpus has enough of its own. partial is set if a labelled document lacked a type.
func completeLabels(ctx context.Context, e recipe.Engine, docs recipe.Dataset, s recipe.Settings) (_ recipe.Dataset, partial bool, _ error) {
	var lexiconTypes []string
	if s.Unlabelled != nil {
		lexiconTypes = recipe.ColumnNames(s.Lexicons)
	}
	coverage, err := mention.FindCoverage(ctx, e, name, docs, s.Inputs, lexiconTypes)
	if err != nil || !coverage.Partial && s.Unlabelled == nil {
		return docs, false, err
	}
	docs = coverage.Documents
	var raw, sample recipe.Dataset
	if s.Unlabelled != nil {
		var matched, others []recipe.Lexicon
		for _, l := range s.Lexicons {
			if coverage.Mentions[l.Name] < minTrialMentions {
				matched = append(matched, l)
				delete(coverage.Mentions, l.Name)
			} else {
				others = append(others, l)
			}
		}
		if raw, err = labelByMatches(ctx, e, s.Unlabelled, matched, slices.Sorted(maps.Keys(coverage.Mentions))); err != nil {
			return nil, false, err
		}
		if matched != nil {
			sample = spread(raw, teacherShards)
		}
		s.Lexicons = others // with the column of a matched lexicon, the teacher would only copy it
	}
	teacher, err := trainTeacher(ctx, e, slices.Concat(docs, sample), s, coverage.Partial)
	if err != nil {
		return nil, false, err
	}
	docs, err = teach(ctx, e, teacher, s.Encoder, slices.Concat(docs, raw), nil)
	return docs, coverage.Partial, err
}

// spread returns at most n shards, at even distances.
func spread(shards recipe.Dataset, n int) recipe.Dataset {
	chosen := make(recipe.Dataset, min(n, len(shards)))
	for i := range chosen {
		chosen[i] = shards[i*len(shards)/len(chosen)]
	}
	return chosen
}

// trainTeacher returns a model that is one network, with no CRF and no relations.
func trainTeacher(ctx context.Context, e recipe.Engine, docs recipe.Dataset, s recipe.Settings, partial bool) (recipe.Ref, error) {
	t, err := startTraining(ctx, e, docs, s)
	if err != nil {
		return "", err
	}
	t.Relations, t.Shape.Relations, t.KeepsRelations, t.Partial = nil, 0, true, partial
	if err := t.prepare(ctx); err != nil {
		return "", err
	}
	weights, err := t.trainNetwork(ctx, teacherNetwork, t.sample(), nil, t.descent(t.sample(), teacherPasses))
	if err != nil {
		return "", err
	}
	t.Networks, t.Threshold, t.parts[teacherNetwork] = []string{teacherNetwork}, teacherThreshold, spannet.Marshal(weights)
	return t.putModel(ctx)
}

// putModel hands the engine the model so far, for openTeacher.
func (t *training) putModel(ctx context.Context) (_ recipe.Ref, err error) {
	parts := maps.Clone(t.parts)
	delete(parts, words.Part) // every worker has it
	if parts[configPart], err = json.Marshal(t.config); err != nil {
		return "", err
	}
	data, err := (&recipe.Bundle{Parts: parts}).Encode()
	if err != nil {
		return "", err
	}
	return t.Put(ctx, data)
}

// teacher is a model that also reports the mentions that it doubts.
type teacher struct {
	*model
	// usual is the threshold that the model has otherwise.
	usual float64
}

func openTeacher(data []byte, e *encoder.Model) (*teacher, error) {
	return openOnce(data, func() (*teacher, error) {
		bundle, err := recipe.DecodeBundle(data)
		if err != nil {
			return nil, err
		}
		m, err := openModel(bundle.Parts, e)
		if err != nil {
			return nil, err
		}
		t := &teacher{m, m.Threshold}
		m.Threshold *= doubtFactor
		return t, nil
	})
}

// teach has a teacher complete the labels of documents. It leaves the disputed phrases unknown.
func teach(ctx context.Context, e recipe.Engine, teacher recipe.Ref, pretrained *encoder.Ref, docs recipe.Dataset, disputed []string) (recipe.Dataset, error) {
	phrases, err := mention.PutJSON(ctx, e, disputed)
	if err != nil {
		return nil, err
	}
	return e.Map(ctx, recipe.Call{Step: teachStep(), Shared: []recipe.Ref{teacher, phrases}, Encoder: pretrained, Over: []recipe.Dataset{docs}})
}

func teachStep() recipe.Step {
	return recipe.Step{Name: name + "-teach", Version: stepVersion, Run: func(_ context.Context, in recipe.Input) ([]byte, error) {
		var phrases []string
		t, err := openTeacher(in.Shared[0], in.Encoder)
		if err := cmp.Or(err, json.Unmarshal(in.Shared[1], &phrases)); err != nil {
			return nil, err
		}
		disputed := featurize.NewLexicon(phrases)
		return mention.Rewrite(in, func(d *doc.Document) {
			if len(d.Unknown)+len(d.UnknownTypes) > 0 {
				t.complete(d, findPhrases(d, disputed))
			}
		})
	}}
}

// complete adds the teacher's mentions wherever the labels allow them. Afterwards
// the unknown spans are those that it doubts, and the disputed ones.
func (t *teacher) complete(d *doc.Document, disputed []doc.Span) {
	gold, wasUnknown := goldBySentence(d, recipe.GivenMentions), mention.UnknownTokens(d)
	x := t.extract(d, recipe.GivenNothing)
	d.Unknown = disputed
	for _, m := range x.mentions {
		r := mention.Cover(d, m.Span)[0]
		isTaken := slices.ContainsFunc(gold[r.Sentence], func(g mention.Mention) bool { return g.Overlaps(r) })
		switch {
		case !isOpen(d, wasUnknown, r, m.Type) || isTaken:
		case m.Score < sureFactor*t.usual || overlapsAny(m.Span, disputed):
			d.Unknown = append(d.Unknown, m.Span)
		default:
			d.Mentions = append(d.Mentions, doc.GoldMention{Span: m.Span, Type: m.Type})
		}
	}
	d.Unknown = joinSpans(d.Unknown)
	// Among real labels, a mention that the teacher missed must not teach the network to miss it too.
	if !d.Annotated {
		d.UnknownTypes = nil
	}
}

// isOpen reports whether a document's labels do not say if a range has a type.
func isOpen(d *doc.Document, unknown [][]bool, r mention.Range, typ string) bool {
	return slices.Contains(d.UnknownTypes, typ) || !slices.Contains(unknown[r.Sentence][r.First:r.Limit], false)
}

// joinSpans sorts spans, and makes one of those that overlap.
func joinSpans(spans []doc.Span) (joined []doc.Span) {
	slices.SortFunc(spans, func(a, b doc.Span) int { return a.Start - b.Start })
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && s.Start < joined[last].End {
			joined[last].End = max(joined[last].End, s.End)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}
