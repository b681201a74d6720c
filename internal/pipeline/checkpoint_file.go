package pipeline

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"keymill/internal/store"
	"keymill/internal/support/wholefile"
)

// checkpointSuffix is added to the name of a model to name its checkpoint.
const checkpointSuffix = ".keymill-checkpoint"

// CheckpointFile keeps a Learning's checkpoint beside its model, so that it needs no store.
// The file starts with the key, and so serves only the training that wrote it. A failure
// to read or write it is reported, and does not end the training.
type CheckpointFile struct {
	path string
	tell func(format string, args ...any)
}

// NewCheckpointFile returns the CheckpointFile of a model file, which reports through tell.
func NewCheckpointFile(model string, tell func(format string, args ...any)) CheckpointFile {
	return CheckpointFile{model + checkpointSuffix, tell}
}

// Remove removes the file, if a training lasted long enough to write it.
func (c CheckpointFile) Remove() { _ = os.Remove(c.path) }

// Get returns the checkpoint, if it was written under this key.
func (c CheckpointFile) Get(_ context.Context, key string) ([]byte, error) {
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

// Put replaces the checkpoint.
func (c CheckpointFile) Put(_ context.Context, key string, state []byte) error {
	err := wholefile.Write(c.path, func(w io.Writer) error {
		_, err := io.Copy(w, io.MultiReader(strings.NewReader(key), bytes.NewReader(state)))
		return err
	})
	if err != nil {
		c.tell("going on without a new checkpoint: %v", err)
	}
	return nil
}
