// Package trees extracts with the keyphrases models of keymill's first release,
// which users may still hold. It gathers a document's noun phrases as candidates,
// describes each by where and how it occurs and by what the training corpus said
// of it, and ranks them with boosted trees and a linear model. Nothing trains
// such a model now, and a change to a feature here would spoil those that exist.
package trees

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"keymill/internal/crf"
	"keymill/internal/doc"
	"keymill/internal/nlp/stem"
	"keymill/internal/recipe"
	"keymill/internal/recipe/ranking"
)

const (
	// shortlist is how many more candidates than are asked for pass from the trees to the linear model.
	shortlist = 35
	// linearShare is the linear model's part in a candidate's log-odds.
	linearShare = 0.25
	// listLength is the number of keys that a document is assumed to have: between an author's and a reader's.
	listLength = 12
)

type extractor struct {
	porter *stem.Stemmer
	ranking.Resources
	trees  *forest
	linear *crf.Model
	// keyLabel is a position in linear.Labels.
	keyLabel int
	// sampledShare is the share of the wrong candidates that the linear model was trained on.
	sampledShare float64
}

// Open opens a model's parts.
func Open(parts recipe.Parts, sampledShare float64) (recipe.Extractor, error) {
	x := &extractor{porter: stem.NewPorter(), sampledShare: sampledShare}
	var err error
	if x.Resources, err = ranking.OpenResources(parts); err != nil {
		return nil, err
	}
	if x.trees, err = openForest(parts["trees"]); err != nil {
		return nil, err
	}
	if x.linear, err = recipe.OpenCRF(parts, "keyphrases", wordColumns+len(binnedColumns())+len(x.Lexicons)); err != nil {
		return nil, err
	}
	x.keyLabel = slices.Index(x.linear.Labels, "KP")
	if x.keyLabel < 0 || int(x.trees.Features) != numericFeatures+len(x.Lexicons) || sampledShare <= 0 {
		return nil, errors.New("the model's parts do not fit together")
	}
	return x, nil
}

func (*extractor) Layers() doc.Layers { return doc.Tokens | doc.Tags }

// Extract scores each phrase by the probability that it would be listed as a key.
func (x *extractor) Extract(d *doc.Document, o recipe.Options) doc.Record {
	t := readText(x.porter, ranking.PassagesOf(d))
	list := t.findCandidates()
	describer{t, x.Resources}.describe(list)
	for _, c := range list {
		c.logOdds = float64(x.trees.score(c.features))
	}
	top := min(cmp.Or(o.Top, ranking.DefaultTop), len(list))
	list = best(list, top+shortlist)
	tagger := x.linear.NewTagger()
	for _, c := range list {
		const margin = 1e-6
		tagger.Set(t.columnsOf(c))
		p := max(margin, min(1-margin, tagger.Marginal(0, x.keyLabel)))
		c.logOdds = (1-linearShare)*c.logOdds + linearShare*math.Log(x.sampledShare*p/(1-p))
	}
	var phrases []ranking.Phrase
	for _, c := range t.choose(list, top) {
		phrases = append(phrases, ranking.Phrase{Score: float64(probability(float32(c.logOdds))), Occurrences: c.occurrences})
	}
	return doc.Record{Keyphrases: ranking.List(d, t.passages, phrases, ranking.TaggedAsName)}
}
