package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"keymill/internal/output"
	"keymill/internal/store"
)

// checkpointSuffix is added to the name of a model to name its checkpoint.
const checkpointSuffix = ".keymill-checkpoint"

// checkpointFile keeps learn's checkpoint beside the model, so that it needs no store.
// The file starts with the key, and so serves only the training that wrote it. A failure
// to read or write it is reported, and does not end the training.
type checkpointFile struct {
	path string
	tell func(format string, args ...any)
}

func (c checkpointFile) Get(_ context.Context, key string) ([]byte, error) {
	data, err := os.ReadFile(c.path)
	state, ours := bytes.CutPrefix(data, []byte(key))
	switch {
	case ours:
		return state, nil
	case err == nil:
		c.tell("starting from the first iteration, since %s is of other data or settings", c.path)
	case !errors.Is(err, fs.ErrNotExist):
		c.tell("starting from the first iteration: %v", err)
	}
	return nil, store.ErrNotFound
}

func (c checkpointFile) Put(ctx context.Context, key string, state []byte) error {
	err := output.WriteWhole(ctx, c.path, func(w io.Writer) error {
		_, err := io.Copy(w, io.MultiReader(bytes.NewReader([]byte(key)), bytes.NewReader(state)))
		return err
	})
	if err != nil {
		c.tell("going on without a new checkpoint: %v", err)
	}
	return nil
}
