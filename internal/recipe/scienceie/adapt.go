package scienceie

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/nn"
	"keymill/internal/recipe"
	"keymill/internal/recipe/mention"
	"keymill/internal/recipe/scienceie/spannet"
	"keymill/internal/recipe/words"
	"keymill/internal/support/wording"
)

// Adapting changes only what the user's documents give reason to change: the
// embeddings of the words in corrected phrases, and new units for new types. So that
// those do no harm elsewhere, it also trains on text that the model has labelled itself: any
// unlabelled documents, and copies of the user's with words drawn at random.

const (
	// rehearsalTokens is the length of all the copies together.
	rehearsalTokens = 60_000
	// maxCopies keeps a few short documents from costing more than they can teach.
	maxCopies = 200
	// The rate is high, since an embedding must move far to change a word's type alone.
	adaptSteps, adaptRate = 300, 0.02
	// batchTokens is the size of a step, whatever the length of the documents.
	batchTokens = 600
	// A word whose Spread is commonSpread or more, such as "of", is too common to change.
	commonSpread = 14
)

func adapt(ctx context.Context, e recipe.Engine, docs recipe.Dataset, s recipe.Settings) (recipe.Parts, error) {
	t := &training{Engine: e, settings: s, parts: maps.Clone(s.Base.Parts)}
	if mention.OpenJSON(t.parts, configPart, configVersion, &t.config) != nil || t.Words != words.Checksum() {
		return nil, errors.New("the model to adapt was trained by a keymill with other features: train it again with this one")
	}
	teacher, err := t.putModel(ctx)
	if err != nil {
		return nil, err
	}
	oldShape, oldTypes := t.Shape, t.Types
	coverage, err := mention.FindCoverage(ctx, e, name, docs, s.Inputs, oldTypes)
	if err != nil {
		return nil, err
	}
	var newTypes []string
	for _, typ := range slices.Sorted(maps.Keys(coverage.Mentions)) {
		if i := slices.IndexFunc(oldTypes, func(old string) bool { return strings.EqualFold(old, typ) }); i < 0 {
			newTypes = append(newTypes, typ)
			t.Note("the model gains the type " + typ)
		} else if !slices.Contains(oldTypes, typ) {
			return nil, fmt.Errorf("the labels have the type %s, which the model spells %s", typ, oldTypes[i])
		}
	}
	var c corrections
	call := recipe.Call{Step: correctionsStep(), Shared: []recipe.Ref{teacher}, Encoder: s.Encoder, Over: []recipe.Dataset{coverage.Documents}}
	if err := mention.GatherJSON(ctx, e, call, &c); err != nil || c.Tokens == 0 {
		return nil, cmp.Or(err, nn.ErrNoExamples)
	}
	t.Note("the labels differ from the model's mentions in " + wording.Count(len(c.Phrases), "place"))
	if c.Relations > 0 {
		t.Note("adapting learns no relations: the model keeps its own")
	}
	if err := t.rehearse(ctx, teacher, coverage.Documents, c); err != nil {
		return nil, err
	}
	t.Types, t.AddedTypes, t.Shape = slices.Concat(oldTypes, newTypes), t.AddedTypes+len(newTypes), oldShape.Grown(len(newTypes))
	t.Corrected, t.Confirmed, t.KeepsRelations = union(t.Corrected, c.Phrases), union(t.Confirmed, c.Confirmed), true
	if err := t.prepare(ctx); err != nil {
		return nil, err
	}
	options := nn.Options{Batch: max(4, min(32, batchTokens*c.Passages/c.Tokens)), Epochs: 2, MinSteps: adaptSteps, Rate: adaptRate}
	for _, part := range t.Networks {
		weights, err := oldShape.Unmarshal(t.parts[part])
		if err != nil {
			return nil, fmt.Errorf("the model to adapt: %w", err)
		}
		weights, options.Frozen = spannet.Grow(oldShape, t.Shape, weights, c.Features)
		if weights, err = t.trainNetwork(ctx, part, everyPassage, weights, options); err != nil {
			return nil, err
		}
		t.parts[part] = spannet.Marshal(weights)
	}
	return t.finish()
}

