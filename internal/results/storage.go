package results

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"keymill/internal/source"
	"keymill/internal/support/wholefile"
)

// storage is a folder or an s3:// prefix. Names have slashes. It is not a
// store.Store, whose keys cannot hold the names of users' documents.
type storage interface {
	// read returns fs.ErrNotExist for an absent file.
	read(name string) ([]byte, error)
	// open is read for a file that may be large.
	open(name string) (io.ReadCloser, error)
	// write makes a file appear whole. Without durable, a power cut may empty it.
	write(name string, data []byte, durable bool) error
	// remove does not mind an absent file.
	remove(name string) error
	// list returns the sizes of the files in a folder, which may be absent. With deep, it goes into subfolders.
	list(folder string, deep bool) (map[string]int64, error)
	// lock keeps other runs out until unlock is called. Write through the storage that it returns.
	lock(context.Context) (locked storage, unlock func(), err error)
	close()
}

func openStorage(ctx context.Context, location string) (storage, error) {
	if source.IsS3(location) {
		return openBucket(ctx, location, true)
	}
	_, absent := os.Stat(location)
	if err := os.MkdirAll(location, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(location)
	if err != nil {
		return nil, err
	}
	return directory{root: root, writing: true, made: absent != nil}, nil
}

// directory goes through os.Root, so no name or link can lead a write outside it.
type directory struct {
	root *os.Root
	// made is set if the folder did not exist before it was opened for writing.
	writing, made bool
}

func (d directory) read(name string) ([]byte, error) { return d.root.ReadFile(name) }

func (d directory) open(name string) (io.ReadCloser, error) { return d.root.Open(name) }

func (d directory) write(name string, data []byte, durable bool) error {
	if err := errors.Join(d.root.MkdirAll(indexFolder, 0o777), d.root.MkdirAll(path.Dir(name), 0o777)); err != nil {
		return err
	}
	f, err := wholefile.Create(d.root, path.Join(indexFolder, wholefile.PartialMark), 0o666)
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.Write(data); err != nil {
		return err
	}
	return f.Commit(name, durable)
}

func (d directory) remove(name string) error {
	if err := d.root.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (d directory) list(folder string, deep bool) (map[string]int64, error) {
	sizes, top := map[string]int64{}, path.Clean(folder)
	return sizes, fs.WalkDir(d.root.FS(), top, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case entry.IsDir() && !deep && name != top:
			return fs.SkipDir
		case !entry.IsDir():
			if info, err := entry.Info(); err == nil {
				sizes[strings.TrimPrefix(name, top+"/")] = info.Size()
			}
		}
		return nil
	})
}

func (d directory) close() {
	if d.writing {
		_ = d.root.Remove(indexFolder) // a folder goes only if it is empty
	}
	d.root.Close()
	if d.made {
		os.Remove(d.root.Name())
	}
}
