// Package nlp fills in a document's linguistic annotation: tokens and
// sentences by rule, and the other layers with the models that it is handed.
package nlp

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"strconv"
	"sync"

	"keymill/internal/doc"
	"keymill/internal/nlp/lemma"
	"keymill/internal/nlp/parse"
	"keymill/internal/nlp/sequence"
)

// rulesVersion is part of Digest. Raise it when a change to the code
// changes the annotation, so that stored annotation is made again.
const rulesVersion = 4

// The names of the model files.
const (
	TagModel      = "tags.weights"
	LemmaModel    = "lemmas.rules"
	PhraseModel   = "phrases.weights"
	ChunkModel    = "chunks.weights"
	EntityModel   = "entities.weights"
	HeadModel     = "heads.weights"
	RelationModel = "relations.weights"
)

// Annotator fills in annotation layers. It is safe for concurrent use.
type Annotator struct {
	// steps are in the order in which they run.
	steps []step
}

// A step is one model, read on first use.
type step struct {
	layer  doc.Layers
	model  func() (model, error)
	digest func() [sha256.Size]byte
}

// A model fills in its layer's empty values, and keeps those that the input gave.
type model interface {
	Annotate([]doc.Sentence)
}

// New returns an Annotator that reads each file of models on first use.
func New(models fs.FS) *Annotator {
	return &Annotator{[]step{
		newStep(doc.Tags, models, TagModel, sequence.NewTagger),
		newStep(doc.Lemmas, models, LemmaModel, lemma.New),
		newStep(doc.Phrases, models, PhraseModel, sequence.Phrases().NewLabeller),
		newStep(doc.Chunks, models, ChunkModel, sequence.Chunks().NewLabeller),
		newStep(doc.Entities, models, EntityModel, sequence.Entities().NewLabeller),
		newStep(doc.Parses, models, HeadModel, parse.NewHeadFinder),
		newStep(doc.Parses, models, RelationModel, parse.NewRelationLabeller),
	}}
}

func newStep[M model](layer doc.Layers, models fs.FS, name string, open func([]byte) (M, error)) step {
	return step{
		layer: layer,
		model: sync.OnceValues(func() (model, error) {
			data, err := fs.ReadFile(models, name)
			if err != nil {
				return nil, fmt.Errorf("annotation model: %w", err)
			}
			m, err := open(data)
			if err != nil {
				return nil, fmt.Errorf("annotation model %s: %w", name, err)
			}
			return m, nil
		}),
		digest: sync.OnceValue(func() [sha256.Size]byte {
			data, _ := fs.ReadFile(models, name) // Annotate reports a missing model
			return sha256.Sum256(data)
		}),
	}
}

// withDependencies adds the layers from which those of want are made.
func withDependencies(want doc.Layers) doc.Layers {
	if want&^doc.Tokens != 0 {
		want |= doc.Tokens | doc.Tags
	}
	return want
}

// Annotate fills in the layers of want that d lacks, and those that they depend
// on. Where only some tokens have a layer, they keep their values.
func (a *Annotator) Annotate(d *doc.Document, want doc.Layers) error {
	missing := withDependencies(want&^d.Layers) &^ d.Layers
	if missing.Has(doc.Tokens) {
		if isTooLong(d) {
			return ErrTooLong
		}
		d.Sentences = tokenize(d.Text, d.Sections)
		respellCapitals(d.Sentences)
	}
	if missing.Has(doc.Tags) {
		tagContractions(d.Sentences)
	}
	for _, s := range a.steps {
		if missing.Has(s.layer) {
			m, err := s.model()
			if err != nil {
				return err
			}
			m.Annotate(d.Sentences)
		}
	}
	d.Layers |= missing
	return nil
}

// RulesVersion identifies the tokenizer's rules and the decoders.
func (*Annotator) RulesVersion() string { return strconv.Itoa(rulesVersion) }

// Digest identifies the rules and weights that produce the given layers.
func (a *Annotator) Digest(layers doc.Layers) string { return a.digest(rulesVersion, layers) }

// WeightsDigest identifies the weights alone. A model stores it, since a fix to
// the rules applies to all models.
func (a *Annotator) WeightsDigest(layers doc.Layers) string { return a.digest(0, layers) }

// HasWeights reports whether a model's stored digest is that of this
// annotator's weights, for at least the layers that the model needs.
func (a *Annotator) HasWeights(digest string, needed doc.Layers) bool {
	for layers := needed; layers <= doc.AllLayers; layers = (layers + 1) | needed { // each superset of needed
		for rules := range lastStoredRules + 1 {
			if a.digest(rules, layers) == digest {
				return true
			}
		}
	}
	return false
}

// The first release stored Digest in its models, where later ones store WeightsDigest.
// lastStoredRules is the highest rulesVersion that such a digest can have.
const lastStoredRules = 3

func (a *Annotator) digest(rules int, layers doc.Layers) string {
	layers = withDependencies(layers)
	hash := sha256.New()
	fmt.Fprintln(hash, rules)
	for _, s := range a.steps {
		if layers.Has(s.layer) {
			fmt.Fprintf(hash, "%x\n", s.digest())
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}
