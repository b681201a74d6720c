package mention

import (
	"context"
	"encoding/json"
	"fmt"

	"golang.org/x/sync/errgroup"

	"keymill/internal/crf"
	"keymill/internal/recipe"
)

// FitAll trains models concurrently, and returns them in the same order.
func FitAll(ctx context.Context, e recipe.Engine, fits []recipe.Fit) ([]recipe.Ref, error) {
	refs := make([]recipe.Ref, len(fits))
	group, ctx := errgroup.WithContext(ctx)
	for i, fit := range fits {
		group.Go(func() (err error) {
			refs[i], err = e.Fit(ctx, fit)
			return err
		})
	}
	return refs, group.Wait()
}

// OpenCRF reads the part that a fit of that name gave, and checks that it
// reads no more than so many columns.
func OpenCRF(parts recipe.Parts, name string, columns int) (*crf.Model, error) {
	m, err := crf.UnmarshalModel(parts[name+".crf"])
	if err == nil {
		err = m.Template.Check(columns)
	}
	if err != nil {
		return nil, fmt.Errorf("the model's part %q: %w", name+".crf", err)
	}
	return m, nil
}

// OpenJSON reads a part into v, after checking the part's "version" field.
func OpenJSON(parts recipe.Parts, name string, version int, v any) error {
	var header struct{ Version int }
	err := json.Unmarshal(parts[name], &header)
	if err == nil && header.Version != version {
		err = fmt.Errorf("it has format version %d, and this keymill reads version %d", header.Version, version)
	}
	if err == nil {
		err = json.Unmarshal(parts[name], v)
	}
	if err != nil {
		return fmt.Errorf("the model's part %q: %w", name, err)
	}
	return nil
}

// PutJSON hands the engine a value that is too large for a call's parameters.
func PutJSON(ctx context.Context, e recipe.Engine, v any) (recipe.Ref, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return "", err
	}
	return e.Put(ctx, data)
}