// rehearse sets the documents to train on: the user's, which make a quarter of an epoch, and those that the teacher labels.
func (t *training) rehearse(ctx context.Context, teacher recipe.Ref, docs recipe.Dataset, c corrections) error {
	copies := max(1, min(maxCopies, rehearsalTokens/c.Tokens))
	params, err := mention.PutJSON(ctx, t, variantParams{copies, t.Types, c.Phrases})
	if err != nil {
		return err
	}
	variants, err := t.Map(ctx, recipe.Call{Step: variantsStep(), Shared: []recipe.Ref{params}, Over: []recipe.Dataset{docs}})
	if err != nil {
		return err
	}
	raw, err := labelByMatches(ctx, t, spread(t.settings.Unlabelled, teacherShards), nil, t.Types)
	if err != nil {
		return err
	}
	t.Repeats = min(nn.MaxRepeats, (copies+len(raw)*shardTokens/c.Tokens)/3)
	own, ownErr := teach(ctx, t, teacher, t.settings.Encoder, slices.Concat(docs, variants), nil)
	raw, err = teach(ctx, t, teacher, t.settings.Encoder, raw, c.Phrases)
	t.docs = slices.Concat(own, raw)
	return cmp.Or(ownErr, err)
}

// shardTokens is about the length of a shard of abstracts.
const shardTokens = 15_000

// corrections describes the user's documents.
type corrections struct {
	// Phrases are the mentions on which the labels and the model disagree, and Features their words' features.
	Phrases  []string
	Features []uint16
	// Confirmed are the labelled phrases that have one of those words.
	Confirmed                   []string
	Tokens, Passages, Relations int
}

func correctionsStep() recipe.Step {
	return recipe.Step{Name: name + "-corrections", Version: stepVersion, Run: func(_ context.Context, in recipe.Input) ([]byte, error) {
		t, err := openTeacher(in.Shared[0], in.Encoder)
		if err != nil {
			return nil, err
		}
		var c corrections
		ofGold := map[string][]uint16{}
		err = in.EachDocument(func(d *doc.Document) {
			for _, r := range t.mistakes(d) {
				c.Phrases = append(c.Phrases, phrase(d.Sentences[r.Sentence], r))
				c.Features = append(c.Features, t.changeableFeatures(d, r)...)
			}
			for _, m := range mention.Given(d, recipe.GivenMentions) {
				ofGold[phrase(d.Sentences[m.Sentence], m.Range)] = t.changeableFeatures(d, m.Range)
			}
			for _, sentences := range cutPassages(d) {
				c.Tokens, c.Passages = c.Tokens+countTokens(sentences), c.Passages+1
			}
			c.Relations += len(d.Relations)
		})
		c.Features = union(c.Features)
		for _, text := range slices.Sorted(maps.Keys(ofGold)) {
			if slices.ContainsFunc(ofGold[text], func(f uint16) bool { return slices.Contains(c.Features, f) }) {
				c.Confirmed = append(c.Confirmed, text)
			}
		}
		data, encodeErr := json.Marshal(c)
		return data, cmp.Or(err, encodeErr)
	}}
}

// changeableFeatures returns the features of a phrase's words. It leaves out words such as "of" in a longer phrase.
func (t *teacher) changeableFeatures(d *doc.Document, r mention.Range) (features []uint16) {
	for _, token := range d.Sentences[r.Sentence][r.First:r.Limit] {
		if key := words.Key(token.Word); t.table.Find(key).Spread() < commonSpread || r.Len() == 1 {
			features = append(features, wordFeature(key))
		}
	}
	return features
}

