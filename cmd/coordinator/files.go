package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"

	"keymill/internal/model/modelstore"
	"keymill/internal/results"
	"keymill/internal/web/page"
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
		return usage(err)
	}
	return err
}

// checkExtension is an error if the file that a flag names exists, and is by its extension of another kind.
func checkExtension(flag, path, kind string, extensions ...string) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) {
		return usagef("%s would overwrite %s, which is not a %s: name another file, such as %[3]s%s", flag, path, kind, extensions[0])
	}
	return nil
}

func checkPagePath(path string) error { return checkExtension("--html", path, "page", ".html", ".htm") }

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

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

func writePage(ctx context.Context, path string, p page.Page) error {
	html, err := page.Render(p)
	if err != nil {
		return err
	}
	return writeFile(ctx, path, html)
}
