package scienceie

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"keymill/internal/learn/network"
	"keymill/internal/recipe"
	"keymill/internal/recipe/mention"
	"keymill/internal/recipe/words"
)

// The parts of a model. The word table is among them, so a model does not
// depend on the table that this program embeds.
const (
	configPart   = "scienceie.json"
	wordsPart    = "words.table"
	rerankerPart = "reranker.network"
	typerPart    = "types.network"
	spansFit     = "spans"
	relationsFit = "relations"

	configVersion = 2
)

// config is the part of a model that is not weights.
type config struct {
	Version int `json:"version"`
	mention.Scheme
	Lexicons []recipe.Lexicon `json:"lexicons,omitempty"`
	// Threshold is the score from which a mention is reported.
	Threshold float64 `json:"threshold"`
}

func (c *config) reader(table []byte) (*reader, error) {
	t, err := words.Open(table)
	return &reader{t, mention.Lexicons(c.Lexicons)}, err
}

type model struct {
	config
	*reader
	reranker, typer *network.Model
	workspaces      sync.Pool
}

func open(parts recipe.Parts) (recipe.Extractor, error) {
	m := &model{}
	err := mention.OpenJSON(parts, configPart, configVersion, &m.config)
	if err != nil {
		return nil, err
	}
	if m.reader, err = m.config.reader(parts[wordsPart]); err != nil {
		return nil, err
	}
	if m.reranker, err = openNetwork(parts, rerankerPart, rerankInputs, 1+len(m.Types)); err != nil {
		return nil, err
	}
	if m.typer, err = openNetwork(parts, typerPart, spanInputs, len(m.Types)); err != nil {
		return nil, err
	}
	spans, err := mention.OpenCRF(parts, spansFit, ownColumns+len(m.Lexicons))
	if err != nil {
		return nil, err
	}
	if err := checkSpanLabels(spans); err != nil {
		return nil, err
	}
	newRelater, err := openRelations(parts, &m.Scheme)
	if err != nil {
		return nil, err
	}
	m.workspaces.New = func() any { return &workspace{proposer: newProposer(spans), relater: newRelater()} }
	return m, nil
}

func openNetwork(parts recipe.Parts, name string, inputs, classes int) (*network.Model, error) {
	n, err := network.Unmarshal(parts[name])
	if err == nil && (n.Inputs() != inputs || n.Classes() != classes) {
		err = errors.New("it does not fit the model's features and types")
	}
	if err != nil {
		return nil, fmt.Errorf("the model's part %q: %w", name, err)
	}
	return n, nil
}

// openRelations returns the maker of a goroutine's relater.
func openRelations(parts recipe.Parts, scheme *mention.Scheme) (func() *relater, error) {
	if len(scheme.Relations) == 0 {
		return func() *relater { return nil }, nil
	}
	pairs, err := mention.OpenCRF(parts, relationsFit, pairColumns)
	if err != nil {
		return nil, err
	}
	shared := relater{types: scheme.Types, labels: pairLabels(scheme)}
	for _, l := range shared.labels {
		id := slices.Index(pairs.Labels, l.String())
		if id < 0 {
			return nil, fmt.Errorf("the model of relations lacks the label %s", l)
		}
		shared.ids = append(shared.ids, id)
	}
	for a, typeA := range scheme.Types {
		for b, typeB := range scheme.Types {
			if slices.ContainsFunc(shared.labels, func(l pairLabel) bool { return l.allows(typeA, typeB) }) {
				shared.signatures = append(shared.signatures, [2]int{a, b})
			}
		}
	}
	return func() *relater {
		r := shared
		r.Tagger = pairs.NewTagger()
		return &r
	}, nil
}
