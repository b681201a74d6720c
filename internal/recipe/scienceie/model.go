package scienceie

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"keymill/internal/nlp/encoder"
	"keymill/internal/recipe"
	"keymill/internal/recipe/mention"
	"keymill/internal/recipe/scienceie/spannet"
	"keymill/internal/recipe/words"
)

// The parts of a model, besides its networks and its word table.
const (
	configPart   = "scienceie.json"
	spansFit     = "spans"
	relationsFit = "relations"

	configVersion = 3
)

// config is the part of a model that is not weights.
type config struct {
	Version int `json:"version"`
	mention.Scheme
	Lexicons []recipe.Lexicon `json:"lexicons,omitempty"`
	// Words is the checksum of the word table.
	Words string `json:"words"`
	// Networks names the parts that hold a network of this Shape. Their probabilities are averaged.
	Networks []string      `json:"networks"`
	Shape    spannet.Shape `json:"shape"`
	// Judge holds the weight of each feature of a candidate.
	Judge []float32 `json:"judge"`
	// Threshold is the lowest score of a reported mention.
	Threshold float64 `json:"threshold"`
	// FollowsAbbreviations is set if each use of a mention's abbreviation is a mention too, given OneTypePerPhrase. Older models lack it.
	FollowsAbbreviations bool `json:"follows_abbreviations,omitempty"`
	// AddedTypes is how many of the last Types were added by adapting, and Corrected lists, sorted, the
	// phrases that it corrected. Adapting trains only the networks, so they alone decide on both.
	AddedTypes int      `json:"added_types,omitempty"`
	Corrected  []string `json:"corrected,omitempty"`
	// Confirmed lists, sorted, the user's mentions that share a word with a corrected phrase. The CRF is enough to
	// report them, since a network that has unlearned "blood pressure" also loses "high blood pressure".
	Confirmed []string `json:"confirmed,omitempty"`
}

type model struct {
	config
	reader
	workspaces sync.Pool
}

// openModel opens a model's parts. The encoder is nil unless the model was trained with one.
func openModel(parts recipe.Parts, e *encoder.Model) (*model, error) {
	m := &model{}
	err := mention.OpenJSON(parts, configPart, configVersion, &m.config)
	if mention.OpenJSON(parts, configPart, legacyConfigVersion, &m.config) != nil && err != nil {
		return nil, err
	}
	if _, own := parts[words.Part]; !own && m.Words != words.Checksum() {
		return nil, errors.New("the model has no word table, and was not trained with this keymill's")
	}
	if m.table, err = words.OpenPart(parts); err != nil {
		return nil, err
	}
	m.lexicons = recipe.Matchers(m.Lexicons)
	var newScorer func(*proposer) scorer
	if m.Version == legacyConfigVersion {
		newScorer, err = openLegacy(parts, len(m.Types))
	} else {
		newScorer, err = m.openNetworks(parts, e)
	}
	if err != nil {
		return nil, err
	}
	if slices.Equal(m.Networks, []string{teacherNetwork}) {
		m.workspaces.New = func() any { return &workspace{scorer: networkAlone{newScorer(nil).(*ensemble)}} }
		return m, nil
	}
	spans, err := recipe.OpenCRF(parts, spansFit, ownColumns+len(m.Lexicons))
	if err != nil {
		return nil, err
	}
	if slices.Contains(labelIDs(spans, spanLabels), -1) {
		return nil, errors.New("the model of spans lacks one of its labels")
	}
	newRelater, err := openRelations(parts, &m.Scheme)
	if err != nil {
		return nil, err
	}
	m.workspaces.New = func() any {
		s := newScorer(newProposer(spans))
		return &workspace{s, newRelater(s)}
	}
	return m, nil
}

func (m *model) openNetworks(parts recipe.Parts, e *encoder.Model) (func(*proposer) scorer, error) {
	inputs, vectors := m.table.Dimensions(), func(*passage) []byte { return nil }
	if e != nil {
		inputs, vectors = inputs+e.Dimensions(), func(p *passage) []byte { return recipe.AppendVectors(nil, e, p.tokens()) }
	}
	if s := m.Shape; m.table.Dimensions() != words.Dimensions || s.Inputs != inputs || s.Features != tokenFeatures+len(m.Lexicons) || s.Types != len(m.Types) ||
		s.Relations != len(pairLabels(&m.Scheme)) || len(m.Networks) == 0 || len(m.Judge) != judgeFeatures {
		return nil, fmt.Errorf("the model's part %q does not fit its word table, encoder and types", configPart)
	}
	weights := make([][]float32, len(m.Networks))
	for i, part := range m.Networks {
		var err error
		if weights[i], err = m.Shape.Unmarshal(parts[part]); err != nil {
			return nil, fmt.Errorf("the model's part %q: %w", part, err)
		}
	}
	return func(p *proposer) scorer { return newEnsemble(&m.config, m.table, p, weights, vectors) }, nil
}

// openRelations returns a function that makes a relater for each goroutine.
func openRelations(parts recipe.Parts, scheme *mention.Scheme) (func(scorer) *relater, error) {
	if len(scheme.Relations) == 0 {
		return func(scorer) *relater { return nil }, nil
	}
	pairs, err := recipe.OpenCRF(parts, relationsFit, pairColumns)
	if err != nil {
		return nil, err
	}
	shared := relater{types: scheme.Types, labels: pairLabels(scheme), ids: labelIDs(pairs, pairClasses(scheme)[1:])}
	if slices.Contains(shared.ids, -1) {
		return nil, errors.New("the model of relations lacks one of its labels")
	}
	for a, typeA := range scheme.Types {
		for b, typeB := range scheme.Types {
			if slices.ContainsFunc(shared.labels, func(l pairLabel) bool { return l.allows(typeA, typeB) }) {
				shared.signatures = append(shared.signatures, [2]int{a, b})
			}
		}
	}
	return func(s scorer) *relater {
		r := shared
		r.Tagger, r.scorer = pairs.NewTagger(), s
		return &r
	}, nil
}
