package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"keymill/internal/doc"
	"keymill/internal/format"
	"keymill/internal/model"
	"keymill/internal/nlp/encoder"
	"keymill/internal/recipe"
	"keymill/internal/results"
	"keymill/internal/store"
	"keymill/internal/support/parallel"
)

const extractKind = "extract"

// extractTask extracts from one shard. Its output is a result for each item, as JSON.
type extractTask struct {
	// Model is the key of the bundle.
	Model   string
	Options ExtractOptions
}

func (h *Host) extract(ctx context.Context, t extractTask, items []doc.Item) ([]byte, error) {
	m, err := h.models.Get(t.Model, func() (*model.Model, error) {
		bundle, err := store.Load(ctx, h.Store, t.Model)
		if err != nil {
			return nil, err
		}
		return model.OpenWith(bundle, func(ref encoder.Ref) (*encoder.Model, error) { return h.encoder(ctx, &ref) })
	})
	if err != nil {
		return nil, err
	}
	batch := make([]results.Result, len(items))
	for i, item := range items {
		if batch[i], err = h.extractItem(ctx, m, item, t.Options); err != nil {
			return nil, err
		}
	}
	return json.Marshal(batch)
}

// extractItem returns an error only for what is no fault of the document.
func (h *Host) extractItem(ctx context.Context, m *model.Model, item doc.Item, o ExtractOptions) (results.Result, error) {
	item, err := h.Fetcher.Fetch(ctx, item)
	if err != nil {
		return results.Result{}, err
	}
	limited, cancel := withTimeLimit(ctx)
	defer cancel()
	result, err := parallel.Await(limited, func() (results.Result, error) { return h.record(limited, m, item, o) })
	if ctx.Err() != nil {
		return results.Result{}, ctx.Err()
	}
	if err != nil {
		return results.Failed(item.ID, item.Source, err), nil
	}
	return result, nil
}

func (h *Host) record(ctx context.Context, m *model.Model, item doc.Item, o ExtractOptions) (results.Result, error) {
	gold := o.Given != recipe.GivenNothing
	d, err := h.Parser.Parse(ctx, item, format.Options{Encoding: o.Encoding, Gold: gold})
	if err != nil {
		return results.Result{}, err
	}
	if gold && !d.Annotated {
		return results.Result{}, errors.New("the spans were to be given, and the document has no labels, such as a .ann file beside its text")
	}
	record, err := m.Extract(ctx, d, o.Options)
	if o.WithText {
		record.Text = d.Text
	}
	return results.Result{Record: &record, Warnings: d.Warnings}, err
}

// documentSeconds is how long one document may take: many times what the
// longest text that is allowed needs.
const documentSeconds = 600

// withTimeLimit returns a context that ends after documentSeconds. It counts ticks
// and not the clock, so that a laptop's sleep or a frozen pod fails no document.
func withTimeLimit(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	seconds := 0
	stopCounting := parallel.Every(time.Second, func() {
		if seconds++; seconds == documentSeconds {
			cancel(fmt.Errorf("extraction took longer than the limit of %d minutes", documentSeconds/60))
		}
	})
	return ctx, func() { stopCounting(); cancel(nil) }
}
