package pipeline

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/recipe"
	"keymill/internal/recipe/builtin"
	"keymill/internal/recipe/catalog"
	"keymill/internal/store"
	"keymill/internal/store/registry"
)

// ModelFile is a model that has been found and not yet opened.
type ModelFile struct {
	// Name is NAME@N, a built-in model's name, or a path.
	Name   string
	Bundle []byte
	// Version is nil unless the model is in the store.
	Version *registry.Version
	Builtin bool
}

// Digest is the SHA-256 of the bundle.
func (f ModelFile) Digest() string {
	sum := sha256.Sum256(f.Bundle)
	return hex.EncodeToString(sum[:])
}

// ResolveModel finds a model in the store, or else among the built-in ones, or
// else in a file. If there is none, the error wraps registry.ErrNotFound.
func ResolveModel(ctx context.Context, s store.Store, ref string) (ModelFile, error) {
	missing := fmt.Errorf("%w: %s", registry.ErrNotFound, ref)
	if _, _, err := registry.ParseRef(ref); err == nil {
		version, bundle, err := registry.Load(ctx, s, ref)
		if err == nil {
			return ModelFile{Name: version.String(), Bundle: bundle, Version: &version}, nil
		} else if !errors.Is(err, registry.ErrNotFound) {
			return ModelFile{}, err
		}
		missing = err
		if bundle, ok := builtin.Model(strings.ToLower(ref)); ok {
			return ModelFile{Name: strings.ToLower(ref), Bundle: bundle, Builtin: true}, nil
		}
	}
	bundle, err := os.ReadFile(ref)
	if errors.Is(err, os.ErrNotExist) {
		return ModelFile{}, fmt.Errorf("%w, and no file has that name; 'coordinator models list' shows the models", missing)
	}
	return ModelFile{Name: ref, Bundle: bundle}, err
}

// Model is a trained model, ready to extract. It is safe for concurrent use.
type Model struct {
	// Ranked models give keyphrases, and the others mentions and relations.
	Ranked    bool
	extractor recipe.Extractor
}

// OpenModel readies a bundle for use.
func OpenModel(data []byte) (*Model, error) {
	bundle, err := recipe.DecodeBundle(data)
	if err != nil {
		return nil, err
	}
	r, err := catalog.Find(bundle.Recipe)
	if err != nil {
		return nil, fmt.Errorf("the model may need a newer keymill: %w", err)
	}
	extractor, err := r.Open(bundle.Parts)
	if err != nil {
		return nil, err
	}
	return &Model{Ranked: r.Ranked, extractor: extractor}, nil
}

// Extract annotates a document as far as the model needs, and returns its
// record, without the text. A crash is that document's error.
func (m *Model) Extract(d *doc.Document, o recipe.Options) (record doc.Record, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("extraction crashed: %v", cause)
		}
	}()
	if err := builtin.Annotator().Annotate(d, m.extractor.Layers()); err != nil {
		return doc.Record{}, err
	}
	record = m.extractor.Extract(d, o)
	record.ID, record.Source, record.Title, record.DOI, record.PMCID = d.ID, d.Source, d.Title, d.DOI, d.PMCID
	return record, nil
}
