package main

import (
	"context"
	"errors"
	"io"
	"os"

	"keymill/internal/model/modelstore"
	"keymill/internal/results"
	"keymill/internal/source"
)

// refuseOverwrite is an error if the file that a command is to write is one that
// it reads. An input of "-" is standard input.
func refuseOverwrite(path string, inputs ...string) error {
	existing, _ := os.Stat(path) // nil if it is new
	for _, input := range inputs {
		info, err := os.Stat(input)
		if input == "-" {
			info, err = os.Stdin.Stat()
		}
		if err == nil && info.Mode().IsRegular() && os.SameFile(info, existing) {
			return usagef("the output %s is also an input: name another file", path)
		}
	}
	return nil
}

// checkModelPath is an error if writing a model to path would destroy one of
// the command's inputs, or any other file that is not a model.
func checkModelPath(ctx context.Context, path string, inputs ...string) error {
	if err := refuseOverwrite(path, inputs...); err != nil {
		return err
	}
	err := modelstore.CheckOverwrite(ctx, path)
	if errors.Is(err, modelstore.ErrNotAModel) {
		return usagef("%w", err)
	}
	return err
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// writeFile makes a file or S3 object of data. It appears whole or not at all.
func writeFile(ctx context.Context, path string, data []byte) error {
	return results.WriteWhole(ctx, path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// openInput opens a file, or standard input for "-". The name is what errors call it.
func openInput(path string) (file io.ReadCloser, name string, err error) {
	if path == source.Stdin {
		return io.NopCloser(os.Stdin), "standard input", nil
	}
	file, err = os.Open(path)
	return file, path, err
}
