package modelstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"keymill/internal/crf/modelfile"
	"keymill/internal/recipe"
	"keymill/internal/source"
	"keymill/internal/store"
)

// ErrNotAModel is the error for a file that writing a model would destroy.
var ErrNotAModel = errors.New("exists and is not a model, so it is left as it is: name another file for the model, or remove this one")

// CheckOverwrite returns nil if a model may be written to a file or S3 object: it is
// absent, empty, or a model of keymill, CRF++, Wapiti or CRFsuite. Anything else may be
// the user's data, such as a second training file that was taken for the model's name.
func CheckOverwrite(ctx context.Context, path string) error {
	head, err := readHead(ctx, path)
	if err != nil {
		return fmt.Errorf("cannot tell whether %s may be replaced: %w", path, err)
	} else if len(head) > 0 && !modelfile.IsModel(head) && !recipe.IsBundle(head) {
		return fmt.Errorf("%s %w", path, ErrNotAModel)
	}
	return nil
}

// readHead returns the first bytes of what writing to path would replace.
func readHead(ctx context.Context, path string) (head []byte, err error) {
	read := func(file io.ReadCloser, err error) error {
		if err == nil {
			defer file.Close()
			head, err = io.ReadAll(io.LimitReader(file, 64))
		}
		return err
	}
	if !source.IsS3(path) {
		if info, _ := os.Stat(path); info != nil && info.Mode().IsRegular() && !source.IsPipe(path) && path != "/dev/stdout" {
			err = read(os.Open(path))
		}
		return head, err
	}
	name, key, err := store.ParseS3URL(path)
	if err != nil {
		return nil, err
	}
	bucket, err := store.NewBucket(ctx, name, store.AWSConfig(os.Getenv))
	if err == nil {
		err = bucket.Connect(ctx, func(ctx context.Context) error { return read(bucket.Open(ctx, key)) })
	}
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return head, err
}
