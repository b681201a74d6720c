package keyphrases

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"keymill/internal/crf"
	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/learn/boost"
	"keymill/internal/nlp/stem"
	"keymill/internal/recipe"
	"keymill/internal/recipe/ranking"
)

const (
	// maxTreeRows bounds the input of the one task that grows the trees, to about 350 MB.
	maxTreeRows = 1_000_000
	// Wrong candidates far outnumber keys. So many for each key are enough, and
	// a corpus that is too large for the trees keeps only the smaller number.
	othersPerKey, minOthersPerKey = 40, 10
)

// sampling says which candidates are learned from.
type sampling struct {
	// Others is the share that is kept of the candidates that are not keys.
	Others float64 `json:"others"`
	// Documents is the share of documents that the trees see. The linear model sees all.
	Documents float64 `json:"documents"`
}

func planSampling(t ranking.Totals) sampling {
	keys, others := float64(max(t.Positive, 1)), float64(max(t.Rows-t.Positive, 1))
	perKey := min(others/keys, max(minOthersPerKey, min(othersPerKey, maxTreeRows/keys-1)))
	return sampling{Others: min(1, perKey*keys/others), Documents: min(1, maxTreeRows/(keys*(1+perKey)))}
}

// drawn is true for that share of hashes.
func drawn(hash uint64, share float64) bool { return float64(featurize.Mix(hash)>>11) < share*(1<<53) }

// views returns the pools to learn from: the whole document's, and for a full
// paper that of its abstract too, so that one model suits both. Half of the
// abstracts lose their title.
func (r reader) views(d *doc.Document) []*pool {
	passages := passagesOf(d)
	pools := []*pool{newPool(r.read(passages))}
	titled := drawn(featurize.Hash(d.ID)+1, 0.5)
	abstract := slices.DeleteFunc(slices.Clone(passages), func(p featurize.Passage) bool {
		return (p.Kind != doc.Abstract || p.Heading) && (p.Kind != doc.Title || !titled)
	})
	if t := r.read(abstract); t.length > leadWords/4 && t.length < pools[0].length/4 {
		pools = append(pools, newPool(t))
	}
	return pools
}

func countStep() recipe.Step {
	list := newWordList()
	return ranking.CountStep(name, version, func(porter *stem.Stemmer, d *doc.Document) ranking.Survey {
		r := reader{porter, list}
		pools := r.views(d)
		g := r.gold(pools[0], d.Keys)
		s := ranking.Survey{Terms: g.terms}
		for _, p := range pools {
			s.Rows += len(p.kept)
			for _, c := range p.kept {
				s.Positive += int(one(g.keys[c.hash]))
			}
		}
		return s
	})
}

// example is a sampled candidate.
type example struct {
	describer
	candidate *candidate
	features  []float32
	isKey     bool
}

// exampleStep returns a step whose output is a shard's examples, as write gives them.
func exampleStep(suffix string, everyDocument bool, write func([]byte, example) []byte) recipe.Step {
	return recipe.Step{Name: name + suffix, Version: version, Run: func(ctx context.Context, in recipe.Input) ([]byte, error) {
		var s sampling
		resources, err := ranking.SharedResources(in.Shared)
		if err = errors.Join(err, json.Unmarshal(in.Params, &s)); err != nil {
			return nil, err
		}
		r := newReader(stem.NewPorter())
		var out []byte
		err = in.EachDocument(func(d *doc.Document) {
			if everyDocument || drawn(featurize.Hash(d.ID), s.Documents) {
				r.eachExample(d, resources, s.Others, func(e example) { out = write(out, e) })
			}
		})
		return out, err
	}}
}

func (r reader) eachExample(d *doc.Document, resources ranking.Resources, others float64, visit func(example)) {
	pools := r.views(d)
	g, seed := r.gold(pools[0], d.Keys), featurize.Hash(d.ID)
	for _, p := range pools {
		describer := describer{p, resources, g.terms, len(d.Keys)}
		rows, width := describer.rows(), describer.width()
		for i, c := range p.kept {
			if isKey := g.keys[c.hash]; isKey || drawn(seed^c.hash, others) {
				visit(example{describer, c, rows[i*width:][:width], isKey})
			}
		}
	}
}

// columnsStep writes the linear model's column files.
func columnsStep() recipe.Step {
	return exampleStep("-columns", true, func(file []byte, e example) []byte {
		label := []string{otherLabel}
		if e.isKey {
			label[0] = keyLabel
		}
		return crf.AppendRows(file, append(e.appendColumns(nil, e.candidate, e.features), label))
	})
}

// rowsStep writes the trees' rows: a byte that is 1 for a key, then little-endian float32 features.
func rowsStep() recipe.Step {
	return exampleStep("-rows", false, func(rows []byte, e example) []byte {
		rows = append(rows, byte(one(e.isKey)))
		for _, x := range e.features {
			rows = binary.LittleEndian.AppendUint32(rows, math.Float32bits(x))
		}
		return rows
	})
}

type treesParams struct {
	Sampling sampling
	Features int
}

func treesStep() recipe.Step {
	return recipe.Step{Name: name + "-trees", Version: version, Run: func(ctx context.Context, in recipe.Input) ([]byte, error) {
		var p treesParams
		if err := json.Unmarshal(in.Params, &p); err != nil {
			return nil, err
		}
		data := boost.Data{Features: p.Features}
		for shard := range in.Shards {
			for row := range slices.Chunk(shard[0], 1+4*p.Features) {
				weight := float32(1)
				if row[0] == 0 {
					weight = float32(1 / p.Sampling.Others)
				}
				data.Positive, data.Weights = append(data.Positive, row[0] == 1), append(data.Weights, weight)
				for x := range slices.Chunk(row[1:], 4) {
					data.X = append(data.X, math.Float32frombits(binary.LittleEndian.Uint32(x)))
				}
			}
		}
		trees, err := boost.Train(ctx, data, treeOptions())
		if err != nil {
			return nil, err
		}
		return trees.Marshal(), nil
	}}
}

func treeOptions() boost.Options {
	return boost.Options{Trees: 400, Depth: 5, Rate: 0.045, L2: 50, FeatureShare: 0.15, Rising: risingFeatures()}
}
