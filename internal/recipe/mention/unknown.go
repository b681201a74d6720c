package mention

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/recipe"
)

// UnknownTokens tells, by sentence and token, which lie in d.Unknown and in no gold mention.
func UnknownTokens(d *doc.Document) [][]bool {
	unknown := make([][]bool, len(d.Sentences))
	for i, s := range d.Sentences {
		unknown[i] = make([]bool, len(s))
	}
	set := func(span doc.Span, value bool) {
		for _, r := range Cover(d, span) {
			for t := r.First; t < r.Limit; t++ {
				unknown[r.Sentence][t] = value
			}
		}
	}
	for _, span := range d.Unknown {
		set(span, true)
	}
	for _, m := range d.Mentions {
		set(m.Span, false)
	}
	return unknown
}

// Coverage says which types the labels of a corpus cover.
type Coverage struct {
	// Documents are the corpus's shards, with their UnknownTypes set.
	Documents recipe.Dataset
	// Mentions counts the gold mentions by type.
	Mentions map[string]int
	// Partial is set if any document has an unknown type.
	Partial bool
}

// FindCoverage finds the types that each input of a corpus does not label. inputs
// gives the input of each document's ID. others are more types that the model
// will have. One of those that no label has is unknown in every input.
func FindCoverage(ctx context.Context, e recipe.Engine, recipeName string, docs recipe.Dataset, inputs map[string]string, others []string) (Coverage, error) {
	c := Coverage{Documents: docs, Mentions: map[string]int{}}
	shards, err := countShards(ctx, e, recipeName, docs)
	if err != nil {
		return c, err
	}
	byInput := map[string]*inputTypes{}
	for _, shard := range shards {
		add(c.Mentions, shard.Mentions)
		for _, d := range shard.Documents {
			if byInput[inputs[d.ID]] == nil {
				byInput[inputs[d.ID]] = &inputTypes{having: map[string]int{}}
			}
			byInput[inputs[d.ID]].add(d.Types)
		}
	}
	unknown := unknownTypes(byInput, others)
	if c.Partial = len(unknown) > 0; !c.Partial {
		return c, nil
	}
	for _, input := range slices.Sorted(maps.Keys(unknown)) {
		e.Note(fmt.Sprintf("%s labels no %s, so that is taken as unknown there", input, strings.Join(unknown[input], ", ")))
	}
	marks := make(recipe.Dataset, len(shards))
	for i, shard := range shards {
		var byDocument [][]string
		for _, d := range shard.Documents {
			byDocument = append(byDocument, unknown[inputs[d.ID]])
		}
		if marks[i], err = PutJSON(ctx, e, byDocument); err != nil {
			return c, err
		}
	}
	c.Documents, err = e.Map(ctx, recipe.Call{Step: MarkTypesStep(recipeName), Over: []recipe.Dataset{docs, marks}})
	return c, err
}

// inputTypes counts an input's documents, and those that have each type.
type inputTypes struct {
	documents int
	having    map[string]int
}

func (in *inputTypes) add(types []string) {
	in.documents++
	for _, t := range types {
		in.having[t]++
	}
}

// An input that lacks a type is taken not to label it, unless that could be chance. So it must have
// minDocuments, of which minExpected would have had the type at the other inputs' rate.
const minDocuments, minExpected = 5, 5

// unknownTypes lists, in order, the types that each input does not label. An
// input with no mention at all is a set of negative examples, and has none.
func unknownTypes(byInput map[string]*inputTypes, others []string) map[string][]string {
	having, among := map[string]int{}, map[string]int{}
	for _, t := range others {
		having[t] = 0
	}
	for _, in := range byInput {
		for t, n := range in.having {
			having[t], among[t] = having[t]+n, among[t]+in.documents
		}
	}
	unknown := map[string][]string{}
	for _, t := range slices.Sorted(maps.Keys(having)) {
		for name, in := range byInput {
			isMissed := in.documents >= minDocuments && in.documents*having[t] >= minExpected*among[t]
			if len(in.having) > 0 && in.having[t] == 0 && (isMissed || having[t] == 0) {
				unknown[name] = append(unknown[name], t)
			}
		}
	}
	return unknown
}

// MarkTypesStep is the step that FindCoverage runs to set UnknownTypes. Each recipe lists its own.
func MarkTypesStep(recipeName string) recipe.Step {
	return recipe.Step{Name: recipeName + "-unknown-types", Version: 1, Run: func(_ context.Context, in recipe.Input) ([]byte, error) {
		var byDocument [][]string
		for objects := range in.Shards {
			if err := json.Unmarshal(objects[1], &byDocument); err != nil {
				return nil, err
			}
		}
		return Rewrite(in, func(d *doc.Document) { d.UnknownTypes, byDocument = byDocument[0], byDocument[1:] })
	}}
}

// Rewrite returns a step's shard of documents, after change has been applied to each.
func Rewrite(in recipe.Input, change func(*doc.Document)) ([]byte, error) {
	var docs []*doc.Document
	err := in.EachDocument(func(d *doc.Document) {
		change(d)
		docs = append(docs, d)
	})
	if err != nil {
		return nil, err
	}
	return doc.Encode(docs)
}
