package pipeline

import (
	"context"
	"slices"

	"keymill/internal/recipe/builtin"
	"keymill/internal/store"
	"keymill/internal/store/registry"
)

// ListedModel is a row of 'models list'.
type ListedModel struct {
	registry.Version
	// Current is whether the bare name means this one.
	Current bool `json:"current"`
	Builtin bool `json:"builtin,omitempty"`
}

// ListModels returns every version in the store, and then the built-in models.
func ListModels(ctx context.Context, s store.Store) ([]ListedModel, error) {
	versions, err := registry.List(ctx, s)
	if err != nil {
		return nil, err
	}
	models := []ListedModel{}
	for i, v := range versions {
		models = append(models, ListedModel{Version: v, Current: i == len(versions)-1 || versions[i+1].Name != v.Name})
	}
	for _, name := range builtin.Names() {
		bundle, _ := builtin.Model(name)
		hidden := slices.ContainsFunc(versions, func(v registry.Version) bool { return v.Name == name })
		v := registry.Version{Name: name, Size: len(bundle), Digest: ModelFile{Bundle: bundle}.Digest()}
		models = append(models, ListedModel{Version: v, Current: !hidden, Builtin: true})
	}
	return models, nil
}
