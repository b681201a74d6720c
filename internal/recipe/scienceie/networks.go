package scienceie

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"math"
	"slices"

	"keymill/internal/crf"
	"keymill/internal/doc"
	"keymill/internal/learn/network"
	"keymill/internal/recipe"
	"keymill/internal/recipe/mention"
)

// maxNetworkMentions bounds the memory of the two tasks that train networks:
// beyond so many mentions, they learn from a sample of the documents.
const maxNetworkMentions = 100_000

// notAMention is the reranker's first class. The types follow it.
const notAMention = 0

// examples are a network's training rows.
type examples struct {
	Rows []network.Example
	// Gold counts the mentions that the rows were drawn from, found or not.
	Gold int
}

func (e *examples) add(f *features, class int) {
	in := network.Input{Sparse: slices.Clone(f.Sparse), Dense: slices.Clone(f.Dense)}
	e.Rows = append(e.Rows, network.Example{Input: in, Class: class})
}

// collect encodes the examples that visit draws from the passages of a share of the documents.
func (in *shard) collect(share float64, visit func(*examples, *doc.Document, *passage, [][]mention.Mention)) ([]byte, error) {
	var e examples
	err := in.EachDocument(func(d *doc.Document) {
		if float64(textHash(d)) >= share*(1<<32) {
			return
		}
		e.Gold += len(d.Mentions)
		gold := goldBySentence(d, recipe.GivenMentions)
		for p := range in.passages(d) {
			visit(&e, d, p, gold)
		}
	})
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	err = gob.NewEncoder(&data).Encode(e)
	return data.Bytes(), err
}

// mentionsStep describes each gold mention, for the type classifier.
func mentionsStep() recipe.Step {
	return documentStep("mentions", func(in *shard, share float64) ([]byte, error) {
		var f features
		return in.collect(share, func(out *examples, _ *doc.Document, p *passage, gold [][]mention.Mention) {
			for _, s := range p.sentences {
				for _, m := range gold[s.index] {
					f.describeSpan(&s, m.Range)
					out.add(&f, slices.Index(in.Types, m.Type))
				}
			}
		})
	})
}

// candidatesStep describes each candidate, for the reranker. It is handed the
// CRF that was trained without each fold.
func candidatesStep() recipe.Step {
	return documentStep("candidates", func(in *shard, share float64) ([]byte, error) {
		var proposers []*proposer
		for _, data := range in.more {
			m, err := crf.UnmarshalModel(data)
			if err != nil {
				return nil, err
			}
			proposers = append(proposers, newProposer(m))
		}
		var f features
		return in.collect(share, func(out *examples, d *doc.Document, p *passage, gold [][]mention.Mention) {
			e := gatherEvidence(p, proposers[foldOf(d)].propose(p))
			for i, c := range e.candidates {
				class := notAMention
				if at := slices.IndexFunc(gold[c.Sentence], func(m mention.Mention) bool { return m.Range == c.Range }); at >= 0 {
					class += 1 + slices.Index(in.Types, gold[c.Sentence][at].Type)
				}
				f.describeCandidate(e, i)
				out.add(&f, class)
			}
		})
	})
}

// networkStep makes a step that reads all examples and the number of types.
func networkStep(suffix string, run func(ctx context.Context, e examples, types int) ([]byte, error)) recipe.Step {
	return recipe.Step{Name: name + "-" + suffix, Version: stepVersion, Run: func(ctx context.Context, in recipe.Input) ([]byte, error) {
		var types int
		if err := json.Unmarshal(in.Params, &types); err != nil {
			return nil, err
		}
		var all examples
		for shard := range in.Shards {
			var e examples
			if err := gob.NewDecoder(bytes.NewReader(shard[0])).Decode(&e); err != nil {
				return nil, err
			}
			all.Rows, all.Gold = append(all.Rows, e.Rows...), all.Gold+e.Gold
		}
		return run(ctx, all, types)
	}}
}

// epochs gives a small corpus more passes, so that it gets enough steps.
func epochs(rows, usual int) int { return max(usual, min(40, 30_000/max(1, rows))) }

func typerStep() recipe.Step {
	return networkStep("types", func(ctx context.Context, e examples, types int) ([]byte, error) {
		m, err := network.Train(ctx, e.Rows, network.Options{
			Inputs: spanInputs, Classes: types, Epochs: epochs(len(e.Rows), 6),
			SparseRate: 0.02, DenseRate: 0.012, SparseDropout: 0.3, DenseDropout: 0.3,
		})
		if err != nil {
			return nil, err
		}
		return m.Marshal(), nil
	})
}

type trainedReranker struct {
	Network   []byte
	Threshold float64
}

func rerankerStep() recipe.Step {
	return networkStep("reranker", func(ctx context.Context, e examples, types int) ([]byte, error) {
		m, err := network.Train(ctx, e.Rows, network.Options{
			Inputs: rerankInputs, Classes: 1 + types, Epochs: epochs(len(e.Rows), 5),
			SparseRate: 0.005, DenseRate: 0.003, SparseDropout: 0.3, DenseDropout: 0.1,
		})
		if err != nil {
			return nil, err
		}
		return json.Marshal(trainedReranker{m.Marshal(), threshold(m, e)})
	})
}

// threshold is the probability from which reporting a mention raises F1. That
// is half of the best F1 (Lipton, Elkan and Naryanaswamy, 2014), so it is low
// for a corpus whose annotators disagree and near one half for a clean one.
// Three tenths come off, because F1 on the training rows is too high.
func threshold(reranker *network.Model, e examples) float64 {
	type guess struct {
		probability float32
		right       bool
	}
	guesses := make([]guess, len(e.Rows))
	for i, row := range e.Rows {
		byType := reranker.Predict(row.Input)[notAMention+1:]
		class := likeliest(byType)
		guesses[i] = guess{byType[class], row.Class == notAMention+1+class}
	}
	slices.SortStableFunc(guesses, func(a, b guess) int { return cmp.Compare(b.probability, a.probability) })
	best, right := 0.0, 0
	for i, g := range guesses {
		right += one(g.right)
		best = max(best, 2*float64(right)/float64(i+1+e.Gold))
	}
	return max(0.1, math.Floor(best*35)/100)
}
