// Package modelstore finds the model that a user names, in the store, among the
// built-in ones or in a file, and keeps the encoders that models need.
package modelstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"keymill/internal/lexicon"
	"keymill/internal/model"
	"keymill/internal/model/builtin"
	"keymill/internal/nlp/encoder"
	"keymill/internal/recipe"
	"keymill/internal/store"
	"keymill/internal/store/registry"
)

// File is a model that has been found and not yet opened.
type File struct {
	// Name is NAME@N, a built-in model's name, or a path.
	Name   string
	Bundle []byte
	// Version is nil unless the model is in the store.
	Version *registry.Version
	Builtin bool
}

// Digest is the SHA-256 of the bundle.
func (f File) Digest() string { return registry.Digest(f.Bundle) }

// WithLexicons returns the model with the lexicons that a user gives, each as FILE or NAME=FILE.
func (f File) WithLexicons(arguments []string, encoding string) (File, error) {
	lexicons, err := lexicon.OpenAll(arguments, encoding)
	if err != nil || lexicons == nil {
		return f, err
	}
	if f.Bundle, err = model.AddLexicons(f.Bundle, lexicons); err != nil {
		return f, fmt.Errorf("model %s: %w", f.Name, err)
	}
	return f, nil
}

// Export returns the model as a file that opens in a later keymill too.
func (f File) Export() ([]byte, error) {
	if f.Builtin {
		return builtin.Standalone(f.Bundle)
	}
	return f.Bundle, nil
}

// Resolve finds a model in the store, or else among the built-in ones, or
// else in a file. If there is none, the error wraps registry.ErrNotFound.
func Resolve(ctx context.Context, s store.Store, ref string) (File, error) {
	missing := fmt.Errorf("%w: %s", registry.ErrNotFound, ref)
	if _, _, err := registry.ParseRef(ref); err == nil {
		version, bundle, err := registry.Load(ctx, s, ref)
		if err == nil {
			return File{Name: version.String(), Bundle: bundle, Version: &version}, nil
		} else if !errors.Is(err, registry.ErrNotFound) {
			return File{}, err
		}
		missing = err
	}
	bundle, isBuiltin, err := model.Find(ref)
	if errors.Is(err, os.ErrNotExist) {
		return File{}, fmt.Errorf("%w, and no file has that name; 'coordinator models list' shows the models", missing)
	} else if isBuiltin {
		ref = strings.ToLower(ref)
	}
	return File{Name: ref, Bundle: bundle, Builtin: isBuiltin}, err
}

// Load is Resolve for a caller that reads the bundle's settings or parts.
func Load(ctx context.Context, s store.Store, ref string) (File, *recipe.Bundle, error) {
	file, err := Resolve(ctx, s, ref)
	if err != nil {
		return file, nil, err
	}
	bundle, err := recipe.DecodeBundle(file.Bundle)
	if err != nil {
		return file, nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	return file, bundle, nil
}

// Import publishes a model's file as the next version of name, if the model opens.
func Import(ctx context.Context, s store.Store, file io.Reader, fileName, name string, hub encoder.Hub) (registry.Version, error) {
	bundle, err := io.ReadAll(file)
	if err != nil {
		return registry.Version{}, err
	}
	if _, err := Open(ctx, s, bundle, hub); err != nil {
		return registry.Version{}, fmt.Errorf("%s: %w", fileName, err)
	}
	publisher, err := registry.Prepare(ctx, s, name)
	if err != nil {
		return registry.Version{}, err
	}
	return publisher.Publish(ctx, bundle, "")
}
