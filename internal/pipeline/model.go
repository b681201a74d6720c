package pipeline

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strings"

	"keymill/internal/recipe/builtin"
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
