package scienceie

import (
	"context"
	"encoding/json"
	"errors"
	"hash/crc32"
	"slices"

	"keymill/internal/crf"
	"keymill/internal/doc"
	"keymill/internal/recipe"
)

// stepVersion is shared by all steps, since they share their features.
const stepVersion = 2

// Documents fall into folds by their text, so copies of one stay together.
const (
	folds     = 5
	everyFold = -1
)

func textHash(d *doc.Document) uint32 { return crc32.ChecksumIEEE([]byte(d.Text)) }
func foldOf(d *doc.Document) int      { return int(textHash(d) % folds) }

// shard is the input of a step that training.mapDocuments runs.
type shard struct {
	recipe.Input
	config
	*reader
	// more are the shared objects after the config and the word table.
	more [][]byte
}

// documentStep makes a step over documents, with parameters of type P.
func documentStep[P any](suffix string, run func(s *shard, params P) ([]byte, error)) recipe.Step {
	return recipe.Step{Name: name + "-" + suffix, Version: stepVersion, Run: func(_ context.Context, in recipe.Input) ([]byte, error) {
		var params P
		s := &shard{Input: in, more: in.Shared[2:]}
		err := errors.Join(json.Unmarshal(in.Params, &params), json.Unmarshal(in.Shared[0], &s.config))
		if err == nil {
			s.reader, err = s.config.reader(in.Shared[1])
		}
		if err != nil {
			return nil, err
		}
		return run(s, params)
	}}
}

// columnsStep writes the span CRF's column file for the documents of one fold.
func columnsStep() recipe.Step {
	return documentStep("columns", func(in *shard, fold int) ([]byte, error) {
		var file []byte
		err := in.EachDocument(func(d *doc.Document) {
			if fold != everyFold && fold != foldOf(d) {
				return
			}
			gold := goldBySentence(d, recipe.GivenMentions)
			for p := range in.passages(d) {
				for _, s := range p.sentences {
					file = crf.AppendRows(file, append(slices.Clip(s.columns), labelColumn(&s, gold[s.index])))
				}
			}
		})
		return file, err
	})
}

// pairsStep writes the pair classifier's column file.
func pairsStep() recipe.Step {
	return documentStep("pairs", func(in *shard, _ any) ([]byte, error) {
		var file []byte
		err := in.EachDocument(func(d *doc.Document) { file = in.appendPairs(file, d, &in.Scheme) })
		return file, err
	})
}
