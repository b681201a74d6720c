package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"keymill/internal/pipeline"
	"keymill/internal/recipe/builtin"
	"keymill/internal/store"
	"keymill/internal/store/registry"
)

const keptModels = 6

// modelCache keeps the models that were used last. It looks a name up on every
// request, and finds the model by its digest, so a name that moves counts at once.
type modelCache struct {
	store store.Store

	mu     sync.Mutex
	recent []*cachedModel // the latest last
}

type cachedModel struct {
	key  string
	open func() (*pipeline.Model, error)
}

// get returns a model of the store, or else a built-in one, and its exact name.
// Unlike the command line, it never takes a name for a path.
func (c *modelCache) get(ctx context.Context, ref string) (*pipeline.Model, string, error) {
	name, number, err := registry.ParseRef(ref)
	if err != nil {
		return nil, "", refusal{http.StatusBadRequest, err}
	}
	version, err := registry.Resolve(ctx, c.store, ref)
	switch {
	case errors.Is(err, registry.ErrNotFound) && number == 0 && slices.Contains(builtin.Names(), name):
		model, err := c.open(name, func() ([]byte, error) {
			bundle, _ := builtin.Model(name)
			return bundle, nil
		})
		return model, name, err
	case err != nil:
		return nil, "", err
	}
	model, err := c.open(version.Digest, func() ([]byte, error) {
		// Other requests may be waiting for this, so it outlives its own client.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), uploadTime)
		defer cancel()
		loaded, bundle, err := registry.Load(ctx, c.store, version.String())
		if err == nil && loaded.Digest != version.Digest {
			err = errors.New("it was replaced just now: try again")
		}
		return bundle, err
	})
	if err != nil {
		return nil, "", fmt.Errorf("model %s: %w", version, err)
	}
	return model, version.String(), nil
}

// open loads a model once for all who ask, and forgets a failure.
func (c *modelCache) open(key string, load func() ([]byte, error)) (*pipeline.Model, error) {
	entry := c.touch(&cachedModel{key, sync.OnceValues(func() (*pipeline.Model, error) {
		bundle, err := load()
		if err != nil {
			return nil, err
		}
		return pipeline.OpenModel(bundle)
	})})
	model, err := entry.open()
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.recent = slices.DeleteFunc(c.recent, func(e *cachedModel) bool { return e == entry })
	}
	return model, err
}

// touch returns the entry with the same key, or else adds this one.
func (c *modelCache) touch(entry *cachedModel) *cachedModel {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.recent, func(e *cachedModel) bool { return e.key == entry.key }); i >= 0 {
		entry = c.recent[i]
		c.recent = slices.Delete(c.recent, i, i+1)
	} else if len(c.recent) == keptModels {
		c.recent = slices.Delete(c.recent, 0, 1)
	}
	c.recent = append(c.recent, entry)
	return entry
}
