// Package recipe says what a keyphrase method is: what it trains, through an
// Engine, and how its trained parts turn a document into a record. The methods
// are its subpackages. None of them knows the store or NATS.
package recipe

import (
	"context"

	"keymill/internal/doc"
	"keymill/internal/lexicon"
	"keymill/internal/nlp/encoder"
)

// Recipe is one method of extraction.
type Recipe struct {
	Name string
	// Ranked recipes learn from Document.Keys and give Record.Keyphrases. The
	// others learn from Mentions and Relations, and give those.
	Ranked bool
	// Layers are the annotation layers that training needs.
	Layers doc.Layers
	// Templates are the built-in templates. The default bears the recipe's name.
	Templates map[string]string
	// OneRow is set if every sequence is one row, so that a template can read no other.
	OneRow bool
	// Adapts is set if Train reads Settings.Base and Settings.Unlabelled.
	Adapts bool
	// StartsFrom, if set, names the built-in model that is Settings.Base unless the
	// user gives another, or trains from scratch.
	StartsFrom string
	// Steps are all the steps that Columns and Train hand to an Engine.
	Steps []Step

	// ColumnNames names the feature columns in order, without the labels that
	// follow them. A template may refer to these and no others.
	ColumnNames func(Settings) []string
	// Columns turns shards of labelled documents into CRF++ column files.
	Columns func(ctx context.Context, e Engine, docs Dataset, s Settings) (Columns, error)
	// Train fits the model's parts. The same documents and settings must give
	// the same bytes.
	Train func(ctx context.Context, e Engine, docs Dataset, s Settings) (Parts, error)
	// Open makes an Extractor of trained parts.
	Open func(Parts) (Extractor, error)
	// OpenWithEncoder does so for parts that were trained with Settings.Encoder.
	// It is nil if the recipe takes no encoder.
	OpenWithEncoder func(Parts, *encoder.Model) (Extractor, error)
}

// Columns is a featurized corpus. Each row holds the feature columns and then
// one column for each name in Labels.
type Columns struct {
	Files  Dataset
	Labels []string
}

// Parts are a model's named pieces. Every CRF is a part whose name ends in
// ".crf" and whose bytes are what Engine.Fit gave.
type Parts map[string][]byte

// Settings are the user's choices for one training. A zero value leaves the
// choice to the recipe.
type Settings struct {
	// Template is the text of the template, and is always set.
	Template      string    `json:"template"`
	Lexicons      []Lexicon `json:"lexicons,omitempty"`
	Cost          float64   `json:"cost,omitempty"`
	MinCount      int       `json:"min_count,omitempty"`
	Eta           float64   `json:"eta,omitempty"`
	Algorithm     string    `json:"algorithm,omitempty"`
	MaxIterations int       `json:"max_iterations,omitempty"`
	// FromScratch keeps a recipe from starting with what its built-in model knows.
	FromScratch bool `json:"from_scratch,omitempty"`
	// Balance weighs each file, archive or folder of documents as the square root of its size.
	Balance bool `json:"balance,omitempty"`
	// Repeats is how the pipeline carries Balance out: how often a document counts, by its ID, if more than once.
	Repeats map[string]int `json:"-"`
	// MaxWeights is the budget of each CRF. The engine applies it, and 0 is no limit.
	MaxWeights int64 `json:"max_weights,omitempty"`
	// Encoder is the pretrained encoder whose vectors the recipe reads, if any.
	Encoder *encoder.Ref `json:"encoder,omitempty"`
	// Base, if not nil, is a model of this recipe to adapt: the new model learns the
	// documents, and keeps the rest. The template, lexicons and encoder above are its own.
	Base *Bundle `json:"-"`
	// Unlabelled holds shards of documents that have the recipe's layers and no labels.
	Unlabelled Dataset `json:"-"`
	// Inputs names, by a labelled document's ID, the file of records, archive or folder that holds it.
	Inputs map[string]string `json:"-"`
}

// Lexicon is a user's list of phrases, which becomes a match column.
type Lexicon struct {
	Name    string   `json:"name"`
	Phrases []string `json:"phrases"`
	// Concepts are what the phrases name. They are set only while a model is trained.
	Concepts []lexicon.Concept `json:"-"`
}

// Extractor applies a trained model. It is safe for concurrent use.
type Extractor interface {
	// Layers are the annotation layers that Extract needs.
	Layers() doc.Layers
	// Extract returns a record with Keyphrases, or Mentions and Relations,
	// filled in. The caller adds the fields that identify the document.
	Extract(d *doc.Document, o Options) doc.Record
}

// ExtraLayerer is an Extractor that needs more layers for some documents. A model
// does not depend on the weights of their annotators.
type ExtraLayerer interface {
	// ExtraLayers returns those for a document that has its tokens.
	ExtraLayers(d *doc.Document) doc.Layers
}

// Given is how much of a document's gold annotation extraction may read.
type Given string

// ScienceIE's scenarios 1, 2 and 3.
const (
	GivenNothing  Given = ""
	GivenSpans    Given = "spans"
	GivenMentions Given = "mentions"
)

// Options are the user's choices for one extraction.
type Options struct {
	// Top is the length of a ranked list.
	Top   int   `json:"top"`
	Given Given `json:"given,omitempty"`
}
