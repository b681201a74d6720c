package python

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"keymill/internal/model"
	"keymill/internal/model/builtin"
	"keymill/internal/model/modelstore"
	"keymill/internal/nlp/encoder"
	"keymill/internal/store"
)

// named refers to an open model by the Key that Python gave it. Name is for messages.
type named struct{ Key, Name string }

// wanted is a model as the user names it, with any lexicons.
type wanted struct {
	Name, Store, Folder, Encoding string
	Lexicons                      []string
}

// find sends a model's exact name, and its file unless it is an unchanged built-in model.
func (s *session) find(ctx context.Context, q wanted, _ []byte) error {
	if err := os.Chdir(q.Folder); err != nil {
		return err
	}
	objects, err := store.Open(ctx, cmp.Or(q.Store, s.Store))
	if err != nil {
		return err
	}
	file, err := modelstore.Resolve(ctx, objects, q.Name)
	switch {
	case err != nil:
		return err
	case len(q.Lexicons) > 0:
		if file, err = file.WithLexicons(q.Lexicons, cmp.Or(q.Encoding, s.Encoding)); errors.Is(err, os.ErrNotExist) {
			return err
		} else if err != nil {
			return badInput{err}
		}
		if file.Bundle, err = file.Export(); err != nil {
			return err
		}
	case file.Builtin:
		file.Bundle = nil
	case len(file.Bundle) == 0:
		return badInput{fmt.Errorf("model %s: the file is empty", file.Name)}
	}
	err = s.sendJSON(file.Name)
	s.send('b', file.Bundle)
	return err
}

// open keeps the model whose file is the body or, with no body, the built-in one.
func (s *session) open(ctx context.Context, q struct{ Key, Name, Store string }, bundle []byte) (err error) {
	if len(bundle) == 0 {
		bundle, _ = builtin.Model(q.Name)
	}
	m, err := model.Open(bundle)
	if err != nil { // its encoder may be in the store, or have to be downloaded
		var objects store.Store
		if objects, err = store.Open(ctx, cmp.Or(q.Store, s.Store)); err == nil {
			m, err = modelstore.Open(ctx, objects, bundle, encoder.Hub{Download: true})
		}
	}
	if err == nil {
		err = m.Ready()
	}
	if err != nil {
		return badInput{fmt.Errorf("model %s: %w", q.Name, err)}
	}
	s.models[q.Key] = m
	return nil
}

// builtin sends a built-in model's file.
func (s *session) builtin(_ context.Context, q named, _ []byte) error {
	bundle, _ := builtin.Model(q.Name)
	bundle, err := builtin.Standalone(bundle)
	s.send('b', bundle)
	return err
}

func (s *session) ranked(_ context.Context, q named, _ []byte) error {
	return s.sendJSON(s.models[q.Key].Ranked)
}

func (s *session) drop(_ context.Context, q named, _ []byte) error {
	delete(s.models, q.Key)
	delete(s.crfs, q.Key)
	return nil
}
