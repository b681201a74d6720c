package eval

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"keymill/internal/format/conll"
	"keymill/internal/format/pubtator"
	"keymill/internal/format/textfile"
	"keymill/internal/source"
)

// ErrColumns means that a file holds the columns that tag writes, which Tags scores. It is still unread.
var ErrColumns = errors.New("the predictions are columns of tags")

// AddFile adds a file of JSON Lines, or one in PubTator's format.
func (p *Predictions) AddFile(name string, in *bufio.Reader) error {
	start, _ := in.Peek(in.Size()) // an error comes back with the next read
	switch head := textfile.Head(start, ""); {
	case pubtator.Detect(head):
		return p.AddPubTator(name, in)
	case isColumns(head):
		return ErrColumns
	}
	return p.AddRecords(name, in)
}

// isColumns reports whether a file starts as tag's output does, and not as JSON or extract's CSV. Its labels
// may be of any kind, and its first token may be a bracket.
func isColumns(head string) bool {
	return head != "" && head[0] != '{' && head[0] != '[' && !strings.HasPrefix(head, "id,") || conll.Detect(head)
}

// AddFolder adds the .ann files at or below root or, if there are
// none, the JSON Lines. What extract writes is UTF-8, whatever the gold files are.
func (p *Predictions) AddFolder(ctx context.Context, root string) error {
	for item, err := range source.List(ctx, []string{root}, source.Options{Sidecars: true, LoneAnn: true}) {
		if item.HasAnn && item.Problem != "" {
			err = errors.New(item.Problem)
		} else if item.HasAnn {
			err = p.AddAnn(item.ID, item.Source, item.Ann)
		}
		if err != nil {
			return err
		}
	}
	if p.Len() > 0 {
		return nil
	}
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", root, err)
		case name != "." && entry.Name()[0] == '.' && entry.IsDir():
			return fs.SkipDir
		case entry.Name()[0] == '.' || !strings.EqualFold(filepath.Ext(name), ".jsonl") || name == source.FailuresFile:
			return nil
		}
		file, err := os.Open(filepath.Join(root, name))
		if err != nil {
			return err
		}
		defer file.Close()
		return p.AddRecords(file.Name(), file)
	})
}
