package keyphrases

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"keymill/internal/crf"
	"keymill/internal/doc"
	"keymill/internal/learn/boost"
	"keymill/internal/nlp/stem"
	"keymill/internal/recipe"
	"keymill/internal/recipe/ranking"
)

const (
	// shortlist is how many more candidates than are asked for pass from the trees to the linear model.
	shortlist = 35
	// linearShare is the linear model's part in a candidate's log-odds.
	linearShare = 0.25
	// listLength is the length of the list of keys that extraction imagines: between an author's and a reader's.
	listLength = 12
)

type extractor struct {
	reader
	ranking.Resources
	trees  *boost.Model
	linear *crf.Model
	// keyLabel is a position in linear.Labels.
	keyLabel int
	// others is the share of wrong candidates that the linear model saw.
	others float64
}

func open(parts recipe.Parts) (recipe.Extractor, error) {
	var c config
	if err := json.Unmarshal(parts[configPart], &c); err != nil {
		return nil, fmt.Errorf("the model's part %q: %w", configPart, err)
	}
	if c.Version != version {
		return nil, fmt.Errorf("the model has features of version %d, and this keymill has version %d: train it again", c.Version, version)
	}
	x := &extractor{reader: newReader(stem.NewPorter()), others: c.Others}
	var err error
	if x.Resources, err = ranking.OpenResources(parts); err != nil {
		return nil, err
	}
	if x.trees, err = boost.Unmarshal(parts[treesPart]); err != nil {
		return nil, err
	}
	if x.linear, err = ranking.OpenCRF(parts, name, len(columnNames())+len(x.Lexicons)); err != nil {
		return nil, err
	}
	x.keyLabel = slices.Index(x.linear.Labels, keyLabel)
	if x.keyLabel < 0 || x.trees.Features() != numericFeatures+len(x.Lexicons) || c.Others <= 0 {
		return nil, errors.New("the model's parts do not fit together")
	}
	return x, nil
}

func (*extractor) Layers() doc.Layers { return layers }

// scored is a candidate with its features and its log-odds of being a key.
type scored struct {
	*candidate
	features []float32
	logOdds  float64
	// bag is filled in by choose.
	bag uint64
}

// Extract scores each phrase by the probability that it would be listed as a key.
func (x *extractor) Extract(d *doc.Document, o recipe.Options) doc.Record {
	p := newPool(x.read(passagesOf(d)))
	top := min(cmp.Or(o.Top, ranking.DefaultTop), len(p.kept))
	describer := describer{pool: p, Resources: x.Resources, listLength: listLength}
	list := best(x.scoreByTrees(describer), top+shortlist)
	x.blendInLinear(describer, list)
	var phrases []ranking.Phrase
	for _, s := range p.choose(list, top) {
		phrases = append(phrases, ranking.Phrase{Score: float64(boost.Probability(float32(s.logOdds))), Occurrences: p.occurrencesOf(s.candidate)})
	}
	return doc.Record{Keyphrases: ranking.List(d, p.passages, phrases)}
}

func (x *extractor) scoreByTrees(d describer) []scored {
	rows, width := d.rows(), d.width()
	list := make([]scored, len(d.kept))
	for i, c := range d.kept {
		features := rows[i*width:][:width]
		list[i] = scored{candidate: c, features: features, logOdds: float64(x.trees.Score(features))}
	}
	return list
}

func (x *extractor) blendInLinear(d describer, list []scored) {
	const nearly = 1e-6
	tagger := x.linear.NewTagger()
	var columns [][]string
	for i, s := range list {
		columns = d.appendColumns(columns[:0], s.candidate, s.features)
		tagger.Set(columns)
		p := max(nearly, min(1-nearly, tagger.Marginal(0, x.keyLabel)))
		list[i].logOdds = (1-linearShare)*s.logOdds + linearShare*math.Log(x.others*p/(1-p))
	}
}
