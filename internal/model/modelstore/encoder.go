package modelstore

import (
	"context"
	"encoding/json"

	"keymill/internal/model"
	"keymill/internal/nlp/encoder"
	"keymill/internal/store"
)

// EncoderKey is an encoder's key in the store. Encoders lie outside the cache,
// so gc leaves them. The coordinator puts them there, and workers read them from nowhere else.
func EncoderKey(ref encoder.Ref) string { return "encoders/" + ref.ID() }

// ImportEncoder puts the encoder that the user named into the store. A name on
// the hub keeps the meaning that it first had in this store, so that training
// again needs no network and encodes nothing again.
func ImportEncoder(ctx context.Context, s store.Store, name string, layers int, hub encoder.Hub) (encoder.Ref, error) {
	nameKey := store.Key("encoders/names", name, layers)
	if !encoder.IsFolder(name) {
		if ref, err := store.LoadJSON[encoder.Ref](ctx, s, nameKey); err == nil {
			_, err := findEncoder(ctx, s, ref, hub)
			return ref, err
		} else if !store.IsLost(err) {
			return ref, err
		}
	}
	ref, file, err := encoder.Import(ctx, name, layers, hub)
	if err != nil {
		return ref, err
	}
	if _, err = store.Load(ctx, s, EncoderKey(ref)); store.IsLost(err) {
		err = store.Save(ctx, s, EncoderKey(ref), file)
	}
	if err != nil || encoder.IsFolder(name) {
		return ref, err
	}
	data, _ := json.Marshal(ref) // plain values
	return ref, store.Save(ctx, s, nameKey, data)
}

// findEncoder returns an encoder's file from the store. If the store lacks it,
// it looks on this machine and asks the hub. A caller that may download is a
// command of the user's, so it also puts the file into the store for the workers.
func findEncoder(ctx context.Context, s store.Store, ref encoder.Ref, hub encoder.Hub) ([]byte, error) {
	file, err := store.Load(ctx, s, EncoderKey(ref))
	if !store.IsLost(err) {
		return file, err
	}
	if file, err = encoder.Find(ctx, ref, hub); err != nil || !hub.Download {
		return file, err
	}
	return file, store.Save(ctx, s, EncoderKey(ref), file)
}

// Open makes a model of a bundle, with its encoder if it has one.
func Open(ctx context.Context, s store.Store, bundle []byte, hub encoder.Hub) (*model.Model, error) {
	return model.OpenWith(bundle, func(ref encoder.Ref) (*encoder.Model, error) {
		file, err := findEncoder(ctx, s, ref, hub)
		if err != nil {
			return nil, err
		}
		return encoder.Open(file)
	})
}
