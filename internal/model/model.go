// Package model finds and opens a model, applies it to a parsed document, and
// links its findings to concepts. The public library, the command line, the
// workers and the server all extract through it.
package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/lexicon"
	"keymill/internal/model/builtin"
	"keymill/internal/nlp"
	"keymill/internal/nlp/canonical"
	"keymill/internal/nlp/encoder"
	"keymill/internal/recipe"
	"keymill/internal/recipe/catalog"
)

// DefaultTop is the length of a ranked list unless the user asks for another.
const DefaultTop = 15

// ErrOtherAnnotators means that a model learned from tags or parses that this
// build does not produce, so that its results here would be wrong.
var ErrOtherAnnotators = errors.New("the model was trained with other annotators than this keymill has: use the keymill that trained it, or train it again")

// Model is a trained model, ready to extract. It is safe for concurrent use.
type Model struct {
	// Ranked models give keyphrases, and the others mentions and relations.
	Ranked    bool
	Extractor recipe.Extractor
	// englishOnly is set for the built-in models. A user's may know any language.
	englishOnly bool
	// own links to the lexicons that the model was trained with, and given to later ones. Each may be nil.
	own, given *lexicon.Linker
	taught     []lexicon.Lexicon
}

// Find returns the bundle of the built-in model of that name, or else the file
// at that path. Package modelstore looks in the store first.
func Find(name string) (bundle []byte, isBuiltin bool, err error) {
	if bundle, isBuiltin = builtin.Model(strings.ToLower(name)); !isBuiltin {
		bundle, err = os.ReadFile(name)
	}
	return bundle, isBuiltin, err
}

// Open makes a model of a bundle. If it needs an encoder, that must be on this
// machine already: Open downloads nothing.
func Open(data []byte) (*Model, error) {
	return OpenWith(data, func(ref encoder.Ref) (*encoder.Model, error) {
		file, err := encoder.Find(context.Background(), ref, encoder.Hub{})
		if err != nil {
			return nil, err
		}
		return encoder.Open(file)
	})
}

// OpenWith is Open with another way to get the bundle's encoder.
func OpenWith(data []byte, find func(encoder.Ref) (*encoder.Model, error)) (*Model, error) {
	bundle, err := recipe.DecodeBundle(data)
	if err != nil {
		return nil, err
	}
	if bundle.Recipe == builtin.Lexicon {
		return (&Model{Extractor: newMatcher(nil)}).openConcepts(bundle.Parts)
	}
	r, err := catalog.Find(bundle.Recipe)
	if err != nil {
		return nil, fmt.Errorf("the model may need a newer keymill: %w", err)
	}
	extractor, err := openParts(r, bundle, find)
	if err != nil {
		return nil, err
	}
	if !builtin.Annotator().HasWeights(bundle.Annotator, extractor.Layers()) {
		return nil, ErrOtherAnnotators
	}
	m := &Model{Ranked: r.Ranked, Extractor: extractor, englishOnly: bundle.EnglishOnly || builtin.IsModel(data)}
	return m.openConcepts(bundle.Parts)
}

func openParts(r recipe.Recipe, b *recipe.Bundle, find func(encoder.Ref) (*encoder.Model, error)) (recipe.Extractor, error) {
	if b.Settings.Encoder == nil {
		return r.Open(b.Parts)
	} else if r.OpenWithEncoder == nil {
		return nil, fmt.Errorf("the model needs a newer keymill, whose recipe %s takes an encoder", r.Name)
	}
	e, err := find(*b.Settings.Encoder)
	if err != nil {
		return nil, err
	}
	return r.OpenWithEncoder(b.Parts, e)
}

// Extract annotates a document as far as the model needs, and returns its
// record, without the text. A panic becomes that document's error.
func (m *Model) Extract(ctx context.Context, d *doc.Document, o recipe.Options) (record doc.Record, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("extraction crashed: %v", cause)
		}
	}()
	if err := m.Ready(); err != nil {
		return doc.Record{}, err
	}
	extract := m.extractPart
	if len(d.Text) > doc.MaxPartBytes {
		extract = m.extractLong
	}
	defined := canonical.Definitions{}
	if record, err = extract(ctx, d, o, defined); err != nil {
		return doc.Record{}, err
	}
	record.Describe(d)
	defined.Fill(&record)
	m.link(&record, o)
	return record, nil
}

// extractPart reads a short document, or one part of a long one. It adds the
// abbreviations that it meets to defined.
func (m *Model) extractPart(ctx context.Context, d *doc.Document, o recipe.Options, defined canonical.Definitions) (doc.Record, error) {
	if err := ctx.Err(); err != nil {
		return doc.Record{}, err
	}
	if err := builtin.Annotator().Annotate(d, doc.Tokens); err != nil {
		return doc.Record{}, err
	}
	skipped := ""
	if m.englishOnly && o.Given == recipe.GivenNothing {
		// Sentences in other languages are left out, such as those of a translated abstract.
		sentences, isEnglish := nlp.English(d.Sentences)
		if !isEnglish {
			skipped = doc.NotEnglish
		}
		d = new(*d)
		d.Sentences = sentences
	}
	layers := m.Extractor.Layers()
	if x, ok := m.Extractor.(recipe.ExtraLayerer); ok {
		layers |= x.ExtraLayers(d)
	}
	if err := cmp.Or(builtin.Annotator().Annotate(d, layers), ctx.Err()); err != nil {
		return doc.Record{}, err
	}
	defined.Read(d.Sentences)
	record := m.Extractor.Extract(d, o)
	record.Skipped = skipped
	return record, nil
}