// mistakes returns the gold mentions that the teacher misses, and its own that the labels rule out.
func (t *teacher) mistakes(d *doc.Document) (ranges []mention.Range) {
	gold, found, unknown := goldBySentence(d, recipe.GivenMentions), map[mention.Range]mention.Mention{}, mention.UnknownTokens(d)
	for _, m := range t.extract(d, recipe.GivenNothing).mentions {
		r := mention.Cover(d, m.Span)[0]
		found[r] = m
		isGold := slices.ContainsFunc(gold[r.Sentence], func(g mention.Mention) bool { return g.Range == r })
		if !isGold && m.Score >= t.usual && !isOpen(d, unknown, r, m.Type) {
			ranges = append(ranges, r)
		}
	}
	for _, g := range slices.Concat(gold...) {
		if m := found[g.Range]; m.Type != g.Type || m.Score < t.usual {
			ranges = append(ranges, g.Range)
		}
	}
	return ranges
}

// findPhrases returns where a document has any of some phrases.
func findPhrases(d *doc.Document, phrases *featurize.Matcher) (spans []doc.Span) {
	for _, s := range d.Sentences {
		for m := range phrases.All(s) {
			spans = append(spans, doc.Span{Start: s[m.Start].Start, End: s[m.End-1].End})
		}
	}
	return spans
}

type variantParams struct {
	Copies int
	// OldTypes are those of the model to adapt.
	OldTypes []string
	// Corrected are the phrases on which it differs from the labels.
	Corrected []string
}

// variantsStep writes unlabelled copies of documents, with other words.
func variantsStep() recipe.Step {
	return recipe.Step{Name: name + "-variants", Version: stepVersion, Run: func(_ context.Context, in recipe.Input) ([]byte, error) {
		var p variantParams
		if err := json.Unmarshal(in.Shared[0], &p); err != nil {
			return nil, err
		}
		var variants []*doc.Document
		vocabulary, phrases := words.Builtin().Words(), featurize.NewLexicon(p.Corrected)
		err := in.EachDocument(func(d *doc.Document) {
			corrected, random := findPhrases(d, phrases), rand.New(rand.NewPCG(uint64(hash(d.Text)), 0))
			for range p.Copies {
				variants = append(variants, p.variant(d, corrected, vocabulary, random))
			}
		})
		data, encodeErr := doc.Encode(variants)
		return data, cmp.Or(err, encodeErr)
	}}
}

// variant replaces most nouns and adjectives and some other words. It keeps the corrected
// phrases, the mentions of new types and half of the others, so that they are learned
// among other words. The labels of the rest are unknown. Only the tokens' words change,
// since nothing reads the text.
func (p *variantParams) variant(d *doc.Document, corrected []doc.Span, vocabulary []string, random *rand.Rand) *doc.Document {
	v, kept := &doc.Document{Text: d.Text, UnknownTypes: d.UnknownTypes}, slices.Clone(corrected)
	for _, m := range d.Mentions {
		if !slices.Contains(p.OldTypes, m.Type) || overlapsAny(m.Span, corrected) || random.IntN(2) == 0 {
			v.Mentions, kept = append(v.Mentions, m), append(kept, m.Span)
		}
	}
	for _, original := range d.Sentences {
		s := slices.Clone(original)
		for t, token := range s {
			span := doc.Span{Start: token.Start, End: token.End}
			if overlapsAny(span, kept) {
				continue
			}
			if v.Unknown = append(v.Unknown, span); random.Float64() < 0.3*float64(1+one(isModifier(token))) {
				if random.IntN(2) == 0 { // so that a mention is also seen inside a longer noun phrase
					s[t].Tag, s[t].Chunk = "NN", "I-NP"
				}
				// The commonest words come first, and are drawn most often.
				s[t].Word = vocabulary[random.IntN(len(vocabulary)>>random.IntN(8))]
			}
		}
		v.Sentences = append(v.Sentences, s)
	}
	return v
}

func overlapsAny(span doc.Span, others []doc.Span) bool {
	return slices.ContainsFunc(others, func(s doc.Span) bool { return s.Start < span.End && span.Start < s.End })
}

// union returns the values of some lists, sorted and each once.
func union[T cmp.Ordered](lists ...[]T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
