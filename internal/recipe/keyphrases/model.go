package keyphrases

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"keymill/internal/featurize"
	"keymill/internal/legacy"
	"keymill/internal/nlp/encoder"
	"keymill/internal/recipe"
	"keymill/internal/recipe/ranking"
	"keymill/internal/recipe/words"
	"keymill/internal/support/wire"
)

// A model has these parts, besides those of ranking.Prepare, the word table, any base tables and any linear model.
const (
	configPart  = "keyphrases.json"
	networkPart = "network"
)

// basePart names the table of frequencies of the i-th model that came before this one. The oldest is 0.
func basePart(i int) string { return "base-frequencies" + when(i > 0, "-"+strconv.Itoa(i)) }

// baseTables returns those tables as they are stored.
func baseTables(parts recipe.Parts) (tables [][]byte) {
	for len(parts[basePart(len(tables))]) > 0 {
		tables = append(tables, parts[basePart(len(tables))])
	}
	return tables
}

type config struct {
	Version int `json:"version"`
	architecture
	// Others is the share of the wrong candidates that the linear model saw. It is 0 if there is none.
	Others float64 `json:"others"`
	// Words is the checksum of the word table.
	Words string `json:"words"`
}

func readConfig(parts recipe.Parts) (config, error) {
	var c config
	if err := json.Unmarshal(parts[configPart], &c); err != nil {
		return c, fmt.Errorf("the model's part %q: %w", configPart, err)
	} else if c.Version < 1 || c.Version > version {
		return c, fmt.Errorf("the model has features of version %d, and this keymill reads up to version %d: upgrade keymill", c.Version, version)
	}
	const maxEncoderInputs = 1 << 16
	if c.EncoderInputs < 0 || c.EncoderInputs > maxEncoderInputs {
		return c, errMisfit
	}
	return c, nil
}

var errMisfit = errors.New("the model's parts do not fit together")

var networkFormat = wire.Format{Name: "keyphrase network", Version: 1}

func encodeWeights(weights []float32) []byte {
	return wire.AppendArray(networkFormat.Start(4*len(weights)), weights)
}

func decodeWeights(data []byte, a architecture) ([]float32, error) {
	r := networkFormat.Open(data)
	weights := wire.Array[float32](r)
	r.Require(len(weights) == newNetwork(a, nil).Size)
	return slices.Clone(weights), r.Close()
}

// open readies a model. The encoder is nil unless the model was trained with one.
func open(parts recipe.Parts, e *encoder.Model) (recipe.Extractor, error) {
	c, err := readConfig(parts)
	switch {
	case err != nil:
		return nil, err
	case c.Version == 1:
		return legacy.OpenKeyphrases(parts, c.Others)
	case e == nil && c.EncoderInputs > 0, e != nil && e.Dimensions() != c.EncoderInputs:
		return nil, errMisfit
	}
	return openExtractor(parts, c, e)
}

func openExtractor(parts recipe.Parts, c config, e *encoder.Model) (*extractor, error) {
	resources, err := ranking.OpenResources(parts)
	if err != nil {
		return nil, err
	}
	vectors, err := words.OpenPart(parts)
	if err != nil {
		return nil, err
	} else if parts[words.Part] == nil && c.Words != words.Checksum() {
		return nil, errors.New("the model has no word table, and was trained with another than this keymill has")
	}
	c.Lexicons = len(resources.Lexicons)
	k, knowledgeErr := newKnowledge(resources, baseTables(parts), vectors)
	weights, weightsErr := decodeWeights(parts[networkPart], c.architecture)
	if err := cmp.Or(knowledgeErr, weightsErr); err != nil {
		return nil, err
	}
	x := newExtractor(c, k, weights, e)
	if c.Others > 0 {
		model, err := recipe.OpenCRF(parts, name, len(columnNames())+len(k.lexicons))
		if err != nil {
			return nil, err
		}
		if x.linear = (&linear{model, slices.Index(model.Labels, keyLabel), c.Others}); x.linear.keyLabel < 0 {
			return nil, errMisfit
		}
	}
	return x, nil
}

// newKnowledge takes the base tables as they are stored.
func newKnowledge(r ranking.Resources, bases [][]byte, vectors *words.Table) (knowledge, error) {
	k := knowledge{counts{{Frequencies: r.Table}}, r.Lexicons, vectors}
	for _, base := range bases {
		frequencies, err := featurize.UnmarshalFrequencies(base)
		if err != nil {
			return k, err
		}
		k.counts = append(k.counts, table{Frequencies: frequencies})
	}
	return k, nil
}
