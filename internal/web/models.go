package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"keymill/internal/lexicon"
	"keymill/internal/model"
	"keymill/internal/model/builtin"
	"keymill/internal/model/modelstore"
	"keymill/internal/nlp/encoder"
	"keymill/internal/store"
	"keymill/internal/store/registry"
	"keymill/internal/support/cache"
)

const keptModels, keepModelsFor = 6, 24 * time.Hour

// modelCache keeps the models that were used last. It keeps them by digest and looks
// the name up on every request, so a new version of a name is used at once.
type modelCache struct {
	store    store.Store
	lexicons []lexicon.Lexicon

	opened *cache.Cache[*model.Model]
}

// get returns a model of the store, or else a built-in one, and its exact name.
// Unlike the command line, it never takes a name for a path.
func (c *modelCache) get(ctx context.Context, ref string) (*model.Model, string, error) {
	name, number, err := registry.ParseRef(ref)
	if err != nil {
		return nil, "", refusal{http.StatusBadRequest, err}
	}
	version, err := registry.Resolve(ctx, c.store, ref)
	switch {
	case errors.Is(err, registry.ErrNotFound) && number == 0 && slices.Contains(builtin.Names(), name):
		m, err := c.opened.Get(name, func() (*model.Model, error) {
			bundle, _ := builtin.Model(name)
			return c.open(context.WithoutCancel(ctx), bundle)
		})
		return m, name, err
	case err != nil:
		return nil, "", err
	}
	m, err := c.opened.Get(version.Digest, func() (*model.Model, error) {
		// Other requests may be waiting for this, so it outlives its own client.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), uploadTime)
		defer cancel()
		loaded, bundle, err := registry.Load(ctx, c.store, version.String())
		if err != nil {
			return nil, err
		} else if loaded.Digest != version.Digest {
			return nil, errors.New("it was replaced just now: try again")
		}
		return c.open(ctx, bundle)
	})
	if err != nil {
		return nil, "", fmt.Errorf("model %s: %w", version, err)
	}
	return m, version.String(), nil
}

func (c *modelCache) open(ctx context.Context, bundle []byte) (*model.Model, error) {
	m, err := modelstore.Open(ctx, c.store, bundle, encoder.Hub{}) // a request never starts a download
	if errors.Is(err, encoder.ErrMissing) {
		return nil, refusal{http.StatusNotFound, err}
	} else if err != nil {
		return nil, err
	}
	lexicons := c.lexicons
	if m.Ready() == nil { // only the model "lexicon" can use phrases that have no IDs
		lexicons = slices.DeleteFunc(slices.Clone(lexicons), func(l lexicon.Lexicon) bool { return !l.HasIDs() })
	}
	return m.WithLexicons(lexicons)
}
